"""A member's incident record: their chronology as one file, to be read or printed anywhere."""

import hashlib
from datetime import date, datetime, tzinfo

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.demo_marker import is_demo
from core.errors import InvalidInputError, NotFoundError
from core.members.chronology import chronology_of
from core.phrasing import counted
from core.reporting.files import TEMPLATES
from core.store import Store
from core.typed_input import LARGEST_ID
from db.members.story import profiles


def make_record(
    store: Store,
    actor: Actor,
    person_id: int,
    zone: tzinfo,
    since: date | None = None,
    until: date | None = None,
) -> bytes:
    """The audit trail keeps the file's SHA-256, by which a copy can be shown to be unaltered."""
    require(store, actor, Permission.WORK_CASES)
    if since and until and until < since:
        raise InvalidInputError(f"The last day, {until}, is before the first, {since}.")

    def clock_time(moment: datetime) -> str:
        local = moment.astimezone(zone)
        return f"{local.day} {local:%b %Y %H:%M}"

    def is_wanted(moment: datetime) -> bool:
        return (since or date.min) <= moment.astimezone(zone).date() <= (until or date.max)

    with store.snapshot() as session:
        if not (0 < person_id <= LARGEST_ID and (found := profiles(session, [person_id]))):
            raise NotFoundError(f"There is no member {person_id}.")
        story = chronology_of(session, found[person_id], clock_time)
    page = TEMPLATES.get_template("record.html").render(
        story=story,
        events=[event for event in story.events if is_wanted(event.at)],
        responses=[each for each in story.responses if is_wanted(each.raised.at)],
        since=since,
        until=until,
        made_by=actor.name,
        made_at=clock.now(),
        zone=zone,
        clock_time=clock_time,
        after=_after,
        fictional=is_demo(store),
    )
    content = page.encode()
    with store.write() as session:
        digest = hashlib.sha256(content).hexdigest()
        record(
            session,
            actor,
            "export.record",
            members=story.writers,
            person_id=person_id,
            sha256=digest,
        )
    return content


def _after(start: datetime, moment: datetime) -> str:
    """Never rounded to hours: a review turns on minutes."""
    days, rest = divmod(int((moment - start).total_seconds()) // 60, 1440)
    hours, minutes = divmod(rest, 60)
    parts = (days and counted(days, "day"), hours and f"{hours} h", minutes and f"{minutes} min")
    return " ".join(part for part in parts if isinstance(part, str)) or "under 1 min"
