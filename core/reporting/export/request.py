"""What is to be exported, and who may have it."""

from dataclasses import dataclass, field, replace

from core.accounts.access import Actor, Permission, check_role
from core.errors import InvalidInputError
from core.phrasing import counted
from core.reporting.export.columns import TABLES, ColumnKind, ExportColumn
from core.threads.filters import describe_filters
from core.typed_input import tidy_name
from db.threads.filters import Filters

FORMATS = {"csv": "CSV", "parquet": "Parquet"}
DEFAULT_STUDY = "default"


@dataclass(frozen=True, slots=True)
class ExportRequest:
    table: str = "messages"
    filters: Filters = field(default_factory=Filters)
    format: str = "csv"
    study: str = DEFAULT_STUDY
    text: bool = False  # masked
    identified: bool = False
    excel: bool = False  # CSV begins with a byte-order mark
    message_ids: tuple[int, ...] = ()  # only these messages
    sample_id: int | None = None  # only this sample's blind labels

    @property
    def with_words(self) -> bool:
        return (self.text or self.identified) and TABLES[self.table].has_words

    @property
    def is_masked(self) -> bool:
        return self.with_words and not self.identified

    @property
    def described(self) -> str:
        """Which rows, in words for a record."""
        if self.message_ids:
            return counted(len(self.message_ids), "chosen message")
        return "one sample" if self.sample_id else describe_filters(self.filters)

    @property
    def columns(self) -> list[ExportColumn]:
        included = {ColumnKind.WORDS: self.with_words, ColumnKind.LINK: self.identified}
        return [each for each in TABLES[self.table].columns if included.get(each.kind, True)]


def check_request(actor: Actor, request: ExportRequest) -> ExportRequest:
    """Returns it with its study's name as that is kept."""
    for thing, given, known in (
        ("table", request.table, TABLES),
        ("format", request.format, FORMATS),
    ):
        if given not in known:
            raise InvalidInputError(f"There is no {thing} {given!r}. Use {', '.join(known)}.")
    check_role(actor, TABLES[request.table].permission)
    if request.message_ids and request.table != "messages":
        raise InvalidInputError("Chosen messages can be exported only as the table of messages.")
    if request.identified:
        check_role(actor, Permission.EXPORT_IDENTIFIED)
    if request.text:
        check_role(actor, Permission.READ_TEXT)
        if not TABLES[request.table].has_words:
            raise InvalidInputError("Only messages and threads have text to export.")
    return replace(request, study=tidy_name(request.study, "study").lower())
