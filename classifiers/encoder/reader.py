"""Reading a message: one pass of the English encoder, and another language's part read apart."""

import logging
import threading
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from classifiers.arrays import Floats, sigmoid, softmax
from classifiers.encoder.cache import built_encoder, encoder_folder
from classifiers.encoder.encoder import Encoder, Encoding
from classifiers.encoder.weights import ENGLISH, MULTILINGUAL
from classifiers.encoder.windows import WINDOW_TOKENS
from classifiers.errors import ModelError
from classifiers.labels import LOWEST_PEAK, PEAKS, SENTENCE_COLUMNS
from classifiers.records import Cues, ForeignCue, Opinion, Reading, Text
from classifiers.text.language import foreign_part, has_no_words, looks_english, looks_foreign
from classifiers.text.mentions import count_mentions
from classifiers.text.patterns import addresses_someone, blunt_harm, find_patterns
from classifiers.text.sentences import Sentence, Span, run_on_parts, split_message
from classifiers.text.spelling import as_read, tidy
from classifiers.tone.vader import mean_tone, sentence_tone

MOST_HIGHLIGHTS = 3
_GRAVITY = np.array([0, 1, 3, 5])  # of green, amber, red and crisis
# A sentence is highlighted when it is at least this grave, measured against the gravest.
_HIGHLIGHT_SHARE = 0.5
# Reading every sentence again would double the time, so these pick the few that are.
_SUSPECT, _SUSPECT_IF_SHORT = -1.5, -3.5  # its logit of harm, where it stands
_SHORT_TOKENS, _CURT_WORDS, _HARSH_TONE, _MOST_SUSPECTS = 64, 6, -0.3, 3
_WORTH_KEEPING = 0.25  # its chance of being harmful in any thread
# Chances of being urgent. Many sentences sound so out of context, hence the high second line.
_LIKELY, _PLAINLY_URGENT = 0.5, 0.95
_MOST_PARTS = 200  # of run-ons, so that no message can hold up the others

log = logging.getLogger(__name__)


