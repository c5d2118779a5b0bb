"""The forum's own rules for the queue, and its guidance for moderators."""

from collections.abc import Collection
from datetime import timedelta
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from core.accounts.access import Actor, Permission, require
from core.errors import InvalidInputError
from core.store import Store
from core.stored_settings import StoredSettings
from db.tables.cases import Level

Minutes = Annotated[int, Field(ge=1, le=30 * 24 * 60)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Paragraphs = Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)]


class QueueSettings(StoredSettings):
    """New deadlines apply to a case from the next time that something happens in it."""

    key = "queue"

    crisis_minutes: Minutes = Field(15, title="Crisis deadline (minutes)")
    red_minutes: Minutes = Field(60, title="Red deadline (minutes)")
    unread_minutes: Minutes = Field(120, title="Unread deadline (minutes)")
    amber_minutes: Minutes = Field(720, title="Amber deadline (minutes)")
    amber_wait_minutes: int = Field(
        240,
        ge=0,
        title="Amber's time on the watch list (minutes)",
        description="It enters the queue if no helpful reply has come by then.",
    )
    claim_minutes: Minutes = Field(30, title="A claim lasts (minutes)")
    spot_check_percent: float = Field(
        2.0, ge=0, le=100, title="Green messages sampled for spot checks (%)"
    )
    outcomes: list[Line] = Field(
        [
            "Replied on the forum",
            "Contacted privately",
            "Supported by members",
            "Referred to a service",
            "Emergency services told",
            "Post removed or member warned",
            "No action needed",
        ],
        min_length=1,
        title="Outcomes",
        description="What a case can be resolved with.",
    )
    staff_roles: list[Line] = Field(
        ["moderator", "admin", "staff"],
        title="Staff roles",
        description="Values of author_role that mark a reply as staff's.",
    )
    staff_names: list[Line] = Field(
        [], title="Staff names", description="Forum names whose replies are staff's."
    )
    bot_names: list[Line] = Field(
        ["AutoModerator", "discobot", "system"],
        title="Bots",
        description="Forum names whose replies never count as an answer.",
    )

    @model_validator(mode="after")
    def _amber_is_queued_in_time(self) -> Self:
        if self.amber_wait_minutes >= self.amber_minutes:
            raise ValueError("Amber's time on the watch list must be shorter than its deadline.")
        return self

    def check_change(self, names: Collection[str]) -> None:
        # Unread may be quicker than red: a team may want to read at once what no model could.
        for graver, milder in (("crisis", "red"), ("red", "amber"), ("unread", "amber")):
            first, second = f"{graver}_minutes", f"{milder}_minutes"
            if {first, second} & set(names) and getattr(self, first) > getattr(self, second):
                raise InvalidInputError(
                    f"The {graver} deadline cannot be longer than the {milder} deadline."
                )

    def allowance(self, level: int) -> timedelta:
        """The time from a case's reaching this level to its deadline."""
        return timedelta(minutes=getattr(self, f"{Level(level).label}_minutes"))

    def is_staff(self, name: str | None, role: str | None) -> bool:
        return _is_among(role, self.staff_roles) or _is_among(name, self.staff_names)

    def is_bot(self, name: str | None) -> bool:
        return _is_among(name, self.bot_names)


class SavedReply(BaseModel):
    model_config = ConfigDict(frozen=True)

    title: Line
    text: Annotated[Paragraphs, Field(min_length=1)]


class Helpline(BaseModel):
    model_config = ConfigDict(frozen=True)

    region: Line
    name: Line
    contact: Line


class Guidance(StoredSettings):
    """The defaults are a starting point, which a forum replaces with its own protocol."""

    key = "guidance"

    crisis_protocol: Paragraphs = Field(
        "1. Claim the case and reply now. Ask directly whether they are safe.\n"
        "2. Give the emergency number or a crisis line for where they are.\n"
        "3. Tell your safeguarding lead, and record it under Escalate.\n"
        "4. Set a follow-up before you resolve the case.",
        title="Crisis protocol",
    )
    red_protocol: Paragraphs = Field(
        "1. Reply to what they wrote, and ask how they are right now.\n"
        "2. Offer a helpline. Escalate at any sign of a plan.\n"
        "3. For a harmful reply, act on it on the forum and check on the person it answers.",
        title="Red protocol",
    )
    unread_protocol: Paragraphs = Field(
        "The models could not read this. Open it on the forum, read it yourself and label it.",
        title="Unread protocol",
    )
    amber_protocol: Paragraphs = Field(
        "If no member has given a helpful reply, write one. If one has, resolve the case.",
        title="Amber protocol",
    )
    saved_replies: list[SavedReply] = Field(
        [
            SavedReply(
                title="Ask about safety",
                text="Thank you for telling us. I'm one of the moderators, and what you wrote "
                "worries me. Are you safe right now? If you are in danger, please call your "
                "emergency number or a crisis line straight away.",
            ),
            SavedReply(
                title="Worried about someone else",
                text="It's good that you are taking this seriously. If they could be in danger "
                "right now, please call the emergency services, even if they asked you not to. "
                "Is anyone with them? And how are you holding up?",
            ),
            SavedReply(
                title="No reply yet",
                text="I'm sorry that you have had to wait for a reply. It sounds as though you "
                "are carrying a lot. What has been the hardest part?",
            ),
            SavedReply(
                title="Checking in",
                text="I wanted to come back and see how you are doing. How have things been "
                "since you last wrote?",
            ),
        ],
        title="Saved replies",
    )
    # As given, in this order, by health.wyo.gov, mentalhealthcommission.ca, samaritans.org,
    # suicidepreventionaust.org and findahelpline.com.
    helplines: list[Helpline] = Field(
        [
            Helpline(region="US", name="988 Suicide & Crisis Lifeline", contact="Call or text 988"),
            Helpline(region="Canada", name="Suicide Crisis Helpline", contact="Call or text 988"),
            Helpline(region="UK and Ireland", name="Samaritans", contact="Call 116 123"),
            Helpline(region="Australia", name="Lifeline", contact="Call 13 11 14"),
            Helpline(region="Elsewhere", name="Find a Helpline", contact="findahelpline.com"),
        ],
        title="Helplines",
    )

    def check_change(self, names: Collection[str]) -> None:
        for name in names:
            if name != "saved_replies" and not getattr(self, name):
                title = type(self).model_fields[name].title
                raise InvalidInputError(f"{title}: This cannot be empty.")

    def protocol(self, level: int) -> str:
        return {
            Level.CRISIS: self.crisis_protocol,
            Level.RED: self.red_protocol,
            Level.UNREAD: self.unread_protocol,
            Level.AMBER: self.amber_protocol,
        }[Level(level)]


def get_guidance(store: Store, actor: Actor) -> Guidance:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return Guidance.load(session)


def _is_among(name: str | None, names: list[str]) -> bool:
    return name is not None and name.casefold() in map(str.casefold, names)
