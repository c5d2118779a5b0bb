"""A fictional pair of researchers' work, so that tags and agreement have something to show."""

import random

from core.accounts.links import add_account
from core.accounts.permissions import Role
from core.accounts.sessions import actor_of
from core.coding.samples import TASKS, code_message, draw_sample
from core.coding.tags import change_tags
from core.search.finding import search_messages
from core.search.indexing import index_all
from core.store import Store
from core.threads.filters import Filters
from db.coding.samples import members

_TAGS = {"sleep": "sleep* OR awake", "family": "mum OR dad OR sister OR brother"}
_SLIPS = 0.2  # how often a made-up coder picks a label at random


def code_earlier(store: Store) -> None:
    index_all(store)
    with store.write() as session:
        coders = [
            actor_of(add_account(session, name.lower(), name, Role.RESEARCHER))
            for name in ("Sandpiper", "Turnstone")
        ]
    for tag, search in _TAGS.items():
        for found in search_messages(store, coders[0], Filters(search=search), limit=8).rows:
            change_tags(store, coders[0], found.id, add=[tag])
    sample_id = draw_sample(
        store, coders[0], "Pilot, with made-up labels", Filters(), "triage", 30, 1
    )
    with store.read() as session:
        drawn = members(session, sample_id)
    chance, labels = random.Random(0), TASKS["triage"]
    for coder in coders:
        for member in drawn:
            label = str(member.model_label)
            if label not in labels or chance.random() < _SLIPS:
                label = chance.choice(labels)
            code_message(store, coder, sample_id, member.message_id, label)
