"""A person's own label for a message. These alone are what the models learn from."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from classifiers.labels import REPLY_LABELS
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.accounts.audit import record
from core.cases import transaction
from core.cases.decisions import case_transaction, check_free, check_seen, is_repeat, remember
from core.cases.rules import Concern, flag_message, review
from core.cases.transaction import LABELLED_GREEN, CaseTransaction, holder_of, signature
from core.cases.views import CaseVersion
from core.errors import CaseChanged, CaseError, NotFoundError
from core.levels import check_label, gravest, is_graver, is_urgent, level_of
from core.store import Store
from db.cases import labels as labels_queries
from db.cases.facts import MessageFacts, message_facts
from db.reporting.counts import tally
from db.tables.cases import CaseRow, Cause, DecisionRow, FlagRow, Level, Origin, State
from db.tables.reporting import SpotCheckRow

_ABOUT_THE_LABEL = (Cause.TRIAGE, Cause.UNREAD)
_ABOUT_HARM = (Cause.HARMFUL, Cause.HARMED)


def label_message(
    store: Store,
    actor: Actor,
    message_id: int,
    label: str,
    seen: CaseVersion | None = None,
    shown: str | None = None,
    revision: int | None = None,
) -> None:
    """Confirm or correct a label. The message's case follows, and closes if nothing is left on it.

    From a case, pass it as `seen`. From elsewhere, pass the label and the revision that were shown.
    """
    require(store, actor, Permission.WORK_CASES)
    with case_transaction(store, actor) as tx:
        message = find_message(tx, message_id)
        case = tx.case(seen.case_id) if seen else None
        if seen and case:
            details = {"message_id": message_id, "label": label}
            if is_repeat(tx, case, seen, signature("case.label", details)):
                return
            check_seen(tx, case, seen)
            check_free(tx, case)
        elif (message.triage_human, message.labelled_revision) == (label, message.revision):
            return
        elif shown not in (None, message.triage) or revision not in (None, message.revision):
            raise CaseChanged("This message or its label has changed since it was shown.")
        earlier = give_label(tx, message_id, label, case)
        if case:
            tx.sign(case, "case.label", message_id=message_id, label=label)
        remember(tx, f"Labelled a message {label}", earlier)


def label_reply(store: Store, actor: Actor, message_id: int, label: str) -> None:
    """Say how helpful a reply is. Calling it harmful opens a case; no reply label closes one."""
    require(store, actor, Permission.WORK_CASES)
    check_label(label, REPLY_LABELS)
    with case_transaction(store, actor) as tx:
        message = find_message(tx, message_id)
        if message.person_id == message.thread_author_id:
            raise CaseError("The messages of a thread's author are not rated as replies.")
        earlier = _save(tx, message, "reply", label, Origin.MODERATOR)
        record(tx.session, actor, "label.reply", message_id=message_id, label=label)
        review(tx, [message_id])
        remember(tx, f"Labelled a reply {label}", earlier)


def import_labels(session: Session, labels: Mapping[int, str]) -> None:
    """Take labels that came with a file as people's decisions. They lower no open case."""
    if new := labels_queries.labels_to_import(session, labels):
        tx = CaseTransaction(session, SYSTEM)
        labels_queries.save_labels(session, "triage", new, Origin.IMPORTED, None, tx.now)
        review(tx, new, tally(session, new))
        tx.settle()


def find_message(tx: CaseTransaction, message_id: int) -> MessageFacts:
    message = message_facts(tx.session, message_id)
    if message is None:
        raise NotFoundError(f"There is no message {message_id}.")
    return message


def give_label(
    tx: CaseTransaction,
    message_id: int,
    label: str,
    shown_case: CaseRow | None,
    *,
    closing: bool = False,
    origin: Origin = Origin.MODERATOR,
) -> dict[str, Any] | None:
    """Label a message and move its flag to match. Returns what an undo needs."""
    check_label(label)
    message = find_message(tx, message_id)
    flag = shown_case and tx.flags(shown_case).get(message_id)
    level = level_of(label)
    beside_calm_words = is_urgent(level) and not is_urgent(level_of(message.triage_model))
    if flag and (flag.change or flag.cause in _ABOUT_HARM) and beside_calm_words:
        origin = Origin.CASE_LEVEL
    # A deleted message takes no label, but its case can be set right.
    earlier = None if flag and not message.has_text else _save(tx, message, "triage", label, origin)
    case = shown_case if flag else tx.at((message.thread_id, message.person_id))
    is_shown = case is not None and case is shown_case
    flag = case and tx.flags(case).get(message_id)
    details: dict[str, Any] = {"message_id": message_id, "label": label, "was": message.triage}

    if case and flag and not flag.handled:
        if is_graver(level, flag.level) and not closing:
            record(tx.session, tx.actor, "case.label", case_id=case.id, **details)
            _raise(tx, message, case.person_id, level, Cause(flag.cause))
        elif is_shown or flag.cause in _ABOUT_THE_LABEL:
            if is_graver(flag.level, level):
                check_free(tx, case)
            tx.change(case, "case.label", **details)
            _set_level(tx, case, flag, level)
        else:
            # Its wording may be calm and still be a harmful reply, which this screen did not show.
            record(tx.session, tx.actor, "case.label", case_id=case.id, **details)
        flag.revision = message.revision
    else:
        case_id = case.id if case else None
        record(tx.session, tx.actor, "label.triage", case_id=case_id, **details)
        was = level_of(message.triage)
        # Putting a label right after the case was dealt with reopens it only for news.
        newly = (is_urgent(level) and not is_urgent(was)) or (
            was == Level.GREEN and is_graver(level, was)
        )
        if (newly if flag else level != Level.GREEN) and (flag or message.may_open_case):
            _raise(tx, message, message.person_id, level, Cause.TRIAGE)
        elif flag:
            flag.peak, flag.revision = gravest(flag.peak, level), message.revision
    review(tx, [message_id])
    return earlier


def _raise(
    tx: CaseTransaction, message: MessageFacts, person_id: int, level: Level, cause: Cause
) -> None:
    cause = Cause.TRIAGE if cause == Cause.UNREAD else cause
    flag_message(tx, Concern(message, person_id, level, cause, tx.now))


def _set_level(tx: CaseTransaction, case: CaseRow, flag: FlagRow, level: Level) -> None:
    if level == Level.GREEN:
        flag.handled = True
    else:
        flag.level, flag.peak = level, gravest(flag.peak, level)
        if flag.cause == Cause.UNREAD:
            flag.cause = Cause.TRIAGE
    if holder_of(case, tx.now) is None:
        tx.attend(case)
    if not all(other.handled for other in tx.flags(case).values()):
        tx.relevel(case)
    elif case.state != State.CLOSED:
        tx.close(case, LABELLED_GREEN)


def _save(
    tx: CaseTransaction, message: MessageFacts, task: str, label: str, origin: Origin
) -> dict[str, Any]:
    if not message.has_text:
        raise CaseError("A deleted or empty message cannot be labelled.")
    session = tx.session
    earlier = session.get(DecisionRow, (message.id, task))
    undo = {
        "message_id": message.id,
        "task": task,
        "decision": earlier and transaction.values_of(earlier),
    }
    labels_queries.save_labels(session, task, {message.id: label}, origin, tx.actor.id, tx.now)
    tally(session, [message.id])
    # However a sampled message comes to be labelled, it counts: leaving out those that someone
    # happened to correct first would hide misses.
    check = session.get(SpotCheckRow, message.id)
    if task == "triage" and check and (check.verdict or message.triage_model == "green"):
        check.verdict = label
    return undo