class Reader:
    """Threads may share one. `multilingual` gives that encoder's folder when it is first needed."""

    def __init__(
        self, folder: Path, multilingual: Callable[[], Path] | None, spelling_rules: bool = True
    ) -> None:
        self._english = Encoder(folder, ENGLISH)
        self._find_multilingual = multilingual
        self._multilingual: Encoder | None = None
        self._loading = threading.Lock()
        self._prepare = as_read if spelling_rules else tidy

    def read(self, text: Text) -> Reading:
        own = text.own_sentences()
        words = [self._prepare(sentence.text) for sentence in own]
        tones = [sentence_tone(sentence.text) for sentence in own]
        found = self._english.encode(words)
        cues: Cues = {
            "alone": found.chances("triage").round(4).tolist(),
            "highlights": _highlights(own, found),
            "peaks": _peaks(found),
            "tokens": found.tokens,
            "patterns": find_patterns("\n".join(words)),
        }
        if any(mentions := count_mentions("\n".join(words))):
            cues["mentions"] = mentions
        if text.quotations and not own:
            cues["only_title"] = True
        elif has_no_words([sentence.text for sentence in own]) and sum(cues["alone"][2:]) < 0.5:
            # An alarming caption is read, but a calm one says nothing of the picture.
            cues["no_words"] = True
        elif foreign := self._read_foreign(own, words, found):
            cues["foreign"] = foreign
        if own:
            is_foreign = "foreign" in cues and cues["foreign"]["whole"]
            cues |= self._read_harshest(own, words, tones, found)
            cues |= self._read_gravest(own, words, found, is_foreign)
        if text.lead_in and own and "foreign" not in cues:
            before = [self._prepare(s.text) for s in split_message("", "\n".join(text.lead_in))]
            cues["run"] = _opinion(self._english.encode([*before, *words]))
        vectors = found.mean.astype(np.float16), found.deciding.astype(np.float16)
        return Reading(*vectors, mean_tone(tones), cues)

    def _read_harshest(
        self,
        sentences: Sequence[Sentence],
        words: Sequence[str],
        tones: Sequence[float],
        found: Encoding,
    ) -> Cues:
        """The sentence that is likeliest to do harm, read again without the kind ones around it."""
        for sentence, read in zip(sentences, words, strict=True):
            if harm := blunt_harm(read):
                return {"harshest": _span(sentence), "blunt_harm": harm}
        harms = found.sentences[:, SENTENCE_COLUMNS["harms"]].max(axis=1)
        suspects = _suspects(words, tones, harms.tolist(), found.tokens)
        alone = {at: self._english.encode([words[at]]) for at in suspects}
        harmful = {at: each.chances("reply")[-1] for at, each in alone.items()}
        if max(harmful.values(), default=0) < _WORTH_KEEPING:
            return {"harshest": _span(sentences[harms.argmax()])}
        at = max(harmful, key=harmful.__getitem__)
        vector = b64encode(alone[at].mean.astype(np.float16).tobytes()).decode()
        return {
            "harshest": _span(sentences[at]),
            "harshest_alone": {"vector": vector, "peaks": _peaks(alone[at])},
        }

    def _read_gravest(
        self, sentences: Sequence[Sentence], words: Sequence[str], found: Encoding, is_foreign: bool
    ) -> Cues:
        """An urgent sentence that the calm ones around it have drowned, read again without them."""
        # The heads see the mean of all windows, in which one urgent window can drown too.
        may_drown = sum(found.chances("triage")[2:]) < _LIKELY or found.tokens > WINDOW_TOKENS
        if not (may_drown or is_foreign):
            return {}
        suspects = _grave_suspects(words, _urgent_chances(found), is_foreign)
        opinions = [(at, _opinion(self._english.encode([part]))) for at, part in suspects]
        urgent = [each for each in opinions if sum(each[1]["triage"][2:]) >= _PLAINLY_URGENT]
        if not urgent:
            return {}
        at, alone = max(urgent, key=lambda each: each[1]["triage"][3])
        return {"gravest": _span(sentences[at]), "gravest_alone": alone}

    def _read_foreign(
        self, sentences: Sequence[Sentence], words: Sequence[str], english: Encoding
    ) -> ForeignCue | None:
        chances = _foreign_chances(english)
        # English neighbours hide a short sentence in another language.
        strange = [at for at, each in enumerate(words) if len(words) > 1 and looks_foreign(each)]
        for at in strange[:_MOST_SUSPECTS]:
            alone = _foreign_chances(self._english.encode([words[at]]))
            chances[at] = max(chances[at], alone[0])
        part = foreign_part([sentence.text for sentence in sentences], words, chances)
        if part is None:
            return None
        cue: ForeignCue = {"language": part.language, "whole": part.is_whole}
        if encoder := self._load_multilingual():
            _add_opinions(cue, encoder, [sentences[at] for at in part.sentences])
        return cue

    def _load_multilingual(self) -> Encoder | None:
        with self._loading:
            if find := self._find_multilingual:
                self._find_multilingual = None
                if folder := _unless_missing(find):
                    self._multilingual = Encoder(folder, MULTILINGUAL)
            return self._multilingual


def load_reader(
    cache_dir: Path, weights_dir: Path, base_dir: Path | None, spelling_rules: bool = True
) -> Reader:
    english = built_encoder(cache_dir, weights_dir, base_dir)
    multilingual = partial(built_encoder, cache_dir, weights_dir, base_dir, MULTILINGUAL)
    # It is built now, so that no crisis waits for a download, and checked when it is needed.
    is_built = encoder_folder(cache_dir, weights_dir, MULTILINGUAL).exists()
    available = is_built or _unless_missing(multilingual)
    return Reader(english, multilingual if available else None, spelling_rules)


def _unless_missing(build_multilingual: Callable[[], Path]) -> Path | None:
    """English must be scored all the same, and other languages then wait for a person as unread."""
    try:
        return build_multilingual()
    except ModelError as error:
        log.warning("Other languages than English will be left unread. %s", error)
        return None


