"""Lists of people, imported to serve as cohorts."""

import re
from dataclasses import dataclass

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.pseudonyms import PERSON, every_set_of_pseudonyms
from core.errors import ConflictError, InvalidInputError
from core.research.forum import load_members
from core.store import Store
from db import research

FEWEST_LISTED, _MOST_LISTED = 5, 20_000
_LONGEST_NAME = 60
_PSEUDONYM = re.compile(rf"\b{PERSON.prefix}[0-9a-f]{{{PERSON.digits}}}\b")


@dataclass(frozen=True, slots=True)
class PeopleList:
    id: int
    name: str
    people: int


def list_people_lists(store: Store, actor: Actor) -> list[PeopleList]:
    require(store, actor, Permission.RESEARCH)
    with store.read() as session:
        return [PeopleList(*row) for row in research.all_lists(session)]


def import_list(store: Store, actor: Actor, name: str, text: str) -> str:
    """Pseudonyms from the pages or from any export; for those who may see names, also one a line.

    Says what came of it.
    """
    require(store, actor, Permission.RESEARCH)
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()) or set(name) & set(";,="):
        raise InvalidInputError(
            f"Give the list a name of up to {_LONGEST_NAME} characters, without ; , or =."
        )
    entries = {entry for line in text.splitlines() for entry in _entries_on(line)} - {""}
    if len(entries) > _MOST_LISTED:
        raise InvalidInputError(f"A list holds at most {_MOST_LISTED:,} people.")
    # Matching names for anyone else would tell them who is a member, and link names to results.
    by_name = actor.can(Permission.SEE_IDENTITIES)
    keys = every_set_of_pseudonyms(store)
    people, matched = [], set[str]()
    for person, (source, member) in load_members(store).items():
        pseudonyms = (key.person(source, member) for key in keys)
        if found := entries & {*pseudonyms, member if by_name else ""}:
            people.append(person)
            matched |= found
    kind = "name or pseudonym" if by_name else "pseudonym, such as member-0123456789ab,"
    if len(people) < FEWEST_LISTED:
        raise InvalidInputError(
            f"A list needs {FEWEST_LISTED} members, and {len(people)} of its {len(entries):,} "
            f"lines match one. Put one {kind} on each line. Pseudonyms must come from this "
            "installation's pages or exports."
        )
    with store.write() as session:
        if research.find_list(session, name) is not None:
            raise ConflictError("There is a list of that name. Delete it, or choose another name.")
        list_id = research.add_list(session, name, people)
        record(session, actor, "research.import_list", list=list_id, people=len(people))
    unmatched = len(entries - matched)
    return f"Saved a list of {len(people):,} people." + (
        f" Lines that match no member: {unmatched:,}." if unmatched else ""
    )


def delete_list(store: Store, actor: Actor, list_id: int) -> None:
    require(store, actor, Permission.RESEARCH)
    with store.write() as session:
        research.drop_list(session, list_id)
        record(session, actor, "research.delete_list", list=list_id)


def _entries_on(line: str) -> list[str]:
    """Pseudonyms may come as a spreadsheet's rows, or as R and Python print them."""
    return _PSEUDONYM.findall(line) or [line.strip().strip('"').strip()]
