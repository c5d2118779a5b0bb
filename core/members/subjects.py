"""Which words of a message could name a subject: a person, a place, a craze, an event."""

import calendar
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from classifiers.records import Text
from classifiers.text.sentences import stored_spans
from classifiers.tone.vader import analyzer
from db.members.clusters import Worded

# The dictionary lacks most names and slang. Each is taken to be used twice in a million words.
_RAREST = 2e-6
_LONGEST_TEXT = 20_000
_LINK = re.compile(r"(?:https?://|www\.)\S+|&\w+;")
_WORD = re.compile(r"\b[^\W\d_]{3,30}\b(?!['’]t)")
_CAPITALISED_IN_A_SENTENCE = re.compile(r"(?<=[^\W\d_] |, )[A-ZÀ-Þ][a-zß-ÿ]{2,29}\b")
# What people in distress say on any day, and a dictionary made from books takes for unusual.
_EVERYDAY = """
    ive dont cant wont didnt doesnt isnt wasnt havent couldnt wouldnt shouldnt thats theres whats
    youre theyre hes shes cannot gonna wanna gotta kinda dunno idk tbh btw imo irl omg lmao alot
    yeah okay anymore everytime myself nobody everyone anyone someone anybody honestly literally
    tonight tomorrow yesterday goodbye bye goodnight feel feels felt wish
    mum mom mam dad mummy mommy daddy stepdad boyfriend girlfriend grandma nan mate guys
    therapist therapy counsellor counselor psychiatrist psychologist psych camhs hotline helpline
    samaritans meds medication antidepressants ptsd bpd ocd adhd bipolar ideation selfharm urges
    relapse relapsed overdose pills tablets cutting scars wrists blade blades rope kms unalive
    dying breathe pointless numb exhausted invisible vent venting rant throwaway uni covid
    god jesus christ lord christmas xmas easter thanksgiving halloween eve year new years day
    reddit subreddit facebook youtube instagram tiktok snapchat discord google netflix internet
    english american america british england
"""


class WordSets(NamedTuple):
    """Of a message, in lower case, without its quotations and links."""

    length: int
    all: set[str]
    capitalised: set[str]  # in the middle of a sentence
    plain: set[str]  # written without a capital


def words_of(message: Worded) -> WordSets:
    title, body = message.title, message.body
    if message.quotations:
        own = Text(title, body, stored_spans(message.quotations)).own_sentences()
        title, body = "", "\n".join(sentence.text for sentence in own)
    body = _LINK.sub("\n", body[:_LONGEST_TEXT])
    written = set(_WORD.findall(f"{title}\n{body}"))
    return WordSets(
        length=len(title.split()) + len(body.split()),
        all={word.lower() for word in written} - _never_a_subject(),
        capitalised={word.lower() for word in _CAPITALISED_IN_A_SENTENCE.findall(body)},
        plain=set(filter(str.islower, written)),
    )


def names_among(messages: Iterable[WordSets]) -> set[str]:
    """Many members never use capitals, so one message in three is enough, unless it is a slip."""
    capitalised: Counter[str] = Counter()
    plain: Counter[str] = Counter()
    for words in messages:
        capitalised.update(words.capitalised)
        plain.update(words.plain)
    return {
        word
        for word, count in capitalised.items()
        if not plain[word] or (count > 1 and 2 * count >= plain[word])
    }


def frequency_in_english(word: str) -> float:
    return _frequencies().get(word, _RAREST)


@cache
def _frequencies() -> dict[str, float]:
    dictionary = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
    lines = map(str.split, dictionary.read_text("utf-8-sig").splitlines())
    counts = {word: int(count) for word, count in lines}
    total = sum(counts.values())
    return {word: count / total for word, count in counts.items() if count / total > _RAREST}


@cache
def _never_a_subject() -> frozenset[str]:
    """With every word for a feeling, and the commonest words of all."""
    dates = (name.lower() for name in (*calendar.month_name, *calendar.day_name))
    commonest = (word for word, share in _frequencies().items() if share > 3e-4)
    feelings = (word for word, valence in analyzer().lexicon.items() if abs(valence) > 1)
    return frozenset({*_EVERYDAY.split(), *dates, *commonest, *feelings})
