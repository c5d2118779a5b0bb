"""The word lists in use: our own, and either Empath's or LIWC's."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.liwc import read_liwc
from classifiers.tone.vader import analyzer

EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
POLARITIES = ("positive_emotion", "negative_emotion")

_OPEN_AFFECT = (*POLARITIES, "nervousness", "anger", "sadness", "swearing", "negation", "female")
# As the editions up to 2015 name them, and then as LIWC-22 does.
_LIWC_AFFECT = (
    *("posemo", "negemo", "anx", "anger", "sad", "swear", "negate", "female"),
    *("emo_pos", "emo_neg", "emo_anx", "emo_anger", "emo_sad"),
)
_FEELINGS = {
    +1: "joy trust positive_emotion cheerfulness contentment optimism love affection zest",
    -1: "anger disgust fear sadness negative_emotion nervousness shame hate rage suffering "
    "disappointment irritability exasperation torment horror envy pain neglect timidity",
}


@cache
def own_lists() -> dict[str, dict[str, list[str]]]:
    """By group ("function", "topic" and "risk"), and then by category."""
    groups = tomllib.loads(Path(__file__).with_name("lists.toml").read_text(encoding="utf-8"))
    return {
        group: {name: entries.split() for name, entries in lists.items()}
        for group, lists in groups.items()
    }


@cache
def load_lexicon(liwc: Path | None = None) -> Lexicon:
    """Our own lists and the emotions, with Empath's topics or else LIWC's as `liwc_<name>`."""
    empath = _empath()
    categories = {name: entries for own in own_lists().values() for name, entries in own.items()}
    categories |= {name: empath[name] for name in EMOTIONS + POLARITIES}
    if liwc is None:
        return Lexicon(categories | empath, _OPEN_AFFECT)
    licensed = read_liwc(liwc)
    affect = [f"liwc_{name}" for name in _LIWC_AFFECT if name in licensed]
    categories |= {f"liwc_{name}": entries for name, entries in licensed.items()}
    return Lexicon(categories, affect or _OPEN_AFFECT)


@cache
def without_opposites(lexicon: Lexicon) -> Lexicon:
    """For studies, which report a category by its name.

    Empath gathered words that are used alike, so its sadness holds "happiness". A word leaves
    a category of feeling where VADER's lexicon gives it the opposite sign.
    """
    ratings, categories = analyzer().lexicon, dict(lexicon.categories)
    for sign, names in _FEELINGS.items():
        for name in categories.keys() & names.split():
            kept = (word for word in categories[name] if sign * ratings.get(word, 0) >= 0)
            categories[name] = tuple(kept)
    return Lexicon(categories, lexicon.affect)


def prior_polarities(words: Sequence[str]) -> list[float]:
    """From -1 to 1, of the words that have one in VADER's lexicon."""
    ratings = analyzer().lexicon
    return [ratings[word] / 4 for word in words if word in ratings]


def _empath() -> dict[str, list[str]]:
    # The file alone: the package's own code does not lower-case, and can call a remote host.
    path = Path(str(distribution("empath").locate_file("empath/data/categories.tsv")))
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return {name: entries for name, *entries in rows}
