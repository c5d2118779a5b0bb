"""From rows to what one reader is shown."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from core.accounts.disclosure import Disclosure
from core.accounts.masking import Name
from db.forum.browsing import names_in
from db.forum.lookup import AnyRow

PREVIEW_LENGTH = 200
LARGEST_ID = 2**31 - 1


def names_to_mask(
    session: Session, disclosure: Disclosure, thread_ids: Collection[int]
) -> Mapping[int, list[Name]]:
    masks = disclosure.reads_text and not disclosure.identified
    return names_in(session, thread_ids if masks else [])


def shown_time(disclosure: Disclosure, time: datetime) -> datetime:
    if disclosure.identified:
        return time
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def preview(disclosure: Disclosure, row: AnyRow, names: list[Name]) -> str | None:
    """A message's title, or else the start of its body, on one line."""
    whole = (row.title or "").strip() or (row.body or "").strip()
    # With room to spare, so that masking sees the whole of a link or a number that is cut.
    text = disclosure.text(" ".join(whole[:5000].split())[: 3 * PREVIEW_LENGTH], names)
    if text is None or len(text) <= PREVIEW_LENGTH:
        return text
    return text[: PREVIEW_LENGTH - 1] + "…"


def summary_fields(disclosure: Disclosure, thread: AnyRow, names: list[Name]) -> dict[str, Any]:
    return {
        "id": thread.id,
        "title": preview(disclosure, thread, names),
        "community": thread.community,
        "author": disclosure.name(thread.source, thread.author),
        "url": disclosure.url(thread.url),
        "started_at": shown_time(disclosure, thread.started_at),
        "last_at": shown_time(disclosure, thread.last_at),
        "exact_times": disclosure.identified,
        "message_count": thread.message_count,
        "triage": thread.triage,
        "tone_shift": thread.tone_shift,
        "helpfulness": thread.helpfulness,
        "harmful_replies": thread.harmful_replies or 0,
    }
