"""Replies to a thread's author, each with what the author wrote before it and next."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.research.threads import Thread, Turn


@dataclass(slots=True)
class Exchange:
    reply: Turn
    before: Turn  # the author's latest message before it
    answer: Turn | None = None


def exchanges(thread: Thread) -> Iterator[Exchange]:
    """A message by the author answers its parent or, where that is no reply, the latest reply.

    A reply to another commenter is left out, since it was not said to the author.
    """
    post = thread.post
    if post is None:
        return
    found: dict[int, Exchange] = {}
    writers = {turn.id: turn.person for turn in thread.turns}
    before, latest = post, None
    for turn in thread.turns[1:]:
        under_author = writers.get(turn.parent_id or post.id) == post.person
        if turn.person != post.person:
            if not turn.bot:
                latest = turn.id
            if turn.reply and under_author and not turn.bot:
                found[turn.id] = Exchange(turn, before)
        elif turn.has_text:
            answered = found.get((latest if under_author else turn.parent_id) or 0)
            if answered and answered.answer is None:
                answered.answer = turn
            before, latest = turn, None
    yield from found.values()
