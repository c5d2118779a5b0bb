"""Finding people's names with a public named-entity model, which reads lower case as well."""

from pathlib import Path

from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from classifiers.arrays import softmax
from classifiers.encoder.cache import built_encoder
from classifiers.encoder.encoder import BuiltGraph
from classifiers.encoder.weights import NAMES, SHIPPED

_PERSON = [3, 4]  # B-PER and I-PER, among its nine tags
_LEAST_CHANCE = 0.5
_WINDOW_TOKENS, _OVERLAP_TOKENS = 128, 16


class NameFinder:
    def __init__(self, cache_dir: Path, base_dir: Path | None = None) -> None:
        """The first use on a machine downloads and builds the model."""
        folder = built_encoder(cache_dir, SHIPPED, base_dir, NAMES)
        self._graph = BuiltGraph(folder)
        self._tokenizer = BertWordPieceTokenizer(str(folder / NAMES.vocabulary))

    def find(self, text: str) -> set[str]:
        """The words of each name, as the text spells them."""
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        ids, words, offsets = tokens.ids, tokens.word_ids, tokens.offsets
        starts: dict[int | None, int] = {}
        for word, (start, _) in zip(words, offsets, strict=True):
            starts.setdefault(word, start)
        ends = {word: end for word, (_, end) in zip(words, offsets, strict=True)}
        opening, closing = self._tokenizer.encode("").ids
        found = set()
        for first in range(0, len(ids), _WINDOW_TOKENS - _OVERLAP_TOKENS):
            states = self._graph.states([opening, *ids[first : first + _WINDOW_TOKENS], closing])
            chances = softmax(self._graph.logits("tags", states[1:-1]))[:, _PERSON].sum(1)
            for at, chance in enumerate(chances, first):
                word = words[at]
                # Only a word's first token was trained.
                if chance >= _LEAST_CHANCE and offsets[at][0] == starts[word]:
                    found.add(text[starts[word] : ends[word]])
            if first + _WINDOW_TOKENS >= len(ids):
                break
        return found
