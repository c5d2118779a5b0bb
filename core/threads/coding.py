"""What researchers write on messages: shared tags, and blind labels for random samples.

A tag exists for as long as a message has it. A coder sees neither the model's labels nor anyone
else's until they have finished the sample.
"""

import random
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS
from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.disclosure import disclose
from core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from core.store import Store
from core.threads.filters import describe_filters, selection_for
from core.threads.reading import names_to_mask
from core.typed_input import LARGEST_ID, tidy_name
from db.tables.forum import MessageRow
from db.tables.threads import CodingRow, SampledRow, SampleRow, TagRow
from db.threads import coding
from db.threads.filters import Filters
from db.threads.search import MessageInContext, messages

TASKS = {"triage": TRIAGE_LABELS[::-1], "reply": REPLY_LABELS}
LARGEST_SAMPLE = 2000


@dataclass(frozen=True, slots=True)
class Sample:
    id: int
    name: str
    task: str
    seed: int
    drawn_from: int
    filters: str
    drawn_at: datetime
    size: int
    coders: int
    done: int  # by the reader
    is_own: bool  # the reader drew it, or is an admin

    @property
    def is_finished(self) -> bool:
        return self.done == self.size

    @property
    def may_delete(self) -> bool:
        return self.is_own

    @property
    def shows_labels(self) -> bool:
        """Never to a coder who is part of the way through, nor to one who has yet to begin."""
        return self.is_finished or (self.is_own and not self.done)


@dataclass(frozen=True, slots=True, repr=False)
class CodingText:
    title: str
    body: str
    opens: bool
    by_same_writer: bool  # as the message to label


@dataclass(frozen=True, slots=True, repr=False)
class CodingItem:
    """All that a coder is shown."""

    message_id: int
    passage: CodingText
    context: tuple[CodingText, ...]
    previous_id: int | None
    own_label: str | None


def list_tags(store: Store, actor: Actor) -> dict[str, int]:
    """Each tag, with how many messages have it."""
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return dict(sorted(coding.tag_counts(session).items()))


def thread_tags(store: Store, actor: Actor, thread_id: int) -> dict[int, list[str]]:
    """By message id."""
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return coding.thread_tags(session, thread_id)


def change_tags(
    store: Store,
    actor: Actor,
    message_id: int,
    add: Collection[str] = (),
    remove: Collection[str] = (),
) -> None:
    """Changes, not a whole set, so that two people tagging at once lose nothing."""
    require(store, actor, Permission.CODE)
    added = {tidy_name(name, "tag").lower() for name in add}
    with store.write() as session:
        message = session.get(MessageRow, message_id)
        if message is None or not message.has_text:
            raise NotFoundError("That message has been deleted.")
        coding.remove_tag(session, message_id, remove)
        for name in added:
            if not session.get(TagRow, (message_id, name)):
                session.add(
                    TagRow(message_id=message_id, name=name, account_id=actor.id, at=clock.now())
                )
        record(
            session, actor, "coding.tag", message_id=message_id, added=len(add), removed=len(remove)
        )


def draw_sample(
    store: Store, actor: Actor, name: str, filters: Filters, task: str, size: int, seed: int
) -> int:
    """Every message that meets the filters is as likely. Where there are few, all are taken."""
    require(store, actor, Permission.CODE)
    name, selection = tidy_name(name, "sample"), selection_for(actor, filters)
    if task not in TASKS or not 1 <= size <= LARGEST_SAMPLE or not 0 <= seed <= LARGEST_ID:
        raise InvalidInputError(
            f"A sample is for {' or '.join(TASKS)}, has 1 to {LARGEST_SAMPLE:,} messages, "
            f"and a seed from 0 to {LARGEST_ID:,}."
        )
    with store.read() as session:
        candidates = coding.candidates(session, selection, task)
    if not candidates:
        raise InvalidInputError(
            f"No {'reply' if task == 'reply' else 'message'} meets the filters."
        )
    places = random.Random(seed).sample(range(len(candidates)), min(size, len(candidates)))
    drawn = [candidates[place] for place in places]
    with store.write() as session:
        if coding.sample_named(session, name):
            raise ConflictError("A sample has that name already.")
        sample = SampleRow(
            name=name,
            task=task,
            seed=seed,
            drawn_from=len(candidates),
            filters=describe_filters(filters),
            account_id=actor.id,
            drawn_at=clock.now(),
        )
        session.add(sample)
        session.flush()
        said = coding.model_labels(session, drawn, task)
        session.add_all(
            SampledRow(
                sample_id=sample.id,
                message_id=id_,
                position=position,
                model_label=said[id_].label,
                model_version=said[id_].model_version,
            )
            for position, id_ in enumerate(drawn)
            if id_ in said
        )
        record(session, actor, "coding.draw", sample=sample.id, size=len(said), seed=seed)
    return sample.id


