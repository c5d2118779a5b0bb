"""An admin's changes to the settings that the store keeps."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError, InvalidInputError
from core.store import Store
from core.stored_settings import StoredSettings

Group = TypeVar("Group", bound=StoredSettings)


def read_settings(store: Store, actor: Actor, group: type[Group]) -> Group:
    require(store, actor, Permission.MANAGE_SETTINGS)
    with store.read() as session:
        return group.load(session)


def change_settings(store: Store, actor: Actor, seen: Group, values: Mapping[str, Any]) -> Group:
    """Apply those `values` that differ from the settings as the admin saw them."""
    require(store, actor, Permission.MANAGE_SETTINGS)
    group = type(seen)
    wanted, before = (
        _validated(group, {**seen.model_dump(), **values}).model_dump(),
        seen.model_dump(),
    )
    changes = {name: wanted[name] for name in values if wanted[name] != before[name]}
    with store.write() as session:
        current = group.load(session).model_dump()
        if any(current[name] not in (before[name], changes[name]) for name in changes):
            raise ConflictError(
                "Another admin has just changed this. Discard your changes to see their version."
            )
        changed = _validated(group, current | changes)
        changed.check_change(changes)
        changed.save(session)
        for name, value in changes.items():
            # Wording and lists of names stay out of the trail, from which nothing can be erased.
            numbers = {"old": before[name], "new": value}
            numbers = {
                key: number for key, number in numbers.items() if isinstance(number, int | float)
            }
            record(session, actor, "settings.change", setting=f"{group.key}.{name}", **numbers)
        return changed


def _validated(group: type[Group], values: Mapping[str, Any]) -> Group:
    try:
        return group.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        place = [_name_of(group, step) for step in problem["loc"]]
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        cause = cause.replace("Input should", "This must")
        if (
            problem["type"] in ("too_short", "string_too_short")
            and problem["ctx"]["min_length"] == 1
        ):
            cause = "This cannot be empty"
        elif problem["type"] in ("int_from_float", "int_type"):
            cause = "This must be a whole number"
        raise InvalidInputError(f"{', '.join(place)}: {cause}." if place else f"{cause}.") from None


def _name_of(group: type[StoredSettings], step: int | str) -> str:
    if isinstance(step, int):
        return f"entry {step + 1}"
    field = group.model_fields.get(step)
    return field.title if field and field.title else step
