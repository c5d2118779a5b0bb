import bz2
import gzip
import lzma

import pytest
import zstandard

from core.sources import limits
from tests.support.reading import json_lines, read

TEXT = json_lines(*({"id": n, "body": f"café {n * 7919}"} for n in range(3000))).replace(
    "\\u00e9", "é"
)


def long_window(data):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, write_content_size=False)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    return packer.compress(data) + packer.flush()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


@pytest.mark.parametrize("pack", [*PACKERS, long_window])
def test_packing_is_told_from_the_content(tmp_path, pack):
    expected = [(f"café {n * 7919}",) for n in range(3000)]
    assert read(tmp_path / "dump", pack(TEXT.encode())).fields("body") == expected


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_parts_may_be_joined(tmp_path, pack):
    data = TEXT.encode()
    assert len(read(tmp_path / "dump", pack(data[:5001]) + pack(data[5001:])).messages) == 3000


@pytest.mark.parametrize("pack", PACKERS)
def test_a_truncated_file_says_so(tmp_path, pack):
    [(line, cause)] = read(tmp_path / "dump", pack(TEXT.encode())[:-200]).problems
    assert line is None
    assert "cut short" in cause


def test_the_row_at_a_cut_is_not_taken_for_whole(tmp_path):
    rows = "".join(f"{n},text number {n * 7919} ends here\n" for n in range(5000))
    reading = read(tmp_path / "a.csv.gz", gzip.compress(f"id,body\n{rows}".encode())[:-999])
    assert len(reading.kept) > 4000
    assert all(message.body.endswith("ends here") for message in reading.kept)


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKING_EXEMPT_BYTES", 100_000)
    [(_, cause)] = read(tmp_path / "a.zst", zstandard.compress(b"\n" * 5_000_000)).problems
    assert "250 times its size" in cause


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 100)
    reading = read(tmp_path / "a.jsonl", json_lines({"id": 1, "body": "a"}, {"body": "b" * 200}))
    assert "line 2 is longer than the limit" in reading.problems[0][1]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(tmp_path, name, encoding):
    text = "id,body\n1,Zoë can’t\n" if name == "a.csv" else '{"id": 1, "body": "Zoë can’t"}\n'
    reading = read(tmp_path / name, text.encode(encoding))
    assert reading.kept == []
    assert "--encoding" in reading.problems[0][1]
    assert read(tmp_path / name, encoding=encoding).fields("body") == [("Zoë can’t",)]


@pytest.mark.parametrize("blank", ["\n", "\r", ",,\r\n"])
def test_a_small_file_that_unpacks_to_endless_blank_rows_is_refused(tmp_path, monkeypatch, blank):
    monkeypatch.setattr(limits, "UNPACKING_EXEMPT_LINES", 70_000)
    packed = gzip.compress(f"id,author,body\n1,Kit,a\n{blank * 3_000_000}".encode())
    reading = read(tmp_path / "a.csv.gz", packed)
    assert [message.id for message in reading.kept] == ["1"]
    assert "blank or all alike" in reading.problems[0][1]
