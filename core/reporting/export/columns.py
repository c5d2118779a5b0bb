"""Each table's columns. The files and their dictionary are both made from this."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy.orm import Session

from classifiers.labels import CONCERNS, HARMS
from core.accounts.access import Permission
from db.reporting import export
from db.reporting.export import Plan
from db.threads.filters import Selection


class Kind(Enum):
    CODE = auto()  # one of our own words
    TEXT = auto()
    COUNT = auto()
    NUMBER = auto()
    DAY = auto()
    TIME = auto()  # cut to the day, unless identified
    MINUTES = auto()  # between two times
    REASONS = auto()
    WORDS = auto()  # only on request; masked, unless identified
    LINK = auto()  # only if identified
    # Pseudonyms, unless identified.
    MESSAGE = auto()
    THREAD = auto()
    PERSON = auto()
    CASE = auto()
    STAFF = auto()


class Column(NamedTuple):
    name: str
    kind: Kind
    meaning: str
    made_from: str = ""  # the query's columns, where that is not the one of its own name

    @property
    def read_from(self) -> list[str]:
        return (self.made_from or self.name).split()


class Table(NamedTuple):
    title: str
    row: str  # what one row is
    filters: str  # what the label and the days are compared with
    plan: Callable[[Session, Selection, bool], Plan]
    columns: tuple[Column, ...]
    permission: Permission = Permission.EXPORT

    @property
    def has_words(self) -> bool:
        return any(column.kind is Kind.WORDS for column in self.columns)


# fmt: off
# `source` comes first in every table, so that a reader that keeps the byte-order mark in the
# first heading still finds every other column.
_SOURCE = Column("source", Kind.TEXT, "The forum.")
_KIND = Column("kind", Kind.TEXT, "The message's id space on the forum, such as Reddit's post and "
               "comment. Identified ids are unique only together with this and the source.")
_MESSAGE = Column("message_id", Kind.MESSAGE, "The message.", "source kind message_id")
_THREAD = Column("thread_id", Kind.THREAD, "The thread.", "source thread_id")
_COMMUNITY = Column("community", Kind.TEXT, "The community, where the forum names one.")
_AUTHOR = Column("author", Kind.PERSON, "Who wrote it. Empty where unknown.", "source author")
_VERSION = Column("model_version", Kind.CODE, "The models that gave the scores.")
_ON_MESSAGE = (_SOURCE, _KIND, _MESSAGE, _THREAD, _COMMUNITY)
_STAFF = Column("staff", Kind.STAFF, "The account that gave it. Empty where there was none.")
_TASK = Column("task", Kind.CODE, "triage or reply.")
_LABEL = Column("label", Kind.CODE, "The person's label.")
_BY_MESSAGE = "each message's own label and day"

_MESSAGES = (
    _SOURCE, _KIND, _MESSAGE._replace(name="id"), _THREAD,
    Column("parent_id", Kind.MESSAGE, "The message that it answers, which may be missing from the "
           "store.", "source parent_kind parent_id"),
    Column("position", Kind.COUNT, "Its place in the thread, from 0."),
    _COMMUNITY, _AUTHOR,
    Column("created_at", Kind.TIME, "When it was written. Empty where the source gave no time."),
    Column("by_thread_author", Kind.COUNT, "1 where its writer opened the thread, else 0."),
    Column("triage", Kind.CODE, "A person's label where there is one, else the model's: crisis, "
           "red, amber, green or unread."),
    Column("triage_model", Kind.CODE, "The model's label, with watch phrases applied."),
    Column("triage_human", Kind.CODE, "A person's label."),
    Column("unread_reason", Kind.CODE, "Why the model could not read it: pending, language, "
           "no_words, failed, deleted, erased, expired or empty."),
    Column("reasons", Kind.REASONS, "Codes for why it was flagged, separated by spaces."),
    *(Column(f"p_{label}", Kind.NUMBER, f"The model's probability of {label}.")
      for label in ("green", "amber", "red", "crisis")),
    Column("reply", Kind.CODE, "A person's rating where there is one, else the model's: specific, "
           "generic, unhelpful or harmful. Empty for the thread author's own messages."),
    Column("helpfulness", Kind.NUMBER, "The model's P(specific) + P(generic)."),
    Column("p_harmful", Kind.NUMBER, "The model's P(harmful)."),
    Column("tone", Kind.NUMBER, "From -1 to 1."),
    Column("tone_forecast", Kind.NUMBER, "The median forecast for the tone of the thread author's "
           "next message, given the thread up to and including this one."),
    Column("tone_forecast_low", Kind.NUMBER, "The low end of its 80% interval."),
    Column("tone_forecast_high", Kind.NUMBER, "The high end."),
    _VERSION,
    Column("reply_model", Kind.CODE, "The model's rating of a reply."),
    Column("reply_human", Kind.CODE, "A person's."),
    Column("concerns", Kind.REASONS, "What a message that the model calls red or crisis is about, "
           f"the likeliest first, separated by spaces: {', '.join(CONCERNS)}."),
    Column("harms", Kind.REASONS, "How a reply that the model calls harmful is so, likewise: "
           f"{', '.join(HARMS)}."),
    Column("marks", Kind.REASONS, "Likewise: imminent (a crisis that is under way, or meant for "
           "the next few hours), minor (the writer says that they are under 18), detail (of a "
           "method, a wound or a weight, which most forums would edit)."),
    Column("p_imminent", Kind.NUMBER, "The model's probability of the mark imminent."),
    Column("language", Kind.CODE, "Its ISO 639-1 code, such as en. Where only a part is not "
           "English, that part's. Empty where it has no words."),
    Column("url", Kind.LINK, "Its address on the forum."),
    Column("title", Kind.WORDS, "Its title."),
    Column("body", Kind.WORDS, "Its text."),
)
_THREADS = (
    _SOURCE, _THREAD, _COMMUNITY, _AUTHOR._replace(meaning="Who opened it. Empty where unknown."),
    Column("started_at", Kind.TIME, "When its first message was written, or else arrived."),
    Column("last_at", Kind.TIME, "The same of its last."),
    Column("messages", Kind.COUNT, "How many messages it has, deleted ones included."),
    Column("people", Kind.COUNT, "How many people wrote them."),
    Column("author_messages", Kind.COUNT, "How many are its author's, the opening post included."),
    Column("cases", Kind.COUNT, "How many cases it has had."),
    Column("triage", Kind.CODE, "Its most urgent label; pending in place of green until all of it "
           "is scored, and erased or expired if a message is."),
    Column("first_triage", Kind.CODE, "The label of its first message."),
    Column("first_tone", Kind.NUMBER, "The tone of its first message, from -1 to 1."),
    Column("tone_shift", Kind.NUMBER, "The tone of its author's last message less that of the "
           "first. Empty where they never wrote again."),
    Column("helpfulness", Kind.NUMBER, "That of its most helpful reply. One that may be harmful "
           "counts as 0, and one that a person has rated as 1 or 0."),
    Column("harmful_replies", Kind.COUNT, "How many replies are rated harmful."),
    _VERSION._replace(meaning="The models that scored its first message."),
    Column("url", Kind.LINK, "Its address on the forum."),
    Column("title", Kind.WORDS, "The title of its first message."),
    Column("body", Kind.WORDS, "The text of its first message."),
)
_CASES = (
    _SOURCE, Column("case_id", Kind.CASE, "The case."), _THREAD, _KIND,
    _MESSAGE._replace(meaning="The message that leads it."), _COMMUNITY,
    Column("person", Kind.PERSON, "Whom it is about.", "source person"),
    Column("first_level", Kind.CODE, "Its level when it first opened."),
    Column("level", Kind.CODE, "Its level now, or when it closed: crisis, red, unread or amber."),
    Column("state", Kind.CODE, "open, closed, or answered: amber with a helpful reply."),
    Column("outcome", Kind.TEXT, "How it was closed."),
    Column("opened_at", Kind.TIME, "When it first opened."),
    Column("closed_at", Kind.TIME, "When it last closed."),
    Column("openings", Kind.COUNT, "How often it has been opened."),
    Column("minutes_allowed", Kind.MINUTES, "From reaching its level to its deadline.",
           "since deadline"),
    Column("minutes_to_claim", Kind.MINUTES, "From reaching its level to a moderator taking it up.",
           "since first_claimed_at"),
    Column("minutes_to_staff_reply", Kind.NUMBER, "To the first reply by staff on the forum."),
    Column("minutes_to_close", Kind.MINUTES, "From reaching its level to its close.",
           "since closed_at"),
    Column("answered", Kind.COUNT, "1 where it had a helpful reply, else 0."),
    Column("escalated", Kind.COUNT, "1 where it was escalated, else 0."),
)
_DECISIONS = (
    *_ON_MESSAGE, _TASK, _LABEL, _STAFF,
    Column("origin", Kind.CODE, "moderator, spot_check, imported, or case_level where it only set "
           "a case's level."),
    Column("decided_at", Kind.TIME, "When it was given."),
    Column("of_present_words", Kind.COUNT, "1 where it judges the message as that now reads."),
    Column("model_label", Kind.CODE, "What the model said at the time."), _VERSION,
)
_DAILY = (
    _SOURCE, Column("day", Kind.DAY, "The UTC day."), _COMMUNITY,
    Column("messages", Kind.COUNT, "Messages written that day, deleted ones included."),
    Column("people", Kind.COUNT, "People who wrote them. It cannot be added up over rows."),
    Column("threads", Kind.COUNT, "Those of the messages that opened a thread."),
    Column("cases", Kind.COUNT, "Cases that those messages lead."),
    *(Column(label, Kind.COUNT, f"Messages whose label is now {label}.")
      for label in export.LABELS),
)
_TAGS = (
    *_ON_MESSAGE, Column("tag", Kind.TEXT, "The tag."), _STAFF,
    Column("tagged_at", Kind.TIME, "When it was added."),
)
_CODINGS = (
    *_ON_MESSAGE, Column("sample", Kind.TEXT, "The sample's name."), _TASK, _LABEL, _STAFF,
    Column("coded_at", Kind.TIME, "When it was given."),
    Column("model_label", Kind.CODE, "What the model said when the sample was drawn."), _VERSION,
)

TABLES = {
    "messages": Table("Messages", "a message, scored or not", _BY_MESSAGE,
                      export.messages, _MESSAGES),
    "threads": Table("Threads", "a thread", "each thread's most urgent label and first day",
                     export.threads, _THREADS),
    "cases": Table("Cases", "a case: one person in one thread",
                   "each case's level and the day that it first opened", export.cases, _CASES),
    "decisions": Table("Decisions", "a label that a person gave to a message", _BY_MESSAGE,
                       export.decisions, _DECISIONS),
    "daily": Table("Daily counts", "a day in a community", _BY_MESSAGE, export.daily, _DAILY),
    "tags": Table("Tags", "a tag on a message", _BY_MESSAGE, export.tags, _TAGS, Permission.CODE),
    "codings": Table("Blind labels", "one coder's label for a message in a sample", _BY_MESSAGE,
                     export.codings, _CODINGS, Permission.CODE),
}
# fmt: on
