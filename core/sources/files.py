"""Read files and folders, choosing each file's reader from what it holds."""

import copy
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from core.errors import InvalidInputError
from core.message import Message
from core.sources import json_unwrapping
from core.sources.formats import convokit, discourse, research
from core.sources.json_records import read_json
from core.sources.options import ReadOptions
from core.sources.outcomes import FILTERED, BadFile, BadRow, ReadOutcome, ReadProblem, Skipped
from core.sources.streams import PACKED_SUFFIXES, InputFile, is_fence
from core.sources.tables.delimited import read_delimited

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
SUFFIXES = (*_JSON_SUFFIXES, *_TABLE_SUFFIXES, ".xlsx", ".xml", *PACKED_SUFFIXES)

_OTHER_FILE = Skipped("a file in the folder that holds no messages")


def read_file(path: Path, options: ReadOptions | None = None) -> Iterator[ReadOutcome]:
    """Everything in one file or folder."""
    files = ImportFiles([path], options or ReadOptions())
    return (outcome for file in files.paths for outcome in files.read(file))


class ImportFiles:
    """The files of one import."""

    def __init__(self, paths: Iterable[Path], options: ReadOptions) -> None:
        self.options = options
        self._research = research.ResearchReader(options)
        self._categories: dict[Path, dict[str, discourse.Category]] = {}
        named = list(paths)
        self._named = set(named)
        self.paths = list(dict.fromkeys(file for path in named for file in _files_in(path)))

    def read(
        self, path: Path, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[ReadOutcome]:
        """`on_progress` hears how many of the file's bytes have been read."""
        if self._is_companion(path):
            return
        if path not in self._named and path.suffix.lower() not in SUFFIXES:
            yield _OTHER_FILE
            return
        wants = self.options.wants
        try:
            for outcome in self._choose(InputFile(path, self.options.encoding, on_progress)):
                if isinstance(outcome, Message) and not wants(
                    outcome.community, outcome.created_at
                ):
                    yield FILTERED
                else:
                    yield outcome
        except (BadFile, BadRow) as error:
            yield ReadProblem(None, str(error))
        except OSError as error:
            yield ReadProblem(None, f"the file cannot be read ({error.strerror})")

    def read_as(
        self, options: ReadOptions, path: Path, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[ReadOutcome]:
        """With other options than the rest."""
        files = copy.copy(self)
        files.options = options
        return files.read(path, on_progress)

    def _choose(self, file: InputFile) -> Iterator[ReadOutcome]:
        with file.path.open("rb") as stream:
            magic = stream.read(8)
        if magic.startswith(b"PK\x03\x04"):
            from core.sources.tables.workbook import read_workbook  # openpyxl is slow to import

            return read_workbook(file, self.options)
        if magic.startswith(b"\xd0\xcf\x11\xe0"):
            raise BadFile("this is an old or password-protected workbook. Save it as .xlsx")
        if magic == b"SQLite f":
            raise BadFile("this is a database. Import from it with --database and --query")
        if file.path.suffix == ".zst_blocks":
            raise BadFile("the .zst_blocks container is not read. Use the .zst dump of that month")

        start = next(
            (line for line in map(str.strip, file.lines()) if line and not is_fence(line)), ""
        )
        if not start:
            raise BadFile("the file is empty")
        suffixes = {suffix.lower() for suffix in file.path.suffixes}
        if re.match(r"<[?!a-zA-Z]", start) and not suffixes & {*_TABLE_SUFFIXES}:
            return self._research.read(file)
        looks_like_json = re.match(r"\{|\[\s*(\{|\]|$)", start)
        if looks_like_json or (suffixes & {*_JSON_SUFFIXES} and not suffixes & {*_TABLE_SUFFIXES}):
            return read_json(file, self.options, self._categories_beside(file.path))
        return read_delimited(file, self.options)

    def _is_companion(self, path: Path) -> bool:
        """Whether it belongs to a collection, whose reader takes from it what it needs."""
        if path.name in convokit.COMPANIONS:
            return any(path.parent.glob("utterances.json*"))
        return bool(research.COMPANIONS.fullmatch(path.name)) and any(path.parent.rglob("*.xml"))

    def _categories_beside(self, path: Path) -> dict[str, discourse.Category]:
        listing = path.with_name("categories.json")
        if listing not in self._categories:
            try:
                document = json_unwrapping.parse_json(InputFile(listing).whole())
            except (OSError, InvalidInputError):
                document = None  # categories then go by their numbers
            self._categories[listing] = discourse.listed_categories(document)
        return self._categories[listing]


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.exists():
        raise InvalidInputError(f"There is no file or folder {path}.")
    if not path.is_dir():
        raise InvalidInputError(f"{path} is a pipe or a device. Save it as a file first.")

    def refuse(error: OSError) -> None:
        raise InvalidInputError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    found = (Path(top, name) for top, _, names in os.walk(path, onerror=refuse) for name in names)
    files = sorted(
        file
        for file in found
        if file.is_file()
        and not any(
            part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts
        )
    )
    if not files:
        raise InvalidInputError(f"The folder {path} holds no files.")
    return files
