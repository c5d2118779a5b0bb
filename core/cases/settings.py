"""The forum's own rules for the queue, and its guidance for moderators."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from core.accounts.access import Actor, Permission, require
from core.cases.views import ProtocolText
from core.errors import InvalidInputError
from core.store import Store
from core.stored_settings import StoredSettings
from db.tables.cases import Level

Minutes = Annotated[int, Field(ge=1, le=30 * 24 * 60)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Paragraphs = Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)]

# Any other concern has the protocol of its own name, if there is one.
_SHARED_PROTOCOLS = {"hostile": "content", "editing": "content", "harmed": "harmful_reply"}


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
        title="Amber's wait for replies (minutes)",
        description="It enters the queue if no helpful reply has come by then.",
    )
    content_minutes: Minutes = Field(
        240,
        title="Content deadline (minutes)",
        description="For hostile replies, and posts that need editing.",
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
            raise ValueError("Amber's wait for replies must be shorter than its deadline.")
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
    suicide_protocol: Paragraphs = Field(
        "1. Ask directly about suicide: a plan, a time, and the means.\n"
        "2. Ask them to put the means out of reach, and who can be with them.\n"
        "3. If they have acted or are about to, call the emergency services.",
        title="Suicide protocol",
    )
    self_harm_protocol: Paragraphs = Field(
        "1. Ask whether they are hurt now, and need medical care.\n"
        "2. Ask whether they are also thinking of suicide.\n"
        "3. Do not demand that they stop. Ask what has helped them through an urge before.",
        title="Self-harm protocol",
    )
    eating_protocol: Paragraphs = Field(
        "1. Fainting, chest pain or days without food or drink need a doctor today.\n"
        "2. Say nothing about weight, calories or looks, and edit out any numbers.\n"
        "3. Point them to a doctor or an eating disorder service.",
        title="Eating disorder protocol",
    )
    substance_protocol: Paragraphs = Field(
        "1. Ask what they have taken and when, and whether anyone is with them.\n"
        "2. A possible overdose, a fit or severe withdrawal needs the emergency services.\n"
        "3. Give no advice on doses or on stopping. Point them to a doctor.",
        title="Drink and drugs protocol",
    )
    abuse_protocol: Paragraphs = Field(
        "1. Believe them, and say that it is not their fault. Do not promise secrecy.\n"
        "2. Ask whether it is safe to write: the abuser may read their messages.\n"
        "3. Do not ask for details, and never contact the person they name.\n"
        "4. Tell your safeguarding lead today, and at once if it is a child.",
        title="Abuse protocol",
    )
    psychosis_protocol: Paragraphs = Field(
        "1. Write calmly and briefly. Neither argue with their beliefs nor agree.\n"
        "2. Ask whether they feel safe, and whether anything tells them to do harm.\n"
        "3. Help them to reach their care team, or someone they trust, today.",
        title="Psychosis protocol",
    )
    violence_protocol: Paragraphs = Field(
        "1. Note who is threatened, and any time, place or weapon.\n"
        "2. Tell your safeguarding lead now. If someone is in danger, call the police.\n"
        "3. Reply calmly, and ask whether they are also thinking of harming themselves.",
        title="Violence protocol",
    )
    other_person_protocol: Paragraphs = Field(
        "1. Ask where the other person is, and whether anyone is with them.\n"
        "2. If the danger is now, urge them to call the emergency services or tell an adult.\n"
        "3. Ask how they are themselves. They should not carry this alone.",
        title="Protocol for someone else at risk",
    )
    child_safety_protocol: Paragraphs = Field(
        "1. Tell your safeguarding lead now, and record it under Escalate.\n"
        "2. Do not question or warn anyone who has approached a child, and keep the evidence.\n"
        "3. Tell the child that they have done nothing wrong. Do not promise secrecy.",
        title="Child safety protocol",
    )
    harmful_reply_protocol: Paragraphs = Field(
        "1. Hide the reply on the forum.\n"
        "2. Check on the person it answers, who may have read it.\n"
        "3. Its writer may be at risk too. Read their history before you warn or suspend them.",
        title="Harmful reply protocol",
    )
    content_protocol: Paragraphs = Field(
        "1. Edit or hide the words on the forum, and tell their writer why, kindly.\n"
        "2. After a hostile reply, check on the person it answers.\n"
        "3. If anyone seems to be at risk, label the message red or crisis.",
        title="Content protocol",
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

    @property
    def contacts(self) -> list[str]:
        """With the helplines' numbers, which are nobody's personal detail."""
        return [helpline.contact for helpline in self.helplines]

    def protocols(self, level: int, concerns: Sequence[str]) -> tuple[ProtocolText, ...]:
        """For a case's concerns and its level. What the team wrote leads our starting texts."""
        subjects = [_SHARED_PROTOCOLS.get(concern, concern) for concern in concerns]
        if level != Level.AMBER or set(subjects) != {"content"}:
            subjects.append(Level(level).label)
        names = dict.fromkeys(f"{subject}_protocol" for subject in subjects)
        fields = type(self).model_fields
        own_first = sorted(
            filter(fields.__contains__, names),
            key=lambda name: getattr(self, name) == fields[name].default,
        )
        return tuple(
            ProtocolText(fields[name].title or "", getattr(self, name)) for name in own_first
        )


PROTOCOLS = tuple(name for name in Guidance.model_fields if name.endswith("_protocol"))


def get_guidance(store: Store, actor: Actor) -> Guidance:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return Guidance.load(session)


def _is_among(name: str | None, names: list[str]) -> bool:
    return name is not None and name.casefold() in map(str.casefold, names)
