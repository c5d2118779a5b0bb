"""Account for the sentences in a row or a record that did not reach its message."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from core.message import Message
from core.sources.options import ReadOptions
from core.sources.tables import columns
from core.sources.text.prose import (
    holds_unread_prose,
    is_lone_word,
    is_outcry,
    is_prose,
    unread_cause,
)

# What exports in general say about a message.
METADATA = re.compile(r"(?i)flair|user.?agent|^(reactions|mentions|thumbnail|guild|channel)$")
# In Lightkeeper's own export, these are the models' words. Elsewhere they may be a member's.
_SCORE_COLUMNS, _MARK_OF_SCORES = ("concerns", "harms", "marks", "reasons"), "model_version"
_PREVIEWS = "embeds"  # of a message's links; or, where it has none, a message that a bot passed on
_TEXT_FIELDS = ("body", "title", "raw", "cooked")
# Fields whose value is passed over unless it is of the expected kind.
_LOOSE_FIELDS = ("url", "attachments", "clock", "archetype", "guest", "state", "thread_state")
# One word is usually a label or a name, so how its column's name ends decides.
_NAMES_TEXT = re.compile(
    "(text|body|msg|message|comment|content|notes?|story|words|said|says|wrote)$"
)
_NAMES_LABEL = re.compile(
    "(label|class|category|tags?|status|type|topic|name|slug|user|author|id|community|subreddit)$"
)
_CODES = re.compile(r"(?i)\s*(true|false|yes|no|[tfyn]|null|none|nan?|ok|success)\s*")
_NESTED = frozenset({dict, list})
_NOT_EXPORTED = "(File "  # how Telegram's note begins, in place of a picture


class UnreadProse:
    """For rows with these `names`. Those at the indexes `texts` are read, and `taken` are used."""

    def __init__(
        self,
        names: Sequence[Any],
        options: ReadOptions,
        metadata: re.Pattern[str] = METADATA,
        *,
        texts: Iterable[int] = (),
        taken: Iterable[int] = (),
    ) -> None:
        ignored = set(map(columns.simplify, options.ignored))
        ignored.update(_SCORE_COLUMNS if _MARK_OF_SCORES in names else ())
        self._names = [str(name or f"column {at + 1}") for at, name in enumerate(names)]
        self._metadata = re.compile("|".join([metadata.pattern, *_whole(options.ignored)]))
        self._texts = tuple(texts)
        looked_at = [
            at
            for at, name in enumerate(self._names)
            if not metadata.search(name)
            and columns.simplify(name) not in ignored
            and options.columns.get("body") != ""
        ]
        self._word_tests = [_word_test(name) for name in self._names]
        used = {*self._texts, *taken}
        self._spare = [at for at in looked_at if at not in used]
        self._used = [at for at in looked_at if at in used]

    @classmethod
    def in_table(cls, table: columns.TableColumns, metadata: re.Pattern[str]) -> Self:
        return cls(
            table.names,
            table.options,
            metadata,
            texts=[at for field, at in table.indexes.items() if field in _TEXT_FIELDS],
            taken=[at for field, at in table.indexes.items() if field not in _LOOSE_FIELDS],
        )

    def causes(self, cells: Sequence[Any], message: Message, spare_body: Any = None) -> list[str]:
        if message.deleted:
            return []
        tests = self._word_tests
        indexes = [at for at in self._spare if cells[at] and _may_hold_prose(cells[at], tests[at])]
        if not _NESTED.isdisjoint(map(type, cells)):  # of an object, only a part may be read
            indexes += [at for at in self._used if type(cells[at]) in _NESTED]
        if indexes and "://" in message.body:
            indexes = [at for at in indexes if self._names[at] != _PREVIEWS]
        if not indexes:
            return []
        read = [message.title, message.body]
        typed = (spare_body, *(cells[at] for at in self._texts))
        read += (text for text in typed if isinstance(text, str))
        return [
            unread_cause(self._names[at])
            for at in indexes
            if holds_unread_prose(
                cells[at], read, self._metadata, self._word_test_in(at, cells[at])
            )
        ]

    def _word_test_in(self, index: int, value: Any) -> Callable[[str], bool]:
        """A text that comes in pieces has labels among them, such as "type": "bold"."""
        test = self._word_tests[index]
        return is_outcry if test is _is_any_word and type(value) in _NESTED else test


def _word_test(name: str) -> Callable[[str], bool]:
    """Which texts of one word may be a member's message, in a column of this name."""
    simple = columns.simplify(name)
    if _NAMES_LABEL.search(simple):
        return lambda _: False
    return _is_any_word if _NAMES_TEXT.search(simple) else is_outcry


def _is_any_word(text: str) -> bool:
    return is_lone_word(text) and not _CODES.fullmatch(text)


def _may_hold_prose(value: Any, is_message_word: Callable[[str], bool]) -> bool:
    if type(value) is str:
        if value.isascii() and value.isalnum():  # most cells, and never a sentence
            return not value.isdecimal() and is_message_word(value)
        return is_message_word(value) or (is_prose(value) and not value.startswith(_NOT_EXPORTED))
    return type(value) in _NESTED


def _whole(names: Iterable[str]) -> list[str]:
    return [f"^{re.escape(name)}$" for name in names]
