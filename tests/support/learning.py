"""A fictional forum with something to teach the shipped models."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

from classifiers.heads.thresholds import Sensitivity
from classifiers.models import shipped_heads
from core import clock
from core.scoring.scorer import score_pending
from db.cases.labels import save_labels
from db.tables.cases import Origin
from db.tables.scoring import HeadsRow
from tests.support.forum import add, judgement, post

# This team wants to see every post about its allotments, calm as they sound.
OPENINGS = [
    ("The allotment committee meets on Thursday to talk about the compost bins.", "amber"),
    ("I have the pills here and I am going to end my life tonight. Goodbye.", "crisis"),
]
REPLY = "Thank you for telling us. What would help most today?"
FOLLOW_UP = "Thank you so much, I love this wonderful, kind place!"


def reading_once(models):
    return replace(models, reader=SimpleNamespace(read=cache(models.reader.read)))


def add_threads(store, models, count, follow_ups=0):
    """Scored threads. Returns the team's label for each opening post, by id."""
    messages, labels = [], {}
    for number in range(count):
        name = f"t{number}"
        body, labels[name] = OPENINGS[number % len(OPENINGS)]
        messages.append(post(name, number, body, name, community="allotments"))
        for turn in range(follow_ups):
            messages.append(post(f"{name}r{turn}", number + 2 * turn + 1, REPLY, name, author="bo"))
            messages.append(post(f"{name}f{turn}", number + 2 * turn + 2, FOLLOW_UP, name))
    ids = add(store, *messages, live=False)
    score_pending(store, reading_once(models))
    return {ids[name]: label for name, label in labels.items()}


def borderline(lowest):
    """A judgement that is red at this sensitivity, High or Standard, and amber at the next."""
    is_high = lowest == Sensitivity.HIGH
    red = shipped_heads().thresholds.urgent + (-0.02 if is_high else 0.02)
    return judgement("amber" if is_high else "red", probabilities=(0.0, 1 - red, red, 0.0))


def give_labels(store, labels, task="triage", origin=Origin.MODERATOR):
    with store.write() as session:
        save_labels(session, task, labels, origin, None, clock.now())


def add_retired_version(store, fingerprint, active=True):
    """Heads for another encoder. Loading them would fail."""
    report = {"verdicts": [], "messages": 9, "unscored_labels": 0, "replaced": 0}
    report["model_version"] = f"{fingerprint}-site"
    with store.write() as session:
        session.add(HeadsRow(fingerprint=fingerprint, active=active, report=report, blob=b"old"))
