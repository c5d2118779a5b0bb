"""Open a file as text, unpacking it on the way."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import zstandard

from core.sources import limits
from core.sources.outcomes import BadFile

PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
DELIMITED_SUFFIXES = (".csv", ".tsv")
ENCODING_ADVICE = (
    "is not valid text in the encoding used (UTF-8 by default). Name the file's encoding with "
    "--encoding: cp1252 for Excel's CSV on Windows, utf-16 for its Unicode text"
)
_TOO_LONG = f"is longer than the limit of {limits.LINE_CHARACTERS:,} characters"

_UNDECODED = re.compile("[\udc80-\udcff]")
_BLOCK = 64 * 1024
_REFUSED_BY_MAGIC = {
    b"\xd0\xcf\x11\xe0": "this is an old or password-protected workbook. Save it as .xlsx",
    b"SQLite f": "this is a database. Import from it with --database and --query",
}


class InputFile:
    """A file that readers may open more than once."""

    def __init__(
        self,
        path: Path,
        encoding: str | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> None:
        self.path = path
        self._encoding = encoding or "utf-8"
        self._on_progress = on_progress

    @cached_property
    def magic(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(8)

    @cached_property
    def first_line(self) -> str:
        """The first that holds anything. Refuses a file that is empty, or known not to be text."""
        for magic, cause in _REFUSED_BY_MAGIC.items():
            if self.magic.startswith(magic):
                raise BadFile(cause)
        if self.path.suffix == ".zst_blocks":
            raise BadFile("the .zst_blocks container is not read. Use the .zst dump of that month")
        for line in map(str.strip, self.lines()):
            if line and not is_fence(line):
                return line
        raise BadFile("the file is empty")

    def has_suffix(self, suffixes: tuple[str, ...]) -> bool:
        """Also before another, as in posts.csv.gz."""
        return any(suffix.lower() in suffixes for suffix in self.path.suffixes)

    def report(self, position: int) -> None:
        if self._on_progress:
            self._on_progress(position)

    @contextmanager
    def text(self, *, reporting: bool = False) -> Iterator[TextIO]:
        """Bytes that do not decode are kept as marks, so that only their row is refused."""
        encoding = "utf-8-sig" if re.fullmatch("(?i)utf[-_]?8", self._encoding) else self._encoding
        with self.path.open("rb") as file:
            unpacked = io.BufferedReader(_Unpacked(file, self.report if reporting else None))
            try:
                yield io.TextIOWrapper(unpacked, encoding, "surrogateescape", newline="")
            except UnicodeError:
                raise BadFile(f"the file {ENCODING_ADVICE}") from None

    def whole(self) -> str:
        with self.text(reporting=True) as stream:
            text = stream.read(limits.LINE_CHARACTERS + 1)
        if len(text) > limits.LINE_CHARACTERS:
            raise BadFile(f"the document {_TOO_LONG}. Split it, or save it as JSON Lines")
        if undecoded(text):
            raise BadFile(f"the file {ENCODING_ADVICE}")
        return text

    def lines(self, *, reporting: bool = False) -> Iterator[str]:
        """Lines with their ends: LF, CRLF or CR, and never U+2028."""
        with self.text(reporting=reporting) as stream:
            number = 0
            while line := stream.readline(limits.LINE_CHARACTERS + 1):
                number += 1
                if len(line) > limits.LINE_CHARACTERS:
                    raise BadFile(f"line {number:,} {_TOO_LONG}")
                yield line


def is_fence(line: str) -> bool:
    """Whether it is the edge of a code block, copied along with the data inside."""
    return line.startswith("```") and re.fullmatch(r"```\w*\s*", line) is not None


def undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def check_unpacking(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.UNPACKING_EXEMPT_BYTES, packed * limits.UNPACKING_RATIO):
        raise BadFile(
            f"the file unpacks to more than {limits.UNPACKING_RATIO} times its size, which is "
            "past the limit. If it is sound, unpack it and import the result"
        )


class _Unpacked(io.RawIOBase):
    def __init__(self, file: BinaryIO, report: Callable[[int], None] | None) -> None:
        self._file = file
        self._report = report
        self._blocks = _unpack(file)
        self._block = memoryview(b"")
        self._total = 0
        self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._block:
            self._block = memoryview(self._next_block())
        size = min(len(buffer), len(self._block))
        buffer[:size] = self._block[:size]
        self._block = self._block[size:]
        return size

    def _next_block(self) -> bytes:
        try:
            block = next(self._blocks, b"")
        except EOFError:
            raise BadFile(
                "the file is cut short, as after a broken download. Import the whole file to "
                "add the rest"
            ) from None
        except (OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError):
            raise BadFile("the file is damaged, and cannot be unpacked") from None
        self._total += len(block)
        position = self._file.tell()
        check_unpacking(position, self._total)
        self._lines += max(block.count(b"\n"), block.count(b"\r"))
        if self._lines > max(
            limits.UNPACKING_EXEMPT_LINES, position * limits.LINES_PER_PACKED_BYTE
        ):
            raise BadFile(
                "the file unpacks to over a million lines that are blank or all alike. If it is "
                "sound, unpack it and import the result"
            )
        if self._report:
            self._report(position)
        return block


def _unpack(file: BinaryIO) -> Iterator[bytes]:
    magic = file.read(10)
    file.seek(0)
    stream: Any = file
    if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", magic):
        return _unpack_zstandard(file)
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file)
    elif re.match(rb"BZh\d(1AY&SY|\x17rE8P)", magic):
        stream = bz2.BZ2File(file)
    elif magic.startswith(b"\xfd7zXZ"):
        stream = lzma.LZMAFile(file)  # noqa: SIM115 (the caller closes the file)
    return iter(lambda: stream.read1(_BLOCK), b"")


def _unpack_zstandard(file: BinaryIO) -> Iterator[bytes]:
    # `stream_reader` ends silently on a truncated file; only `decompressobj` tells. Its output
    # is unbounded, so it is fed little at a time.
    decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
    frame = decompressor.decompressobj()
    left = b""
    while packed := left or file.read(1024):
        if frame.eof:
            frame = decompressor.decompressobj()
        if block := frame.decompress(packed):
            yield block
        left = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise EOFError
