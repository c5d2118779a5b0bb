"""What erasing one member would remove, change and leave. Making a plan changes nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy.orm import Session

from classifiers.records import Text
from classifiers.text.sentences import stored_spans
from core.accounts.masking import Masker, hide_name
from core.cases.holds import Hold, member_holds
from core.cases.transaction import is_open_and_urgent
from core.ingest.forgetting.links import without_traces
from core.ingest.forgetting.mentions import (
    Mentions,
    Triple,
    reads_as_name,
    spans_of,
    triples,
    without,
)
from core.phrasing import counted
from db.ingest import erasure, passages
from db.ingest.lookup import former_names
from db.ingest.passages import HANDOVER, NOTE, SAVED_FILTER, Passage
from db.tables.forum import PersonRow, SourceRow


@dataclass(frozen=True, slots=True, repr=False)
class Redaction:
    """A change to something that the team wrote."""

    passage: Passage
    after: str  # empty where all of it goes
    passes_to: int | None = None  # the member whom what is left of a note is about

    @property
    def place(self) -> str:
        kind, case_id = self.passage.kind, self.passage.case_id
        if case_id:
            return f"{kind} on case #{case_id}"
        return f"{kind} on a member" if kind == NOTE else kind


@dataclass(frozen=True, slots=True, repr=False)
class ErasurePlan:
    person_id: int
    source: str
    names: Sequence[str]  # the present one first
    messages: int
    cases: int
    urgent_cases: Sequence[int]
    holds: Sequence[Hold]  # on their cases, and on others' that are about their words
    own: Sequence[Redaction]  # what was written of them alone
    changes: Sequence[Redaction]
    doubts: Sequence[Redaction]  # made only if asked for: they may be about someone else
    fixed: Sequence[Passage]  # they hold the name, and cannot be changed
    naming: Sequence[int]  # other people's messages that name them
    links: Mapping[int, str]  # other people's, as they will be

    @property
    def warning(self) -> str | None:
        warnings = [urgent_warning(self.urgent_cases)] if self.urgent_cases else []
        warnings += [hold_warning(self.holds)] if self.holds else []
        return " ".join(warnings) or None

    @property
    def goes(self) -> list[str]:
        lines = {
            f"Their name, and the words and scores of {counted(self.messages, 'message')}": True,
            "The notes on them, and what was written in their escalations": self.own,
            f"Their name or words in {counted(len(self.changes), 'place')} where the team wrote "
            "of others too": self.changes,
            f"Their name or title in {counted(len(self.links), 'link')} to other people's "
            "posts": self.links,
            "Their place in lists of people, and the words and examples in kept analyses": True,
        }
        return [line for line, applies in lines.items() if applies]

    @property
    def stays(self) -> list[str]:
        kinds = ", ".join(sorted({passage.kind.lower() for passage in self.fixed}))
        lines = {
            "The id, time and place of each message, marked as erased": True,
            f"{counted(self.cases, 'case')}, closed, with levels, times and outcomes": self.cases,
            "Other people's messages, even those that quote them": True,
            f"Their name in {counted(len(self.naming), 'message')} by others, masked for "
            "researchers": self.naming,
            f"{counted(len(self.doubts), 'passage')} that may be about them or about someone "
            "else": self.doubts,
            f"Their name in what erasure cannot change: {kinds}": self.fixed,
            "The audit trail and past reports, which hold no words or names": True,
            "Backups and exported files. A restore erases this person again": True,
        }
        return [line for line, applies in lines.items() if applies]


def urgent_warning(case_ids: Sequence[int]) -> str:
    numbers = ", ".join(f"#{id_}" for id_ in case_ids)
    return (
        f"This person has an open red or crisis case ({numbers}). Erasing closes it, and "
        "removes the words and notes that its moderators are working from."
    )


def hold_warning(holds: Sequence[Hold]) -> str:
    def said(hold: Hold) -> str:
        end = f"until {hold.until.day} {hold.until:%B %Y}" if hold.until else "still open"
        return f"#{hold.case_id}: {hold.why}, {end}"

    return (
        f"Their words are on hold for a review ({'; '.join(map(said, holds))}). Erasing "
        "overrides the hold, and takes them out of the incident record."
    )


def make_plan(session: Session, person_id: int, *, doubtful_too: bool = False) -> ErasurePlan:
    person = session.get_one(PersonRow, person_id)
    names = [*filter(None, [person.name]), *former_names(session, person_id)]
    cases, rewritable = erasure.cases_of(session, person_id), list(passages.rewritable(session))
    alike = [
        row
        for row in passages.alike_in_name(session, person_id, names)
        if spans_of(names, row.name)
    ]
    folded = {name.casefold() for name in names}
    wanted = {triple for passage in rewritable for triple in triples(passage.text)}
    mentions = Mentions(
        person_id,
        names,
        longer_names=[row.name for row in alike if row.name.casefold() not in folded],
        others=passages.known_to_moderators(session, person_id),
        case_ids={case.id for case in cases},
        written_by=cache(
            lambda id_: wanted.intersection(_written_by(session, id_)) if wanted else set()
        ),
    )
    namesakes = {row.source_id for row in alike if row.name.casefold() in folded}
    in_team = any(spans_of(names, name) for name in passages.team_names(session))

    def change(passage: Passage, *, doubtful: bool) -> Redaction | None:
        is_shared = passage.source_id in namesakes if passage.about else bool(namesakes)
        return _change(mentions, passage, has_namesake=is_shared or in_team, doubtful=doubtful)

    own: list[Redaction] = []
    changes: list[Redaction] = []
    doubts: list[Redaction] = []
    for passage in rewritable:
        whole = change(passage, doubtful=True)
        if whole and passage.about == person_id and not whole.after:
            own.append(whole)
        elif whole:
            sure = whole if doubtful_too else change(passage, doubtful=False)
            changes += [sure] if sure else []
            doubts += [whole] if sure != whole else []
    return ErasurePlan(
        person_id=person_id,
        source=session.get_one(SourceRow, person.source_id).name,
        names=names,
        messages=erasure.count_messages(session, person_id),
        cases=len(cases),
        urgent_cases=[case.id for case in cases if is_open_and_urgent(case)],
        holds=member_holds(session, person_id).holds,
        own=own,
        changes=changes,
        doubts=doubts,
        fixed=[each for each in passages.fixed(session) if _names(mentions, each.text)],
        naming=[
            id_ for id_, text in passages.may_name(session, person, names) if _names(mentions, text)
        ],
        links=dict(_links(session, person, names)),
    )


def _change(
    mentions: Mentions, passage: Passage, *, has_namesake: bool, doubtful: bool
) -> Redaction | None:
    is_theirs = passage.about == mentions.person_id
    text = mentions.of_others(passage.text) if is_theirs else passage.text
    found = mentions.find(text, passage.about, has_namesake=has_namesake and not is_theirs)
    spans = found.sure + found.doubtful if doubtful or is_theirs else found.sure
    if is_theirs:
        others = mentions.others_named(text, surely=True)
        if others:
            return Redaction(passage, without(text, spans), others[0][1])
        return Redaction(passage, "")
    if passage.kind == HANDOVER:
        spans = [*spans, *mentions.their_sentences(text, found.sure)]
    if not spans:
        return None
    return Redaction(passage, "" if passage.kind == SAVED_FILTER else without(text, spans))


def _names(mentions: Mentions, text: str) -> bool:
    return any(reads_as_name(text, span) for span in mentions.naming(text))


def _written_by(session: Session, person_id: int) -> Iterator[Triple]:
    for row in passages.words_of(session, person_id):
        text = Text(row.title, row.body, stored_spans(row.quotations))
        own = (sentence.text for sentence in text.own_sentences())
        yield from triples(" ".join(own) if text.quotations else str(text))


def _links(session: Session, person: PersonRow, names: Sequence[str]) -> Iterator[tuple[int, str]]:
    @cache
    def traces(title: str) -> Masker:
        slug = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", title)))
        return Masker(map(hide_name, filter(None, [*names, slug])))

    for row in passages.links_near(session, person, names):
        masker = traces(row.title or "")
        url = without_traces(row.url, masker, in_their_thread=row.opened, community=row.community)
        if url != row.url:
            yield row.id, url
