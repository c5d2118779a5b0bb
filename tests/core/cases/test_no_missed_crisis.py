"""Whatever the forum and two moderators do, in any order, no urgent message goes unattended."""

from contextlib import suppress
from random import Random

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from classifiers.labels import TRIAGE_LABELS
from core.cases.actions import claim_case, close_amber_cases, reopen_case, resolve_case, snooze_case
from core.cases.decisions import undo
from core.cases.labels import label_message
from core.errors import CaseChanged, CaseError
from db.tables.cases import CaseRow, FlagRow, KeptWordingRow, Level, State
from db.tables.forum import MessageRow
from db.tables.reporting import HourlyCountRow, TallyRow
from tests.support.shift import OUTCOME, Shift

URGENT = {"red": Level.RED, "crisis": Level.CRISIS}


class Forum(RuleBasedStateMachine):
    """Keeps its own account of what is owed, from the labels given and the decisions accepted."""

    def __init__(self, store, patch):
        super().__init__()
        self.shift, self.store = Shift(store, patch), store
        self.messages = []
        self.deleted = set()
        self.decided = set()  # messages whose present words a person has labelled or closed
        self.owed = {}  # by message id, the least level that its case must have
        self.screens = {}  # by moderator: the case as last displayed, and its messages then
        self.undone = {}  # by moderator: the messages that their last decision settled

    def pick(self):
        return self.random.choice(self.messages[-3:])

    def owe(self, message, label):
        if label in URGENT and message not in self.decided:
            self.owed[message] = min(URGENT[label], self.owed.get(message, Level.RED))

    def settle(self, who, messages):
        self.undone[who] = {each: self.owed.pop(each) for each in messages if each in self.owed}
        self.decided.update(messages)

    # Hypothesis's own choices favour runs of one kind of event. Faults lie where kinds meet.
    @initialize(seed=st.integers())
    def start(self, seed):
        self.random = Random(seed)
        self.messages.append(self.shift.post("ash", "amber"))

    @rule()
    def step(self):
        events = [self.post, self.score_again, self.edit_or_delete, self.moderate, self.take_back]
        (event,) = self.random.choices(events, weights=[3, 2, 3, 6, 1])
        event(self.random.choice(["mo", "sam"]), self.random.choice(TRIAGE_LABELS))

    def post(self, _, label):
        person = self.random.choice(["ash", "bo"])
        reply = None if person == "ash" else self.random.choice(["harmful", "generic"])
        label = "unread" if self.random.random() < 0.1 else label
        message = self.shift.post(person, label, self.pick(), score={"reply": reply})
        self.messages.append(message)
        self.owe(message, label)
        self.owe(message, "red" if reply == "harmful" else None)

    def score_again(self, _, label):
        if (message := self.pick()) not in self.deleted:
            self.shift.score(message, label, rescore=self.random.random() < 0.5)
            self.owe(message, label)

    def edit_or_delete(self, _, label):
        if (message := self.pick()) in self.deleted:
            return
        if self.random.random() < 0.2:
            self.shift.delete(message)
            self.deleted.add(message)
        else:
            self.shift.edit(message, f"Edited at {self.shift.now}.", label)
            self.decided.discard(message)
            self.owe(message, label)

    def moderate(self, who, label):
        action = self.random.randrange(7)
        if self.random.random() < 0.7 and (detail := self.shift.detail(self.pick())):
            self.screens[who] = detail
        if not (shown := self.screens.get(who)):
            return
        given = (self.store, getattr(self.shift, who))
        seen, lead = shown.row.seen, shown.row.message_id
        own = [each.message_id for each in shown.flagged if each.cause != "harmed"]
        version = self.shift.rows(CaseRow)[seen.case_id - 1].version
        is_current = version == seen.version  # otherwise it is refused, or a harmless repeat
        with suppress(CaseChanged, CaseError):
            if action < 2:
                resolve_case(*given, seen, OUTCOME)
                is_current and self.settle(who, own)
            elif action == 2:
                label_message(*given, lead, label, seen)
                is_current and self.settle(who, [lead])
            elif action == 3:
                close_amber_cases(*given, [seen], OUTCOME) and self.settle(who, [])
            elif action == 4:
                snooze_case(*given, seen, self.shift.later(minutes=30))
                is_current and self.settle(who, [])
            else:
                (claim_case if action == 5 else reopen_case)(*given, seen)

    def take_back(self, who, _):
        with suppress(CaseChanged, CaseError):
            undo(self.store, getattr(self.shift, who))
            for message, level in self.undone.pop(who).items():
                self.owed[message] = min(level, self.owed.get(message, level))

    @invariant()
    def every_urgent_message_is_on_an_open_case(self):
        cases = {(case.thread_id, case.person_id): case for case in self.shift.rows(CaseRow)}
        flags = self.shift.rows(FlagRow)
        for message in self.shift.rows(MessageRow):
            if message.id in self.owed:
                case = cases[message.thread_id, message.person_id]
                assert case.state == State.OPEN
                assert case.level <= self.owed[message.id]
        for case in cases.values():
            waiting = [flag.level for flag in flags if flag.case_id == case.id and not flag.handled]
            assert min(waiting, default=None) == (
                None if case.state == State.CLOSED else case.level
            )
        urgent = {
            case.id
            for case in cases.values()
            if case.state == State.OPEN and case.level <= Level.RED
        }
        needed = [each for each in self.shift.rows(KeptWordingRow) if each.released_at is None]
        assert {wording.case_id for wording in needed} <= urgent

    def teardown(self):
        counted = sum(row.messages for row in self.shift.rows(HourlyCountRow))
        assert counted == len(self.shift.rows(TallyRow)) == len(self.messages)
        self.store.close()


def test_no_urgent_message_is_left_without_a_case_or_a_decision(new_store):
    with pytest.MonkeyPatch.context() as patch:
        run_state_machine_as_test(
            lambda: Forum(new_store(), patch),
            settings=settings(max_examples=10, stateful_step_count=50),
        )