def list_samples(store: Store, actor: Actor) -> list[Sample]:
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return [_sample(actor, row) for row in coding.summaries(session, actor.id)]


def get_sample(store: Store, actor: Actor, sample_id: int) -> Sample:
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return find_sample(session, actor, sample_id)


def next_item(
    store: Store, actor: Actor, sample_id: int, again: int | None = None
) -> CodingItem | None:
    """The first that the reader has not labelled, or else the message `again`."""
    require(store, actor, Permission.CODE)
    disclosure = disclose(store, actor)
    with store.snapshot() as session:
        own = coding.labels_by(session, sample_id, actor.id)
        order = [member.message_id for member in coding.sampled_messages(session, sample_id)]
        left = [id_ for id_ in order if id_ not in own]
        if not left:
            return None
        chosen = again if again in own else left[0]
        *context, row = messages(session, [*coding.context_of(session, chosen), chosen])
        names = names_to_mask(session, disclosure, [row.thread_id])[row.thread_id]

    def passage(each: MessageInContext) -> CodingText:
        title, body = (disclosure.text(part, names) or "" for part in (each.title, each.body))
        return CodingText(title, body, each.position == 0, each.person_id == row.person_id)

    place = order.index(chosen)
    previous = order[place - 1] if place else None
    return CodingItem(chosen, passage(row), tuple(map(passage, context)), previous, own.get(chosen))


def code_message(store: Store, actor: Actor, sample_id: int, message_id: int, label: str) -> None:
    """A coder may change their mind until they finish, which is when they see others' labels."""
    require(store, actor, Permission.CODE)
    with store.write() as session:
        sample = find_sample(session, actor, sample_id)
        if label not in TASKS[sample.task]:
            raise InvalidInputError(f"The label must be one of: {', '.join(TASKS[sample.task])}.")
        if not session.get(SampledRow, (sample_id, message_id)):
            raise NotFoundError("That message was edited or deleted, and has left the sample.")
        earlier = session.get(CodingRow, (sample_id, actor.id, message_id))
        if earlier and earlier.label == label:
            return
        if sample.is_finished:
            raise ConflictError("You have finished this sample, so your labels stand.")
        key = {"sample_id": sample_id, "account_id": actor.id, "message_id": message_id}
        session.merge(CodingRow(**key, label=label, at=clock.now()))


def delete_sample(store: Store, actor: Actor, sample_id: int) -> None:
    require(store, actor, Permission.CODE)
    with store.write() as session:
        if not find_sample(session, actor, sample_id).may_delete:
            raise ForbiddenError("Only an admin, or whoever drew a sample, may delete it.")
        coding.remove_sample(session, sample_id)
        record(session, actor, "coding.delete", sample=sample_id)


def find_sample(session: Session, actor: Actor, sample_id: int) -> Sample:
    for row in coding.summaries(session, actor.id, sample_id):
        return _sample(actor, row)
    raise NotFoundError("There is no such sample. It may have been deleted.")


def _sample(actor: Actor, row: coding.SampleProgress) -> Sample:
    sample, size, coders, done = row
    return Sample(
        id=sample.id,
        name=sample.name,
        task=sample.task,
        seed=sample.seed,
        drawn_from=sample.drawn_from,
        filters=sample.filters,
        drawn_at=sample.drawn_at,
        size=size,
        coders=coders,
        done=done,
        is_own=sample.account_id == actor.id or actor.can(Permission.ERASE),
    )
