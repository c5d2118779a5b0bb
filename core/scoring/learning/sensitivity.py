"""Choosing the store's sensitivity, and trying each on the labels that its moderators gave.

That trial reads the stored chances, so it runs no model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy.orm import Session

from classifiers.heads.thresholds import Sensitivity, Thresholds
from classifiers.labels import TRIAGE_LABELS, UNREAD
from classifiers.reasons import SECOND_READER
from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.disclosure import disclose
from core.cases.reasons import WATCH_REASON
from core.errors import ConflictError
from core.levels import gravest, label_of, level_of
from core.scoring.learning.trial import (
    MOST_FOR_WORKLOAD,
    Estimate,
    Share,
    Trial,
    TrialMessage,
    run_trial,
)
from core.scoring.learning.versions import thresholds_in_use, triage_learned_at
from core.scoring.models import ChosenSensitivity
from core.store import Store
from core.threads.reading import names_to_mask
from db.reporting.counts import hourly_counts
from db.scoring import learning
from db.scoring.learning import StoredChances
from db.threads import search

MOST_LABELS = 5000  # the latest
# What raised a message with such a reason does not depend on the sensitivity.
_FIXED_REASONS = frozenset({WATCH_REASON, SECOND_READER, "last_arrangements", "run"})


@dataclass(frozen=True, slots=True)
class TeamTrial:
    trial: Trial
    learned_at: datetime | None  # labels from before then are left out, as the model learned them
    green_messages: int  # in the period
    missed_in_spot_checks: Mapping[Sensitivity, Share]  # the crises, of all that were checked

    def missed_among_greens(self, sensitivity: Sensitivity) -> Estimate | None:
        """Spot checks are a fair sample of the greens, so each stands for many."""
        share, greens = self.missed_in_spot_checks[sensitivity], self.green_messages
        if not share.of:
            return None
        greens = max(greens, share.of)
        low, high = share.interval
        return Estimate(share.some / share.of * greens, low * greens, high * greens)


@dataclass(frozen=True, slots=True)
class MissedWords:
    title: str = field(repr=False)
    body: str = field(repr=False)
    thread_id: int | None = None  # None for a message that is not in the store


def get_sensitivity(store: Store, actor: Actor) -> Sensitivity:
    require(store, actor, Permission.VIEW_MODEL)
    with store.read() as session:
        return ChosenSensitivity.load(session).chosen


def choose_sensitivity(
    store: Store, actor: Actor, chosen: Sensitivity, seen: Sensitivity, crises_lost: int = 0
) -> None:
    """The scorer then judges the stored messages again, from their readings.

    `seen` was in use when the admin was told that the change loses `crises_lost` known crises.
    """
    require(store, actor, Permission.MANAGE_SETTINGS)
    with store.write() as session:
        old = ChosenSensitivity.load(session).chosen
        if old == chosen:
            return
        if old != seen:
            raise ConflictError(
                f"Someone has just set the sensitivity to {old}, so nothing was changed."
            )
        ChosenSensitivity(chosen=chosen).save(session)
        record(
            session,
            actor,
            "settings.change",
            setting="sensitivity.chosen",
            old=old,
            new=chosen,
            crises_lost=crises_lost,
        )


def try_team_labels(store: Store, actor: Actor, days: int = 90) -> TeamTrial:
    require(store, actor, Permission.VIEW_MODEL)
    now, period = clock.now(), timedelta(days=days)
    with store.snapshot() as session:
        thresholds, learned_at = thresholds_in_use(session), triage_learned_at(session)
        since = max(now - period, learned_at or now - period)
        rows = learning.labelled_chances(session, since, MOST_LABELS)
        traffic = learning.recent_chances(session, now, period, MOST_FOR_WORKLOAD)
        spot_checked = learning.spot_checked(session, since)
        greens = _count_greens(session, since, now)
    labelled = _at_each_sensitivity(thresholds, rows)
    checked = [message for message in labelled if message.id in spot_checked]
    crises = [message for message in checked if message.label == "crisis"]
    return TeamTrial(
        run_trial(labelled, _at_each_sensitivity(thresholds, traffic)),
        learned_at if since == learned_at else None,
        greens,
        {
            each: Share(sum(not crisis.is_urgent_at(each) for crisis in crises), len(checked))
            for each in Sensitivity
        },
    )


def read_misses(store: Store, actor: Actor, message_ids: Sequence[int]) -> dict[int, MissedWords]:
    """By id, those that still have words, masked as the actor's role requires."""
    require(store, actor, Permission.READ_TEXT)
    disclosure = disclose(store, actor)
    with store.read() as session:
        rows = search.messages(session, message_ids)
        names = names_to_mask(session, disclosure, {row.thread_id for row in rows})
    return {
        row.id: MissedWords(
            disclosure.text(row.title, names[row.thread_id]) or "",
            disclosure.text(row.body, names[row.thread_id]) or "",
            row.thread_id,
        )
        for row in rows
    }


def _count_greens(session: Session, since: datetime, until: datetime) -> int:
    hour = since.replace(minute=0, second=0, microsecond=0)
    return sum(n for _, label, n in hourly_counts(session, hour, until) if label == "green")


def _at_each_sensitivity(
    thresholds: Thresholds, rows: Sequence[StoredChances]
) -> list[TrialMessage]:
    chances = np.array([row.chances or (1, 0, 0, 0) for row in rows], float).reshape(-1, 4)
    levels = {each: thresholds.triage_at(each, chances).tolist() for each in Sensitivity}
    return [
        TrialMessage(
            row.id,
            row.label,
            {each: _label(row, TRIAGE_LABELS[levels[each][at]]) for each in levels},
            row.chances,
            row.reply == "harmful",
            (row.thread_id, row.person_id),
            row.written_at,
        )
        for at, row in enumerate(rows)
    ]


def _label(row: StoredChances, by_chances: str) -> str:
    if row.is_foreign or row.triage == UNREAD or not row.chances:
        return row.triage
    if _FIXED_REASONS.isdisjoint(row.reasons):
        return by_chances
    return label_of(gravest(level_of(row.triage), level_of(by_chances)))
