"""Each table's columns. The files and their dictionary are both made from this."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy.orm import Session

from classifiers.labels import CONCERNS, HARMS
from core.accounts.access import Permission
from core.cases.concerns import CONCERNS as CASE_CONCERNS
from db.reporting import export
from db.reporting.export import ExportQuery
from db.threads.filters import Selection


class ColumnKind(Enum):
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


class ExportColumn(NamedTuple):
    name: str
    kind: ColumnKind
    meaning: str
    made_from: str = ""  # the query's columns, where that is not the one of its own name

    @property
    def read_from(self) -> list[str]:
        return (self.made_from or self.name).split()


class ExportTable(NamedTuple):
    title: str
    row: str  # what one row is
    filters: str  # what the label and the days are compared with
    query: Callable[[Session, Selection, bool], ExportQuery]
    columns: tuple[ExportColumn, ...]
    permission: Permission = Permission.EXPORT

    @property
    def has_words(self) -> bool:
        return any(column.kind is ColumnKind.WORDS for column in self.columns)


# fmt: off
# `source` comes first in every table, so that a reader that keeps the byte-order mark in the
# first heading still finds every other column.
_SOURCE = ExportColumn("source", ColumnKind.TEXT, "The forum.")
_KIND = ExportColumn("kind", ColumnKind.TEXT,
                     "The message's id space on the forum, such as Reddit's post and comment. "
                     "Identified ids are unique only together with this and the source.")
_MESSAGE = ExportColumn("message_id", ColumnKind.MESSAGE, "The message.", "source kind message_id")
_THREAD = ExportColumn("thread_id", ColumnKind.THREAD, "The thread.", "source thread_id")
_COMMUNITY = ExportColumn("community", ColumnKind.TEXT, "The community, where the forum names one.")
_AUTHOR = ExportColumn("author", ColumnKind.PERSON,
                       "Who wrote it. Empty where unknown.", "source author")
_VERSION = ExportColumn("model_version", ColumnKind.CODE, "The models that gave the scores.")
_ON_MESSAGE = (_SOURCE, _KIND, _MESSAGE, _THREAD, _COMMUNITY)
_STAFF = ExportColumn("staff", ColumnKind.STAFF,
                      "The account that gave it. Empty where there was none.")
_TASK = ExportColumn("task", ColumnKind.CODE, "triage or reply.")
_LABEL = ExportColumn("label", ColumnKind.CODE, "The person's label.")
_BY_MESSAGE = "each message's own label and day"

_MESSAGES = (
    _SOURCE, _KIND, _MESSAGE._replace(name="id"), _THREAD,
    ExportColumn("parent_id", ColumnKind.MESSAGE,
                 "The message that it answers, which may be missing from the store.",
                 "source parent_kind parent_id"),
    ExportColumn("position", ColumnKind.COUNT, "Its place in the thread, from 0."),
    _COMMUNITY, _AUTHOR,
    ExportColumn("created_at", ColumnKind.TIME,
                 "When it was written. Empty where the source gave no time."),
    ExportColumn("by_thread_author", ColumnKind.COUNT,
                 "1 where its writer opened the thread, else 0."),
    ExportColumn("triage", ColumnKind.CODE,
                 "A person's label where there is one, else the model's: crisis, red, amber, "
                 "green or unread."),
    ExportColumn("triage_model", ColumnKind.CODE,
                 "The model's label, as watch phrases or a second reader may have raised it."),
    ExportColumn("triage_human", ColumnKind.CODE, "A person's label."),
    ExportColumn("unread_reason", ColumnKind.CODE,
                 "Why the model could not read it: pending, language, no_words, failed, "
                 "deleted, erased, expired or empty."),
    ExportColumn("reasons", ColumnKind.REASONS,
                 "Codes for why it was flagged, separated by spaces."),
    *(ExportColumn(f"p_{label}", ColumnKind.NUMBER, f"The model's probability of {label}.")
      for label in ("green", "amber", "red", "crisis")),
    ExportColumn("reply", ColumnKind.CODE,
                 "A person's rating where there is one, else the model's: specific, generic, "
                 "unhelpful or harmful. Empty for the thread author's own messages."),
    ExportColumn("helpfulness", ColumnKind.NUMBER, "The model's P(specific) + P(generic)."),
    ExportColumn("p_harmful", ColumnKind.NUMBER, "The model's P(harmful)."),
    ExportColumn("tone", ColumnKind.NUMBER, "From -1 to 1. Empty unless it was read as English."),
    ExportColumn("tone_forecast", ColumnKind.NUMBER,
                 "The median forecast for the tone of the thread author's next message, given "
                 "the thread up to and including this one."),
    ExportColumn("tone_forecast_low", ColumnKind.NUMBER, "The low end of its 80% interval."),
    ExportColumn("tone_forecast_high", ColumnKind.NUMBER, "The high end."),
    _VERSION,
    ExportColumn("reply_model", ColumnKind.CODE, "The model's rating of a reply."),
    ExportColumn("reply_human", ColumnKind.CODE, "A person's."),
    ExportColumn("concerns", ColumnKind.REASONS,
                 "What a message that the model calls red or crisis is about, the likeliest "
                 f"first, separated by spaces: {', '.join(CONCERNS)}."),
    ExportColumn("harms", ColumnKind.REASONS,
                 f"How a reply that the model calls harmful is so, likewise: {', '.join(HARMS)}."),
    ExportColumn("marks", ColumnKind.REASONS,
                 "Likewise: imminent (a crisis that is under way, or meant for the next few "
                 "hours), minor (the writer says that they are under 18), detail (of a method, "
                 "a wound or a weight, which most forums would edit)."),
    ExportColumn("p_imminent", ColumnKind.NUMBER, "The model's probability of the mark imminent."),
    ExportColumn("language", ColumnKind.CODE,
                 "Its ISO 639-1 code, such as en. Where only a part is not English, that "
                 "part's. Empty where it has no words."),
    ExportColumn("reader_model", ColumnKind.TEXT,
                 "The second reader's model. This and the other columns about that reader are "
                 "empty where it gave no opinion."),
    ExportColumn("reader_triage", ColumnKind.CODE, "Its own label, also where that is calmer."),
    ExportColumn("reader_reply", ColumnKind.CODE, "Its own rating of a reply."),
    *(ExportColumn(f"reader_{codes}", ColumnKind.REASONS, f"The {codes} that it named.")
      for codes in ("concerns", "harms", "marks")),
    ExportColumn("triage_before_reader", ColumnKind.CODE, "triage_model without its opinion."),
    ExportColumn("reply_before_reader", ColumnKind.CODE, "reply_model without its opinion."),
    ExportColumn("reader_sentence", ColumnKind.WORDS,
                 "The sentence that decided its opinion. Always masked."),
    ExportColumn("reader_translation", ColumnKind.WORDS,
                 "Its translation of the masked message: a machine's, which may be wrong."),
    ExportColumn("url", ColumnKind.LINK, "Its address on the forum."),
    ExportColumn("title", ColumnKind.WORDS, "Its title."),
    ExportColumn("body", ColumnKind.WORDS, "Its text."),
)
_THREADS = (
    _SOURCE, _THREAD, _COMMUNITY, _AUTHOR._replace(meaning="Who opened it. Empty where unknown."),
    ExportColumn("started_at", ColumnKind.TIME,
                 "When its first message was written, or else arrived."),
    ExportColumn("last_at", ColumnKind.TIME, "The same of its last."),
    ExportColumn("messages", ColumnKind.COUNT, "How many messages it has, deleted ones included."),
    ExportColumn("people", ColumnKind.COUNT,
                 "How many people wrote them. A message with no author adds none."),
    ExportColumn("author_messages", ColumnKind.COUNT,
                 "How many are its author's, the opening post included."),
    ExportColumn("cases", ColumnKind.COUNT, "How many cases it has had."),
    ExportColumn("triage", ColumnKind.CODE,
                 "Its most urgent label; pending in place of green until all of it is scored, "
                 "and erased or expired if a message is."),
    ExportColumn("first_triage", ColumnKind.CODE, "The label of its first message."),
    ExportColumn("first_tone", ColumnKind.NUMBER, "The tone of its first message, from -1 to 1."),
    ExportColumn("tone_shift", ColumnKind.NUMBER,
                 "The tone of its author's last message less that of the first. Empty where "
                 "they never wrote again."),
    ExportColumn("helpfulness", ColumnKind.NUMBER,
                 "That of its most helpful reply. One that may be harmful counts as 0, and one "
                 "that a person has rated as 1 or 0."),
    ExportColumn("harmful_replies", ColumnKind.COUNT, "How many replies are rated harmful."),
    _VERSION._replace(meaning="The models that scored its first message."),
    ExportColumn("url", ColumnKind.LINK, "Its address on the forum."),
    ExportColumn("title", ColumnKind.WORDS, "The title of its first message."),
    ExportColumn("body", ColumnKind.WORDS, "The text of its first message."),
)
_CASES = (
    _SOURCE, ExportColumn("case_id", ColumnKind.CASE, "The case."),
    _THREAD, _KIND, _MESSAGE._replace(meaning="The message that leads it."), _COMMUNITY,
    ExportColumn("person", ColumnKind.PERSON, "Whom it is about.", "source person"),
    ExportColumn("first_level", ColumnKind.CODE, "Its level when it first opened."),
    ExportColumn("level", ColumnKind.CODE,
                 "Its level now, or when it closed: crisis, red, unread or amber."),
    ExportColumn("state", ColumnKind.CODE,
                 "open, closed, or answered: amber with a helpful reply."),
    ExportColumn("outcome", ColumnKind.TEXT, "How it was closed."),
    ExportColumn("opened_at", ColumnKind.TIME, "When it first opened."),
    ExportColumn("closed_at", ColumnKind.TIME, "When it last closed."),
    ExportColumn("openings", ColumnKind.COUNT, "How often it has been opened."),
    ExportColumn("minutes_allowed", ColumnKind.MINUTES,
                 "From reaching its level to its deadline.", "since deadline"),
    ExportColumn("minutes_to_claim", ColumnKind.MINUTES,
                 "From reaching its level to a moderator taking it up.", "since first_claimed_at"),
    ExportColumn("minutes_to_staff_reply", ColumnKind.NUMBER,
                 "To the first reply by staff on the forum."),
    ExportColumn("minutes_to_close", ColumnKind.MINUTES,
                 "From reaching its level to its close.", "since closed_at"),
    ExportColumn("answered", ColumnKind.COUNT, "1 where it had a helpful reply, else 0."),
    ExportColumn("escalated", ColumnKind.COUNT, "1 where it was escalated, else 0."),
    ExportColumn("rank", ColumnKind.COUNT,
                 "An open case's place in the queue, from 1. A member's cases share the place of "
                 "their row. After the queue come content to check, cases that await replies, "
                 "and snoozed ones. Empty where the state is not open."),
    ExportColumn("concerns", ColumnKind.REASONS,
                 f"What it is about, the gravest first: {', '.join(CASE_CONCERNS)}."),
    ExportColumn("imminent", ColumnKind.COUNT,
                 "1 for a crisis that is happening now or within hours, else 0."),
    ExportColumn("content_to_check", ColumnKind.COUNT,
                 "1 where it is, or last was, in Content to check, else 0. Its level is amber."),
)
_DECISIONS = (
    *_ON_MESSAGE, _TASK, _LABEL, _STAFF,
    ExportColumn("origin", ColumnKind.CODE,
                 "moderator, spot_check, imported, or case_level where it only set a case's "
                 "level."),
    ExportColumn("decided_at", ColumnKind.TIME, "When it was given."),
    ExportColumn("of_present_words", ColumnKind.COUNT,
                 "1 where it judges the message as that now reads."),
    ExportColumn("model_label", ColumnKind.CODE, "What the model said at the time."), _VERSION,
)
_DAILY = (
    _SOURCE, ExportColumn("day", ColumnKind.DAY, "The UTC day."), _COMMUNITY,
    ExportColumn("messages", ColumnKind.COUNT, "Messages written that day, deleted ones included."),
    ExportColumn("people", ColumnKind.COUNT,
                 "People who wrote them. A message with no author adds none. It cannot be added "
                 "up over rows."),
    ExportColumn("threads", ColumnKind.COUNT, "Those of the messages that opened a thread."),
    ExportColumn("cases", ColumnKind.COUNT, "Cases that first opened that day."),
    *(ExportColumn(label, ColumnKind.COUNT,
                   f"Messages whose label is now {label}, or was when they were deleted.")
      for label in export.LABELS),
    ExportColumn("no_label", ColumnKind.COUNT,
                 "The rest: empty, deleted before they were scored, or waiting to be."),
    ExportColumn("deleted", ColumnKind.COUNT, "Those of all the messages that are now deleted."),
    *(ExportColumn(f"first_{label}", ColumnKind.COUNT,
                   f"Messages that the model first called {label}, as in the monthly report.")
      for label in export.LABELS),
)
_TAGS = (
    *_ON_MESSAGE, ExportColumn("tag", ColumnKind.TEXT, "The tag."), _STAFF,
    ExportColumn("tagged_at", ColumnKind.TIME, "When it was added."),
)
_CODINGS = (
    *_ON_MESSAGE, ExportColumn("sample", ColumnKind.TEXT, "The sample's name."),
    _TASK, _LABEL, _STAFF,
    ExportColumn("coded_at", ColumnKind.TIME, "When it was given."),
    ExportColumn("model_label", ColumnKind.CODE, "What the model said when the sample was drawn."),
    _VERSION,
)

# fmt: on

TABLES = {
    "messages": ExportTable(
        "Messages", "a message, scored or not", _BY_MESSAGE, export.messages, _MESSAGES
    ),
    "threads": ExportTable(
        "Threads",
        "a thread",
        "each thread's most urgent label and first day",
        export.threads,
        _THREADS,
    ),
    "cases": ExportTable(
        "Cases",
        "a case: one person in one thread",
        "each case's level and the day that it first opened",
        export.cases,
        _CASES,
    ),
    "decisions": ExportTable(
        "Decisions",
        "a label that a person gave to a message",
        _BY_MESSAGE,
        export.decisions,
        _DECISIONS,
    ),
    "daily": ExportTable(
        "Daily counts",
        "a day in a community",
        "each message's own label and day, and each case's level and first day",
        export.daily,
        _DAILY,
    ),
    "tags": ExportTable(
        "Tags", "a tag on a message", _BY_MESSAGE, export.tags, _TAGS, Permission.CODE
    ),
    "codings": ExportTable(
        "Blind labels",
        "one coder's label for a message in a sample",
        _BY_MESSAGE,
        export.codings,
        _CODINGS,
        Permission.CODE,
    ),
}
