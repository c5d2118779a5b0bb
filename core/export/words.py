"""Masking a column of members' words."""

from collections.abc import Mapping
from functools import cache, partial

import pyarrow as pa
from pyarrow import compute as pc

from core.accounts.masking import MAY_HOLD_DETAILS, Masker, Name, cover_details
from core.export.arrays import changed_where


def masked(texts: pa.Array, threads: list[int], names: Mapping[int, list[Name]]) -> pa.Array:
    """As `Masker` gives, without its slow search for details in lines that can hold none."""
    covered = changed_where(texts, _may_hold_details(texts), _cover_by_line)
    masker = cache(lambda thread: Masker(names[thread]))
    each = zip(threads, texts.to_pylist(), covered.to_pylist(), strict=True)
    whole = [text and masker(thread).cover_names(text, rest) for thread, text, rest in each]
    return pa.array(whole, pa.string())


def _cover_by_line(texts: list[str]) -> list[str]:
    split = pc.split_pattern(pa.array(texts, pa.string()), "\n")
    lines = split.flatten()
    lines = changed_where(lines, _may_hold_details(lines), partial(map, cover_details))
    return list(pc.binary_join(pa.ListArray.from_arrays(split.offsets, lines), "\n").to_pylist())


def _may_hold_details(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, MAY_HOLD_DETAILS)
