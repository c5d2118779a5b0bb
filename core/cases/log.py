"""Entries of the audit trail about a case or a member, in words that say what happened."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from core.accounts.audit import AuditEntry
from core.cases.reasons import Cause
from core.cases.reports import REPORT_WORDS

RAISING = ("case.open", "case.rise", "case.reopen")
# These are no response to a case: nobody is the better for them.
NO_ACTION = ("case.skip", "case.release", "case.undo")

# The first wording whose details are all in the entry is used.
_WORDINGS = {
    "case.open": ["Opened as {level}"],
    "case.rise": ["Rose to {level}"],
    "case.reopen": ["Reopened as {level}", "Reopened"],
    "case.flag": ["A message flagged {level}"],
    "case.overdue": ["Past its deadline"],
    "case.claim": ["Claimed"],
    "case.take_over": ["Taken over from a colleague"],
    "case.hand_over": ["Taken on in a hand-over"],
    "case.release": ["Released"],
    "case.skip": ["Skipped"],
    "case.label": ["Labelled {label} (was {was})", "Labelled {label}"],
    "label.triage": ["Labelled {label} (was {was})", "Labelled {label}"],
    "case.resolve": [
        "Resolved: {outcome}. Follow-up set for {follow_up_at}",
        "Resolved: {outcome}",
    ],
    "case.bulk_close": ["Closed with other amber cases: {outcome}"],
    "case.snooze": ["Snoozed until {until}"],
    "case.wake": ["Woken"],
    "case.follow_up": ["Follow-up set for {due_at}", "Follow-up cleared"],
    "case.follow_up_done": ["Follow-up done: {outcome}", "Follow-up done"],
    "case.escalate": ["Escalated"],
    "case.result": ["Recorded what came of an escalation"],
    "case.note": ["Note added"],
    "note.delete": ["Note deleted"],
    "report.receive": ["A member's report came in: {reason}"],
    "person.age": ["Age corrected"],
    "case.undo": ["Undid “{undone}”", "Undid their last decision"],
    "case.merge": ["Joined case {into}"],
    "case.absorb": ["Case {other} joined this one"],
    "case.forget": ["Closed: {outcome}"],
    "read.case": ["Looked at the case"],
    "read.thread": ["Read the thread"],
    "read.member": ["Opened the member's page"],
    "read.name_search": ["Searched members by name"],
    "read.search": ["Saw their words in a search"],
    "read.sample": ["Read a message in a sample"],
    "read.spot_check": ["Read a message in a spot check"],
    "reveal.member": ["Revealed who is behind a pseudonym ({reason})"],
    "export.record": ["Made an incident record"],
    "export.audit": ["Downloaded the audit trail"],
    "export.identified": ["Exported {table}, with names"],
    "export.messages": ["Exported messages, under pseudonyms"],
    "export.threads": ["Exported threads, under pseudonyms"],
    "label.reply": ["Rated a reply {label}"],
    "label.undo": ["Undid a label"],
    "label.outdated": ["A person's label lapsed after a graver edit"],
    "person.note": ["Note added"],
    "person.plan": ["Care plan changed"],
    "person.look": ["Marked the member as looked at"],
    "person.watch": ["Began watching the member"],
    "person.unwatch": ["Stopped watching the member"],
    "erase.author": ["Erased a member"],
    "second_reader.consent": ["Consented to sending members' words to {address}"],
    "second_reader.withdraw": ["Withdrew consent to sending members' words to {address}"],
    "hold.extend": ["Hold extended until {until}"],
    "hold.end": ["The hold ended, and the words that it kept were removed"],
    "hold.override": ["The hold was overridden by an erasure"],
    "message.edited": ["A message was edited on the forum"],
    "message.deleted": ["A message was deleted on the forum"],
    "message.erased": ["A message was erased on request"],
    "message.expired": ["A message passed the retention period"],
}
_TIMES = ("until", "due_at", "follow_up_at")
_CAUSES: dict[str, str | None] = {cause: cause.in_log for cause in Cause}


def describe(entry: AuditEntry, clock_time: Callable[[datetime], str]) -> str:
    details = {
        name: clock_time(datetime.fromisoformat(value)) if name in _TIMES else value
        for name, value in entry.details.items()
    }
    if entry.action == "report.receive":
        details["reason"] = REPORT_WORDS[details["reason"]]
    if entry.action == "case.release" and "account" in details:
        return "Released, because its holder lost access"
    cause = "names masked" if details.get("masked") else _CAUSES.get(details.get("cause", ""))
    for wording in _WORDINGS.get(entry.action, ()):
        with suppress(KeyError):
            return wording.format_map(details) + (f" ({cause})" if cause else "")
    return entry.action.replace(".", ": ").replace("_", " ").capitalize()
