"""The tone of a message: VADER's compound score, averaged over its sentences."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from classifiers.text.sentences import Sentence

# VADER spells out every emoji, and takes time in the square of the words that result.
_MOST_SYMBOLS = 12
_SYMBOL = re.compile("[\u2190-\u2bff\U0001f000-\U0001faff]")


@cache
def analyzer() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


def limit_symbols(sentence: str) -> str:
    """Drop the emoji of a sentence after the first dozen."""
    for count, symbol in enumerate(_SYMBOL.finditer(sentence)):
        if count == _MOST_SYMBOLS:
            return sentence[: symbol.start()] + _SYMBOL.sub("", sentence[symbol.start() :])
    return sentence


def sentence_tone(sentence: str) -> float:
    # VADER knows "don't" as a negation, but not with a curly apostrophe.
    plain = limit_symbols(sentence).replace("’", "'")
    return float(analyzer().polarity_scores(plain)["compound"])


def message_tone(sentences: Iterable[Sentence]) -> float:
    """From -1 to 1, of the writer's own words."""
    return mean_tone([sentence_tone(each.text) for each in sentences if not each.quoted])


def mean_tone(tones: Sequence[float]) -> float:
    return round(fmean(tones), 4) if tones else 0.0
