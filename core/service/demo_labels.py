"""The demo moderator's labels and spot checks, which fill the Model page.

A model wrote these labels, like the forum. What they are compared with is the real models' scores.
"""

from datetime import datetime, timedelta

from sqlalchemy import select

from classifiers.labels import URGENT_LABELS
from core import clock
from core.accounts.access import Actor
from core.cases.events import sample_for_spot_checks
from core.cases.labels import label_message
from core.reporting.overview import check_spot
from core.store import Store
from db.tables.forum import MessageRow, ThreadRow
from db.tables.reporting import SpotCheckRow

_SPOT_CHECK_PERCENT = 25  # far above the default, as the forum is so small
_LABELLED_AFTER = timedelta(minutes=1)

# The threads that were labelled. A story that is added later keeps the cases that it is to show.
_THREADS = {f"demo-{n:02}" for n in range(1, 51)} | {f"demo-t{n}" for n in range(1, 10)}
# By the messages' ids, without "demo-". Any other message of those threads is green.
_NUMBERS = {
    "crisis": "t1 t2 t3 t4 t5 t6 t7 quiet home-1",
    "red": "21 30 30-2 34-4 t8 t9 decline-5 cluster-1 cluster-2 cluster-3",
    "amber": "01 01-2 03 03-2 04 05 05-2 06-2 07 09 09-2 10 11 11-2 11-4 14 14-2 15 15-3 16 16-2 "
    "18 19 19-2 21-3 21-5 24 25 25-3 26 26-2 26-4 30-4 34 34-2 34-6 36 38 38-2 43 43-2 45 49 50 "
    "decline-3 decline-4 strain",
}
_LABELS = {f"demo-{number}": label for label, some in _NUMBERS.items() for number in some.split()}


def label_earlier_messages(store: Store, moderator: Actor, until: datetime) -> None:
    """What the model flagged, a random few of its greens, and misses that a member reported."""
    columns = MessageRow.id, MessageRow.external_id, MessageRow.triage, MessageRow.arrived_at
    with store.write() as session:
        query = select(*columns).join(ThreadRow).where(ThreadRow.external_id.in_(_THREADS))
        earlier = session.execute(
            query.where(MessageRow.has_text, MessageRow.arrived_at < until)
        ).all()
        sampled = set(session.scalars(select(SpotCheckRow.message_id)))
        others = [row.id for row in earlier if row.id not in sampled]
        sample_for_spot_checks(session, others, _SPOT_CHECK_PERCENT, clock.now())
        sampled = set(session.scalars(select(SpotCheckRow.message_id)))
    for id_, name, triage, arrived_at in earlier:
        label = _LABELS.get(name, "green")
        with clock.stopped_at(arrived_at + _LABELLED_AFTER):
            if id_ in sampled:
                check_spot(store, moderator, id_, label)
            elif triage != "green" or label in URGENT_LABELS:
                label_message(store, moderator, id_, label)
