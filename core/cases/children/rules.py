"""When a message is a matter of child safety. The rules come first, then what applies them.

Each is applied when a message is scored, and again when an age or a setting changes.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta

from classifiers.text.ages import Age
from classifiers.text.invitations import Invitation
from core.cases.alerts.outbox import RESCORE, import_batch
from core.cases.children.ages import CORRECTED, ChildSafetySettings, KnownAge, ages_of
from core.cases.flags import FlagRequest, flag_message
from core.cases.reasons import CHILD_SAFETY, Cause
from core.cases.rules import gravest_level, is_long_past, is_news, level_of_harmful_reply
from core.cases.settings import QueueSettings
from core.cases.transaction import CaseTransaction
from core.levels import is_urgent
from db.cases import children, facts
from db.cases.children import CuedMessage, StoredInvitation
from db.cases.facts import MessageFacts
from db.ingest.lookup import person_ids
from db.tables.cases import FlagRow, Level

# News of an age or a community opens cases for the messages that arrived within this time.
REACH = timedelta(days=30)
# Staff offer private messages and ask where someone in danger is. The model cannot tell that apart.
_ORDINARY_FOR_STAFF = {Invitation.MESSAGES, Invitation.WHEREABOUTS, Invitation.PREDATORY}
_MENTION = re.compile(r"(?:(?<!\w)@|\bu/)([\w.-]*\w)")
_MOST_MENTIONS = 20
_NOT_ON_SHOW = -1  # in place of a revision


def is_child(age: KnownAge | None, message: CuedMessage, settings: ChildSafetySettings) -> bool:
    """In a place for under-18s everyone is, unless a moderator has given their age."""
    if age and (age.is_child_at(message.written_at) or age.basis == CORRECTED):
        return age.is_child_at(message.written_at)
    return settings.is_for_children(message.forum, message.community)


def is_ordinary_for_staff(kinds: Collection[str]) -> bool:
    return _ORDINARY_FOR_STAFF.issuperset(kinds)


def asks_to_keep_own_secret(message: CuedMessage, kinds: Collection[str]) -> bool:
    """As a child does who says, in their own thread, "please don't tell anyone"."""
    return message.person_id == message.thread_author_id and set(kinds) == {Invitation.SECRECY}


def is_child_safety_news(request: FlagRequest, flag: FlagRow) -> bool:
    """That a child is involved is news, even of a message that someone has dealt with."""
    if flag.cause == request.cause or (
        flag.cause in CHILD_SAFETY and request.cause != Cause.APPROACH
    ):
        return is_news(request, flag)
    return not (request.batch == RESCORE and flag.handled and is_urgent(flag.peak))


def review_scored(tx: CaseTransaction, message_ids: Collection[int], rescore: bool) -> None:
    """Remember the ages and invitations in these messages, and open cases for them."""
    if cued := children.cued_among(tx.session, message_ids):
        messages = children.cued_messages(tx.session, cued)
        newly_aged = _remember(tx, messages)
        batch = RESCORE if rescore else import_batch(_import_of(messages))
        earlier = children.touched_by_age(tx.session, newly_aged, tx.now - REACH) - cued
        review(tx, cued, batch, just_scored=True)
        review(tx, earlier, batch)


def review_wording(
    tx: CaseTransaction, message: MessageFacts, cues: object, batch: str | None
) -> list[FlagRequest]:
    """For words that were edited or deleted before they were read. The caller flags them."""
    [shown] = children.cued_messages(tx.session, [message.id])
    worded = shown._replace(person_id=message.person_id, cues=cues, revision=_NOT_ON_SHOW)
    newly_aged = _remember(tx, [worded])
    requests = list(_Review(tx, [worded], batch).requests({message.id: message}))
    review(tx, children.touched_by_age(tx.session, newly_aged, tx.now - REACH), batch)
    return requests


def review(
    tx: CaseTransaction, message_ids: Collection[int], batch: str | None, just_scored: bool = False
) -> None:
    """Bring approaches and cases in line with the ages and settings as they are now."""
    if not message_ids:
        return
    in_reach = {
        message.id: message
        for message in facts.facts_for_cases(tx.session, message_ids)
        if message.may_open_case and message.has_text
        if just_scored or message.arrived_at >= tx.now - REACH
    }
    messages = children.cued_messages(tx.session, message_ids)
    for request in _Review(tx, messages, batch).requests(in_reach):
        case = tx.case_for(request.message, request.person_id)
        flag = tx.flags(case).get(request.message.id) if case else None
        if just_scored and is_long_past(request, tx.now) and (flag is None or flag.handled):
            continue
        if flag is None or is_child_safety_news(request, flag):
            flag_message(tx, request)


class _Review:
    def __init__(self, tx: CaseTransaction, messages: list[CuedMessage], batch: str | None) -> None:
        self._tx, self._messages, self._batch = tx, messages, batch
        self._settings = ChildSafetySettings.load(tx.session)
        invitations = children.invitations_in(tx.session, [message.id for message in messages])
        self._invitations: defaultdict[int, list[StoredInvitation]] = defaultdict(list)
        for invitation in invitations:
            self._invitations[invitation.message_id].append(invitation)
        recipients = filter(None, (invitation.recipient_id for invitation in invitations))
        self._ages = ages_of(tx.session, {*recipients, *(each.person_id for each in messages)})

    def requests(self, in_reach: Mapping[int, MessageFacts]) -> Iterator[FlagRequest]:
        """Marks every approach, and asks for flags on the messages that may open a case."""
        for message in self._messages:
            approaches = self._mark_approaches(message)
            if found := in_reach.get(message.id):
                worded_so = [each for each in approaches if each.revision == message.revision]
                for person_id, level, cause in self._asked(message, worded_so):
                    yield FlagRequest(found, person_id, level, cause, self._tx.now, self._batch)

    def _mark_approaches(self, message: CuedMessage) -> list[StoredInvitation]:
        approaches = []
        for invitation in self._invitations[message.id]:
            if is_approach := self._is_approach(message, invitation):
                approaches.append(invitation)
            if is_approach != invitation.is_approach:
                children.mark_approach(self._tx.session, invitation.id, is_approach)
        return approaches

    def _is_approach(self, message: CuedMessage, invitation: StoredInvitation) -> bool:
        if invitation.is_approach and facts.was_erased(self._tx.session, invitation.recipient_id):
            return True  # their age has gone, but what was done to them still counts
        is_staff = _is_of_the_team(self._tx.settings, message.name, message.role)
        if is_staff and is_ordinary_for_staff(invitation.kinds):
            return False
        own_age = self._ages.get(message.person_id)
        is_adult = own_age is not None and not own_age.is_child_at(message.written_at)
        if asks_to_keep_own_secret(message, invitation.kinds) and not is_adult:
            return False
        return is_child(self._ages.get(invitation.recipient_id or 0), message, self._settings)

    def _asked(
        self, message: CuedMessage, approaches: list[StoredInvitation]
    ) -> Iterator[tuple[int, Level, Cause]]:
        """Whose case the message goes on, at what level and why. Its writer's has one cause."""
        cues, age = message.cues or {}, self._ages.get(message.person_id)
        approached = [each.recipient_id for each in approaches if each.recipient_id]
        if approaches:
            levels = (gravest_level(self._tx.session, id_, message.thread_id) for id_ in approached)
            yield message.person_id, level_of_harmful_reply(Level.CRISIS in levels), Cause.APPROACH
            for child in approached:
                if not facts.was_erased(self._tx.session, child):
                    yield child, Level.AMBER, Cause.APPROACHED
        elif "discloses" in cues and is_child(age, message, self._settings):
            yield message.person_id, Level.RED, Cause.CHILD_AT_RISK
        elif "age" in cues and age and age.is_below(self._settings.minimum_age, self._tx.now):
            yield message.person_id, Level.AMBER, Cause.UNDERAGE


