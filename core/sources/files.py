"""Read files and folders, choosing each file's reader from what it holds."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from core.errors import InvalidInputError
from core.message import Message
from core.sources.formats.base import ReadContext, RowOutcome
from core.sources.options import ReadOptions
from core.sources.outcomes import FILTERED, BadFile, BadRow, ReadOutcome, ReadProblem, Skipped
from core.sources.readers import FORMATS, new_formats
from core.sources.streams import PACKED_SUFFIXES, InputFile

_SUFFIXES = {*PACKED_SUFFIXES, *(suffix for each in FORMATS for suffix in each.suffixes)}
_OTHER_FILE = Skipped("a file in the folder that holds no messages")


def read_file(path: Path, options: ReadOptions | None = None) -> Iterator[ReadOutcome]:
    """Everything in one file or folder."""
    files = ImportFiles([path], options or ReadOptions())
    return (outcome for file in files.paths for outcome in files.read(file))


def read_rows(
    path: Path, options: ReadOptions, on_progress: Callable[[int], None] | None = None
) -> Iterator[RowOutcome]:
    """Every row of one file. It raises BadFile where the rest cannot be had."""
    if _files_in(path) != [path]:
        raise InvalidInputError(f"{path} is a folder. Name one file.")
    file, formats = InputFile(path, options.encoding, on_progress), new_formats()
    context = ReadContext(options, formats, file)
    try:
        yield from next(filter(None, (each.read_rows(file, context) for each in formats)))
    except OSError as error:
        raise BadFile(f"the file cannot be read ({error.strerror})") from None


class ImportFiles:
    """The files of one import."""

    def __init__(self, paths: Iterable[Path], options: ReadOptions) -> None:
        self.options = options
        self._formats = new_formats()
        named = list(paths)
        self._named = set(named)
        self.paths = list(dict.fromkeys(file for path in named for file in _files_in(path)))

    def read(
        self, path: Path, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[ReadOutcome]:
        """`on_progress` hears how many of the file's bytes have been read."""
        if any(each.is_companion(path) for each in self._formats):
            return
        if path not in self._named and path.suffix.lower() not in _SUFFIXES:
            yield _OTHER_FILE
            return
        wants = self.options.wants
        try:
            for outcome in self._read_in_its_format(
                InputFile(path, self.options.encoding, on_progress)
            ):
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

    def _read_in_its_format(self, file: InputFile) -> Iterator[ReadOutcome]:
        context = ReadContext(self.options, self._formats, file)
        return next(filter(None, (each.read_file(file, context) for each in self._formats)))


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
