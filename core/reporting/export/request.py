"""What is to be exported, and who may have it."""

from dataclasses import dataclass, field, replace

from core.accounts.access import Actor, Permission, check_role
from core.errors import InvalidInputError
from core.reporting.export.columns import TABLES, Column, Kind
from core.typed_input import tidy_name
from db.threads.filters import Filters

FORMATS = {"csv": "CSV", "parquet": "Parquet"}
DEFAULT_STUDY = "default"


@dataclass(frozen=True, slots=True)
class Order:
    table: str = "messages"
    filters: Filters = field(default_factory=Filters)
    format: str = "csv"
    study: str = DEFAULT_STUDY
    text: bool = False  # masked
    identified: bool = False
    excel: bool = False  # CSV begins with a byte-order mark

    @property
    def with_words(self) -> bool:
        return (self.text or self.identified) and TABLES[self.table].has_words

    @property
    def columns(self) -> list[Column]:
        included = {Kind.WORDS: self.with_words, Kind.LINK: self.identified}
        return [each for each in TABLES[self.table].columns if included.get(each.kind, True)]


def check_order(actor: Actor, order: Order) -> Order:
    """Returns it with its study's name as that is kept."""
    for thing, given, known in (("table", order.table, TABLES), ("format", order.format, FORMATS)):
        if given not in known:
            raise InvalidInputError(f"There is no {thing} {given!r}. Use {', '.join(known)}.")
    check_role(actor, TABLES[order.table].permission)
    if order.identified:
        check_role(actor, Permission.EXPORT_IDENTIFIED)
    if order.text:
        check_role(actor, Permission.READ_TEXT)
        if not TABLES[order.table].has_words:
            raise InvalidInputError("Only messages and threads have text to export.")
    return replace(order, study=tidy_name(order.study, "study").lower())
