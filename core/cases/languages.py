"""Other languages than English: their names, their figures, and those that the team accepts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import Field, TypeAdapter

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import InvalidInputError
from core.store import Store
from core.stored_settings import StoredSettings
from db.tables.scoring import ENGLISH

FIGURES_FILE = files("classifiers.evaluation") / "languages.json"


class AcceptedLanguages(StoredSettings):
    """In any other, the model may raise a message to red or crisis, and leaves the rest unread."""

    key = "languages"

    accepted: tuple[str, ...] = Field(
        default=(), title="Languages in which the team accepts the model's labels"
    )
    # For each language, the number of the last change to it. The scorer rejudges by these.
    changed: dict[str, int] = Field(default_factory=dict)

    @property
    def last_change(self) -> int:
        return max(self.changed.values(), default=0)


@dataclass(frozen=True, slots=True)
class LanguageFigures:
    urgent: tuple[int, int] | None = None  # how many were found, and of how many
    calm: tuple[int, int] | None = None  # how many were raised, and of how many


@dataclass(frozen=True, slots=True)
class Language:
    code: str
    name: str
    accepted: bool
    written: LanguageFigures | None  # on cases that a model wrote
    rated: LanguageFigures | None  # on real posts that people rated

    @property
    def is_measured(self) -> bool:
        return bool(self.written or self.rated)


def language_name(code: str | None) -> str | None:
    """None for English, which goes without saying."""
    return None if code in (None, ENGLISH) else _names().get(code, "another language")


def list_languages(store: Store, actor: Actor) -> list[Language]:
    """All that can be accepted, by name."""
    require(store, actor, Permission.MANAGE_SETTINGS)
    with store.read() as session:
        accepted = AcceptedLanguages.load(session).accepted
    measured = TypeAdapter(dict[str, dict[str, LanguageFigures]]).validate_json(
        FIGURES_FILE.read_bytes()
    )
    return [
        Language(
            code, name, code in accepted, *map(measured.get(code, {}).get, ("written", "rated"))
        )
        for code, name in sorted(_names().items(), key=lambda pair: pair[1])
    ]


def change_languages(
    store: Store, actor: Actor, accept: Collection[str] = (), withdraw: Collection[str] = ()
) -> None:
    """The scorer then judges the stored messages in these languages again."""
    require(store, actor, Permission.MANAGE_SETTINGS)
    check_languages(accept)
    with store.write() as session:
        setting = AcceptedLanguages.load(session)
        old = setting.accepted
        new = tuple(sorted({*old, *accept} - set(withdraw)))
        if changed := dict.fromkeys(set(old) ^ set(new), setting.last_change + 1):
            AcceptedLanguages(accepted=new, changed=setting.changed | changed).save(session)
            record(
                session, actor, "settings.change", setting="languages.accepted", old=old, new=new
            )


def check_languages(codes: Collection[str]) -> None:
    if unknown := [code for code in codes if code not in _names()]:
        raise InvalidInputError(
            f"{unknown[0]!r} is not the ISO 639-1 code of a language other than English."
        )


@cache
def _names() -> Mapping[str, str]:
    from babel import Locale  # on first use, since most forums never need it

    names = Locale(ENGLISH).languages
    return {code: name for code, name in names.items() if len(code) == 2 and code != ENGLISH}
