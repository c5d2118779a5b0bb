"""The columns of the export of messages."""

import json
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from core.accounts.pseudonyms import Pseudonyms
from core.export.cells import inert
from db.forum.lookup import AnyRow

COLUMNS = (
    *("id", "thread_id", "parent_id", "position", "source", "kind", "community", "author"),
    *("created_at", "by_thread_author", "triage", "triage_model", "triage_human", "unread_reason"),
    *("reasons", "p_green", "p_amber", "p_red", "p_crisis", "reply", "helpfulness", "p_harmful"),
    *("tone", "tone_forecast", "tone_forecast_low", "tone_forecast_high", "model_version"),
)
IDENTIFIED_COLUMNS = (*COLUMNS, "url", "title", "body")


def cells(rows: Iterable[AnyRow], pseudonyms: Pseudonyms | None) -> Iterator[tuple[object, ...]]:
    """The cells of each row: under pseudonyms, or without them identified and with its words."""
    name = cache(inert)
    if pseudonyms:
        message, thread = cache(pseudonyms.message), cache(pseudonyms.thread)
        person = cache(pseudonyms.person)
    words: tuple[str | None, ...] = ()
    # fmt: off
    for (
        _, source, kind, id_, thread_id, parent_kind, parent_id, position, community, author,
        created_at, by_thread_author, triage, triage_model, triage_human, unread_reason, reasons,
        reply, version, url, title, body, *numbers,
    ) in rows:
        if pseudonyms:
            ids = (
                message(source, kind, id_),
                thread(source, thread_id),
                parent_id and message(source, parent_kind, parent_id),
            )
            author = author and person(source, author)
            created = created_at and created_at.date()
        else:
            ids = (inert(id_), inert(thread_id), inert(parent_id))
            author = inert(author)
            created = created_at and created_at.isoformat().replace("+00:00", "Z")
            words = (inert(url), inert(title), inert(body))
        rounded = [None if number is None else f"{number:z.4f}" for number in numbers]
        yield (
            *ids, position, name(source), name(kind), name(community), author, created,
            by_thread_author, triage, triage_model, triage_human, unread_reason, _codes(reasons),
            *rounded[:4], reply, *rounded[4:], version, *words,
        )
    # fmt: on


@lru_cache(maxsize=1024)
def _codes(reasons: str | None) -> str:
    return " ".join(json.loads(reasons or "[]"))
