"""The XML of two research collections: CLPsych's posts and eRisk's writers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from core.message import Message
from core.sources import values
from core.sources.formats.base import Format, ReadContext
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, DetectedFormat, ReadOutcome, ReadProblem, attempt
from core.sources.streams import DELIMITED_SUFFIXES, InputFile
from core.sources.tables.fields import REPLY_SUBJECT
from core.sources.text.html import html_to_text
from core.sources.text.prose import is_prose
from core.sources.times import TimeReader
from core.stored_text import clean

_COMPANIONS = re.compile(
    r"labels\.tsv|(author_|user-)rankings(_summary)?\.tsv|test_ids\.tsv|.*truth.*\.txt", re.I
)
POSITIVE, CONTROL = "erisk-positive", "erisk-control"

_DECLARATION = re.compile(r"<\?xml[^>]*\?>")
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
_STRAY_BRACKET = re.compile(r"<(?!/?(?:INDIVIDUAL|ID|WRITING|TITLE|DATE|INFO|TEXT)\s*/?>)")


class ResearchXml(Format):
    suffixes = (".xml",)

    def __init__(self) -> None:
        # So that a file of labels is read once for its thousands of posts.
        self._tables: dict[tuple[Path, str], dict[str, str]] = {}

    def is_companion(self, path: Path) -> bool:
        return bool(_COMPANIONS.fullmatch(path.name)) and any(path.parent.rglob("*.xml"))

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        if not re.match(r"<[?!a-zA-Z]", file.first_line) or file.has_suffix(DELIMITED_SUFFIXES):
            return None
        text = _DECLARATION.sub("", clean(file.whole()), count=1)
        if "<INDIVIDUAL" in text[:500]:
            # Many of these files are ill-formed. lxml's own recovery would drop words.
            if "<![CDATA[" not in text:
                text = _STRAY_BRACKET.sub("&lt;", _STRAY_AMPERSAND.sub("&amp;", text))
            return self._read_writer(_parse(text), file.path, context.options)
        if re.search(r"<message\b", text[:2_000]):
            return self._read_posts(_parse(text), file.path, context.options)
        raise BadFile("this is HTML or XML, but neither CLPsych's nor eRisk's")

    def _read_posts(self, root: Any, path: Path, options: ReadOptions) -> Iterator[ReadOutcome]:
        labels = self._beside(path, "labels.tsv", options, levels=2)
        times = TimeReader(options)

        def read(post: Any, line: int) -> Message:
            own_id = values.read_id(_text(post, "id"), "id") or _linked_id(post)
            parent_id = _linked_id(post.find("parent"))
            root_id = _linked_id(post.find("root"))
            thread_id = root_id or _linked_id(post.find("thread"))
            subject = _text(post, "subject")
            opens = parent_id is None and (
                own_id == root_id if root_id else not REPLY_SUBJECT.match(subject)
            )
            created_at = times.read(_text(post, "post_time"), "post_time")
            edited_at = times.read(_text(post, "last_edit_time"), "last_edit_time")
            deleted = values.read_flag(_text(post, "deleted"), "deleted")
            author = _text(post, "author/login") or _linked_id(post.find("author"))
            return Message(
                id=own_id,
                thread_id=thread_id,
                parent_id=parent_id,
                opens=opens,
                community=_linked_id(post.find("board")),
                author=values.read_author(author),
                created_at=created_at,
                edited_at=None if edited_at == created_at else edited_at,
                title="" if deleted or (not opens and REPLY_SUBJECT.match(subject)) else subject,
                body="" if deleted else html_to_text(_text(post, "body")),
                deleted=deleted,
                label=values.read_label(labels.get(own_id or "")),
                line=line,
            )

        notes = ("Labels from labels.tsv are imported as people's decisions.",) if labels else ()
        yield DetectedFormat("CLPsych XML", notes=notes)
        for post in root.iter("message"):
            yield attempt(read, post, post.sourceline)
        yield from _unread(root, "message", ("subject", "body"))

    def _read_writer(self, root: Any, path: Path, options: ReadOptions) -> Iterator[ReadOutcome]:
        author = values.read_name(_text(root, "ID"), "ID")
        truth = self._beside(path, "*[Tt]ruth*.txt", options, levels=3)
        cohort = {"1": POSITIVE, "0": CONTROL}.get(truth.get(author or "", "")) or _cohort_of(path)
        times = TimeReader(options, lambda: [date.text for date in root.iter("DATE")])

        def read(writing: Any, line: int) -> Message:
            title, body = _text(writing, "TITLE"), _text(writing, "TEXT")
            if values.GONE_TEXT.fullmatch(body):
                body = ""
            return Message(
                community=cohort,
                author=author,
                created_at=times.read(_text(writing, "DATE"), "DATE"),
                title=title,
                body=body,
                line=line,
            )

        note = f"Cohorts are the communities {POSITIVE} and {CONTROL}."
        yield DetectedFormat(
            "eRisk XML", notes=(note if cohort else "No truth file gives a cohort.",)
        )
        for writing in root.iter("WRITING"):
            yield attempt(read, writing, writing.sourceline)
        yield from _unread(root, "WRITING", ("TITLE", "TEXT"))

    def _beside(
        self, path: Path, pattern: str, options: ReadOptions, levels: int
    ) -> dict[str, str]:
        """The first two columns of the nearest files so named, in the folders above `path`."""
        for folder in path.absolute().parents[:levels]:
            if (folder, pattern) not in self._tables:
                rows = (
                    re.split(r"[\s,]+", line.strip())
                    for found in sorted(folder.glob(pattern))
                    for line in InputFile(found, options.encoding).lines()
                )
                self._tables[folder, pattern] = {row[0]: row[1] for row in rows if len(row) > 1}
            if table := self._tables[folder, pattern]:
                return table
        return {}


def _parse(text: str) -> Any:
    if "<!DOCTYPE" in text[:2_000] and "<!ENTITY" in text:
        raise BadFile("XML that declares entities is not read")
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:  # its message can quote the text
        raise BadFile(f"the XML is ill-formed or cut short at line {error.lineno}") from None


def _unread(root: Any, record: str, fields: tuple[str, ...]) -> Iterator[ReadProblem]:
    """Sentences that stand anywhere but in these fields of a record."""
    read = {each.find(name) for each in root.iter(record) for name in fields}
    inside = {each for field in read if field is not None for each in field.iterdescendants()}
    for element in *root.itersiblings(preceding=True), *root.iter(), *root.itersiblings():
        is_element = isinstance(element.tag, str)  # or else a comment
        texts = [*element.attrib.values()] if is_element else []
        if not (is_element and (element in read or element in inside)):
            texts.append(element.text)
        if element not in inside:
            texts.append(element.tail)
        if any(text and is_prose(text) for text in texts):
            yield ReadProblem(
                element.sourceline, "has sentences outside a title or a text, not read"
            )


def _text(element: Any, path: str) -> str:
    found = element.find(path)
    return "" if found is None else values.read_text("".join(found.itertext()), path)


def _linked_id(element: Any) -> str | None:
    href = "" if element is None else element.get("href", "")
    return values.read_id(href.rpartition("/")[2], "href")


def _cohort_of(path: Path) -> str | None:
    for folder in path.absolute().parents[:3]:
        if match := re.match("(positive|negative)_examples", folder.name):
            return POSITIVE if match[1] == "positive" else CONTROL
    return None
