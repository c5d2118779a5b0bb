"""Turning a message's sentences into the windows of tokens that the encoder reads."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

WINDOW_TOKENS = 254
# A short sentence at a window's end is read again at the next one's start, as its lead-in.
OVERLAP_TOKENS = 24


class Window(NamedTuple):
    tokens: list[int]
    spans: list[tuple[int, int, int]]  # each sentence's index, first token and end


class Vocabulary(NamedTuple):
    tokenize: Callable[[str], list[int]]
    start: int
    end: int


def load_vocabulary(file: Path) -> Vocabulary:
    if file.suffix == ".json":
        tokenizer = Tokenizer.from_file(str(file))
        # The file asks for cutting and padding to 128 tokens, which would hide the rest.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return Vocabulary(lambda s: tokenizer.encode(s, add_special_tokens=False).ids, 101, 102)

    # The multilingual model has a tokenizer.json too, which takes several times the memory.
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(str(file))
    # The model's numbers are one higher than the file's, and its unknown piece is 3, not 0.
    return Vocabulary(lambda s: [n + 1 if n else 3 for n in pieces.encode(s)], 0, 2)


def pack(sentences: Sequence[Sequence[int]], vocabulary: Vocabulary) -> list[Window]:
    """Whole sentences in windows of about equal size. There is always at least one."""
    pieces = [
        (index, tokens[start : start + WINDOW_TOKENS])
        for index, tokens in enumerate(sentences)
        for start in range(0, len(tokens), WINDOW_TOKENS)
    ]
    total = sum(len(tokens) for _, tokens in pieces)
    even_share = total / max(1, ceil(total / WINDOW_TOKENS))
    groups: list[list[tuple[int, Sequence[int]]]] = [[]]
    size = 0
    for piece in pieces:
        length = len(piece[1])
        if size >= even_share or size + length > WINDOW_TOKENS:
            lead_in = groups[-1][-1]
            fits = len(lead_in[1]) <= min(OVERLAP_TOKENS, WINDOW_TOKENS - length)
            groups.append([lead_in] if fits else [])
            size = len(lead_in[1]) if fits else 0
        groups[-1].append(piece)
        size += length
    return [_window(group, vocabulary) for group in groups]


def _window(pieces: list[tuple[int, Sequence[int]]], vocabulary: Vocabulary) -> Window:
    window = Window([vocabulary.start], [])
    for index, tokens in pieces:
        window.spans.append((index, len(window.tokens), len(window.tokens) + len(tokens)))
        window.tokens.extend(tokens)
    window.tokens.append(vocabulary.end)
    return window
