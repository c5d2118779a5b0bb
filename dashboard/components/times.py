"""Times and spans in the few words that a busy reader takes in."""

from datetime import datetime, timedelta, tzinfo


def span(length: timedelta) -> str:
    minutes = int(abs(length.total_seconds()) // 60)
    hours, days = minutes // 60, minutes // 1440
    if minutes < 1:
        return "under 1 min"
    if hours < 1:
        return f"{minutes} min"
    if hours < 3 and minutes % 60:
        return f"{hours} h {minutes % 60} min"
    return f"{hours} h" if days < 2 else f"{days} days"


def ago(moment: datetime, now: datetime) -> str:
    return "just now" if now - moment < timedelta(minutes=1) else f"{span(now - moment)} ago"


def due(deadline: datetime, now: datetime) -> str:
    return f"{span(deadline - now)} {'left' if deadline > now else 'overdue'}"


def clock(moment: datetime | None, now: datetime, zone: tzinfo, exact: bool = True) -> str:
    """The time in the viewer's zone, with as much of the date as is needed to place it."""
    if moment is None:
        return "time unknown"
    if not exact:  # cut to its UTC day, which another zone would move
        return f"{moment.day} {moment:%b %Y}"
    local, today = moment.astimezone(zone), now.astimezone(zone).date()
    day = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((local.date() - today).days)
    year = "" if local.year == today.year else f" {local.year}"
    return f"{day or f'{local.day} {local:%b}{year}'} {local:%H:%M}"