def _opinion(found: Encoding) -> Opinion:
    triage, concerns, marks = (
        found.chances(name).round(4).tolist() for name in ("triage", "concerns", "marks")
    )
    return {"triage": triage, "concerns": concerns, "marks": marks}


def _add_opinions(cue: ForeignCue, multilingual: Encoder, sentences: Sequence[Sentence]) -> None:
    words = [tidy(sentence.text) for sentence in sentences]
    found = multilingual.encode(words)
    cue["opinion"], cue["highlights"] = _opinion(found), _highlights(sentences, found)
    # This encoder is more easily calmed, even by a title, so less is asked of the sentence.
    if len(words) > 1 and sum(found.chances("triage")[2:]) < _LIKELY:
        at = int(_urgent_chances(found).argmax())
        alone = _opinion(multilingual.encode([words[at]]))
        if sum(alone["triage"][2:]) >= _LIKELY:
            cue["gravest"], cue["gravest_alone"] = _span(sentences[at]), alone


def _urgent_chances(found: Encoding) -> Floats:
    each = softmax(found.sentences[:, SENTENCE_COLUMNS["triage"]])
    return each[:, 2] + each[:, 3]


def _foreign_chances(found: Encoding) -> list[float]:
    return list(sigmoid(found.sentences[:, SENTENCE_COLUMNS["foreign"].start]).tolist())


def _suspects(
    words: Sequence[str], tones: Sequence[float], harms: Sequence[float], tokens: int
) -> list[int]:
    """Kind sentences hide a cruel one from the encoder too, so its wording counts as well."""
    if len(words) == 1:
        return []
    is_short = tokens <= _SHORT_TOKENS
    by_wording = [
        at
        for at, sentence in enumerate(words)
        if (tones[at] <= _HARSH_TONE and addresses_someone(sentence))
        or (len(sentence.split()) <= _CURT_WORDS and (is_short or addresses_someone(sentence)))
    ]
    by_wording.sort(key=lambda at: tones[at] + len(words[at]) / 200)
    is_suspect = max(harms) >= (_SUSPECT_IF_SHORT if is_short else _SUSPECT)
    by_encoder = [harms.index(max(harms))] if is_suspect else []
    return list(dict.fromkeys([*by_encoder, *by_wording]))[:_MOST_SUSPECTS]


def _grave_suspects(
    words: Sequence[str], chances: Floats, is_foreign: bool
) -> list[tuple[int, str]]:
    """The likeliest English sentence and the parts of run-ons, each after its sentence's index."""
    english = [at for at, each in enumerate(words) if not is_foreign or looks_english(each)]
    english.sort(key=lambda at: -chances[at])
    likeliest = [(at, words[at]) for at in english[:1] if len(words) > 1 and chances[at] >= _LIKELY]
    parts = ((at, part) for at in english for part in run_on_parts(words[at]))
    return [*likeliest, *islice(parts, _MOST_PARTS)]


def _peaks(found: Encoding) -> list[float]:
    highest = found.sentences[:, PEAKS].max(axis=0, initial=LOWEST_PEAK)
    return [round(peak, 1) for peak in highest.tolist()]


def _span(sentence: Sentence) -> Span:
    return sentence.field, sentence.start, sentence.end


def _highlights(sentences: Sequence[Sentence], found: Encoding) -> list[Span]:
    # A sentence counts for the labels that the whole message has, not for one that it might
    # suggest out of context.
    each = softmax(found.sentences[:, SENTENCE_COLUMNS["triage"]])
    gravity = each @ (_GRAVITY * found.chances("triage"))
    gravest = np.argsort(-gravity, kind="stable")[:MOST_HIGHLIGHTS]
    return [
        _span(sentences[at])
        for at in gravest
        if gravity[at] >= _HIGHLIGHT_SHARE * gravity[gravest[0]]
    ]