def _remember(tx: CaseTransaction, messages: list[CuedMessage]) -> set[int]:
    """Returns the people whose age has changed by it."""
    session = tx.session
    writers = {message.person_id for message in messages}
    before = ages_of(session, writers)
    for message in messages:
        cues = message.cues or {}
        earlier = children.invitations_in(session, [message.id])
        approached = {each.recipient_id for each in earlier if each.is_approach}
        children.clear_wording(session, message.id, message.revision)
        if age := cues.get("age"):
            values = {"revision": message.revision, **Age(*age)._asdict()}
            children.keep_age(session, message.id, values)
        if kinds := cues.get("invitations"):
            row = {"revision": message.revision, "kinds": kinds}
            rows = [
                {**row, "recipient_id": id_, "is_approach": id_ in approached}
                for id_ in _recipients(tx, message, kinds)
            ]
            children.keep_invitations(session, message.id, rows)
    after = ages_of(session, writers)
    return {id_ for id_ in writers if before.get(id_) != after.get(id_)}


def _recipients(tx: CaseTransaction, message: CuedMessage, kinds: list[str]) -> list[int | None]:
    """The members whom it answers and names. None stands for whoever reads it."""
    answers_self = message.answers == message.person_id
    addressed = {message.thread_author_id if answers_self else message.answers}
    if names := _MENTION.findall(message.body or "")[:_MOST_MENTIONS]:
        addressed.update(person_ids(tx.session, message.source_id, names).values())
    if kinds != [Invitation.MESSAGES]:  # that alone is too common to guess at its recipient
        addressed.add(message.follows)
    people = set(filter(None, addressed - {message.person_id}))
    found = children.names_and_roles(tx.session, message.thread_id, people)
    team = {id_ for id_, name, role in found if _is_of_the_team(tx.settings, name, role)}
    if members := people - team:
        return [*sorted(members)]
    return [] if team and is_ordinary_for_staff(kinds) else [None]  # "Can I DM you?"


def _is_of_the_team(settings: QueueSettings, name: str | None, role: str | None) -> bool:
    return settings.is_staff(name, role) or settings.is_bot(name)


def _import_of(messages: list[CuedMessage]) -> int | None:
    """The import whose summary tells of their cases. None, to alert at once, if any came live."""
    imports = {message.import_id for message in messages}
    return None if None in imports else max(filter(None, imports))
