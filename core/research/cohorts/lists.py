"""Lists of people, imported to serve as cohorts."""

from dataclasses import dataclass

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.pseudonyms import load_pseudonyms
from core.errors import ConflictError, InvalidInputError
from core.research.forum import load_members
from core.store import Store
from db import research

FEWEST_LISTED, _MOST_LISTED = 5, 20_000
_LONGEST_NAME = 60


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
    """One pseudonym a line or, for those who may see names, one name. Says what came of it."""
    require(store, actor, Permission.RESEARCH)
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()) or set(name) & set(";,="):
        raise InvalidInputError(
            f"Give the list a name of up to {_LONGEST_NAME} characters, without ; , or =."
        )
    entries = {line.strip().strip('"').strip() for line in text.splitlines()} - {""}
    if len(entries) > _MOST_LISTED:
        raise InvalidInputError(f"A list holds at most {_MOST_LISTED:,} people.")
    # Matching names for anyone else would tell them who is a member, and link names to results.
    by_name = actor.can(Permission.SEE_IDENTITIES)
    pseudonym = load_pseudonyms(store).person
    people, matched = [], set[str]()
    for person, (source, member) in load_members(store).items():
        if found := entries & {pseudonym(source, member), member if by_name else ""}:
            people.append(person)
            matched |= found
    kind = "name or pseudonym" if by_name else "pseudonym, such as member-0123456789ab,"
    if len(people) < FEWEST_LISTED:
        raise InvalidInputError(
            f"A list needs {FEWEST_LISTED} members, and {len(people)} of its {len(entries):,} "
            f"lines match one. Put one {kind} on each line, and nothing else."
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
