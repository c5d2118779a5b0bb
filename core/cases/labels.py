"""A person's own label for a message. These alone are what the models learn from."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from classifiers.labels import REPLY_LABELS
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.accounts.audit import record
from core.cases.decisions import case_transaction, remember
from core.cases.reasons import About, Cause
from core.cases.rules import apply_persons_label, review
from core.cases.transaction import (
    CaseTransaction,
    LabelSnapshot,
    signature,
    values_of,
)
from core.cases.views import CaseVersion
from core.errors import CaseChanged, CaseError, NotFoundError
from core.levels import check_label, is_urgent, level_of
from core.store import Store
from db.cases.facts import MessageFacts, message_facts
from db.cases.labels import labels_to_import, save_labels
from db.reporting.counts import tally
from db.tables.cases import CaseRow, DecisionRow, FlagRow, Origin
from db.tables.reporting import SpotCheckRow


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
            if tx.is_repeat(case, seen, signature("case.label", details)):
                return
            tx.check_seen(case, seen)
            tx.check_free(case)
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
    if new := labels_to_import(session, labels):
        tx = CaseTransaction(session, SYSTEM)
        save_labels(session, "triage", new, Origin.IMPORTED, None, tx.now)
        review(tx, new, tally(session, new))
        tx.finish()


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
) -> LabelSnapshot | None:
    """Label a message and move its flag to match. Returns what an undo needs."""
    check_label(label)
    message = find_message(tx, message_id)
    flag = tx.flags(shown_case).get(message_id) if shown_case else None
    if flag and _is_about_the_case(label, message, flag):
        origin = Origin.CASE_LEVEL
    # A deleted message takes no label, but its case can be set right.
    earlier = None if flag and not message.has_text else _save(tx, message, "triage", label, origin)
    apply_persons_label(tx, message, label, shown_case, closing)
    return earlier


def _is_about_the_case(label: str, message: MessageFacts, flag: FlagRow) -> bool:
    """An urgent label beside calm words, on a case that is about earlier words or about harm."""
    is_beside_calm_words = is_urgent(level_of(label)) and not is_urgent(
        level_of(message.triage_model)
    )
    is_about_harm = Cause(flag.cause).about in (About.HARM, About.CHILD)
    return is_beside_calm_words and (bool(flag.change) or is_about_harm)


def _save(
    tx: CaseTransaction, message: MessageFacts, task: str, label: str, origin: Origin
) -> LabelSnapshot:
    if not message.has_text:
        raise CaseError("A deleted or empty message cannot be labelled.")
    session = tx.session
    earlier = session.get(DecisionRow, (message.id, task))
    undo: LabelSnapshot = {
        "message_id": message.id,
        "task": task,
        "decision": values_of(earlier) if earlier else None,
    }
    save_labels(session, task, {message.id: label}, origin, tx.actor.id, tx.now)
    tally(session, [message.id])
    # However a sampled message comes to be labelled, it counts: leaving out those that someone
    # happened to correct first would hide misses.
    check = session.get(SpotCheckRow, message.id)
    if task == "triage" and check and (check.verdict or message.triage_model == "green"):
        check.verdict = label
    return undo
