"""Packing a message's sentences into the windows that the encoder reads."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

WINDOW_TOKENS = 254
# A short sentence at a window's end is read again at the next one's start, as its lead-in.
OVERLAP_TOKENS = 24
_START, _END = 101, 102


class Window(NamedTuple):
    tokens: list[int]
    spans: list[tuple[int, int, int]]  # each sentence's index, first token and end


def load_tokenizer(base_dir: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(base_dir / "tokenizer.json"))
    # The file asks for cutting and padding to 128 tokens, which would hide the rest of a message.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def tokenize(tokenizer: Tokenizer, sentences: Sequence[str]) -> list[list[int]]:
    return [tokenizer.encode(sentence, add_special_tokens=False).ids for sentence in sentences]


def pack(sentences: Sequence[Sequence[int]]) -> list[Window]:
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
    return [_window(group) for group in groups]


def _window(pieces: list[tuple[int, Sequence[int]]]) -> Window:
    window = Window([_START], [])
    for index, tokens in pieces:
        window.spans.append((index, len(window.tokens), len(window.tokens) + len(tokens)))
        window.tokens.extend(tokens)
    window.tokens.append(_END)
    return window
