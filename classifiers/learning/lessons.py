"""What a forum can teach, and which part of it is held back for the test."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from classifiers.records import Reading, Record

Answer = TypeVar("Answer")

HELD_BACK, MOST_HELD_BACK = 0.25, 0.5


@dataclass(frozen=True, slots=True)
class Lesson(Generic[Answer]):
    record: Record[Reading]
    answer: Answer
    thread: Hashable


@dataclass
class OutputLessons:
    """For one output of the heads."""

    lessons: list[Lesson[str]] = field(default_factory=list)  # oldest first
    unlabelled: list[Record[Reading]] = field(default_factory=list)


@dataclass
class ForumLessons:
    triage: OutputLessons = field(default_factory=OutputLessons)
    reply: OutputLessons = field(default_factory=OutputLessons)
    # Oldest first. The answer is the tone of the thread author's message that came next.
    follow_ups: list[Lesson[float]] = field(default_factory=list)


class LessonSplit(NamedTuple, Generic[Answer]):
    learned: list[Lesson[Answer]]
    held: list[Lesson[Answer]]


def hold_back(
    lessons: Sequence[Lesson[Answer]],
    needed: int = 0,
    counts: Callable[[Answer], bool] = lambda _: True,
) -> LessonSplit[Answer]:
    """Hold back the latest quarter, or up to half if that brings `needed` answers that count.

    Threads stay whole, since a message is the context of those after it.
    """
    threads: dict[Hashable, list[Lesson[Answer]]] = {}
    for lesson in reversed(lessons):
        threads.setdefault(lesson.thread, []).append(lesson)
    chosen, size, found = set(), 0, 0
    for thread, members in threads.items():
        if size >= HELD_BACK * len(lessons) and found >= needed:
            break
        if size + len(members) <= MOST_HELD_BACK * len(lessons):
            chosen.add(thread)
            size += len(members)
            found += sum(counts(lesson.answer) for lesson in members)
    return LessonSplit(
        [lesson for lesson in lessons if lesson.thread not in chosen],
        [lesson for lesson in lessons if lesson.thread in chosen],
    )


def records_of(lessons: Sequence[Lesson[Answer]]) -> list[Record[Reading]]:
    return [lesson.record for lesson in lessons]


def answers_of(lessons: Sequence[Lesson[Answer]]) -> list[Answer]:
    return [lesson.answer for lesson in lessons]
