"""Counting the words and phrases of each category in a text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats
from classifiers.lexicon.words import words as words_of


class Lexicon:
    """Named categories of entries. An entry is a word or a phrase, and may end in `*`.

    `affect` names the categories of feeling, negation and female reference.
    """

    def __init__(self, categories: Mapping[str, Iterable[str]], affect: Sequence[str] = ()) -> None:
        self.categories = {name: tuple(entries) for name, entries in categories.items()}
        self.names = tuple(self.categories)
        self.affect = tuple(affect)
        # By whether the entry ends in a star, and then by its words.
        self._columns: dict[tuple[bool, str], set[int]] = defaultdict(set)
        self._phrase_sizes: dict[str, set[int]] = defaultdict(set)
        for column, entries in enumerate(self.categories.values()):
            for entry in entries:
                parts = words_of(entry)
                self._columns[entry.endswith("*"), " ".join(parts)].add(column)
                if len(parts) > 1:
                    self._phrase_sizes[parts[0]].add(len(parts))
        self._longest = max((len(entry) for _, entry in self._columns), default=0)
        self._matches = lru_cache(100_000)(self._look_up)

    def columns(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def counts(self, words: Sequence[str]) -> NDArray[np.intp]:
        """In the order of `names`. A word begins at most one match in each category."""
        found: list[int] = []
        for at, word in enumerate(words):
            columns = self._matches(word)
            for size in self._phrase_sizes.get(word, ()):
                columns = columns | self._matches(" ".join(words[at : at + size]))
            found += columns
        return np.bincount(np.array(found, np.intp), minlength=len(self.names))

    def shares(self, words: Sequence[str]) -> Floats:
        """Matches per word, which is LIWC's score over 100."""
        return self.counts(words) / max(1, len(words))

    def _look_up(self, text: str) -> frozenset[int]:
        ends = range(1, min(len(text), self._longest) + 1)
        keys = [(False, text), *((True, text[:end]) for end in ends)]
        return frozenset(column for key in keys for column in self._columns.get(key, ()))
