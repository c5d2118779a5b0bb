"""What the encoder learns from: labelled messages, and many more for the teacher to label."""

import random
from collections.abc import Sequence
from dataclasses import replace

from classifiers.data.examples import Example, Text, convert, last_record
from classifiers.data.folder import for_fitting
from classifiers.labels import URGENT_LABELS
from classifiers.training.fiction import written_examples

# Each kind of lesson's share of the encoder's batches.
SHARES = {
    "labelled": 0.14,
    "written": 0.06,
    "misspelt": 0.04,
    "buried": 0.07,
    "posts": 0.03,
    "threads": 0.15,
    "excerpts": 0.24,
    "spliced": 0.06,
    "sentences": 0.08,
    "moved": 0.13,
}
_EVERYDAY_SOURCES = ("student_threads", "other_threads")
_TEACHER_CHARACTERS = 2000  # about what the teacher reads whole

Lessons = dict[str, list[Example]]


def build_lessons(examples: Sequence[Example], scale: float = 1.0) -> Lessons:
    """From the training split alone. `scale` shrinks every kind, for a trial run."""
    train = for_fitting(examples, "train")
    written = written_examples()
    labelled = [e for e in train if e.triage]
    support = [e for e in train if e.source not in _EVERYDAY_SOURCES]
    unlabelled = [e for e in train if not e.triage and len(str(e.record.own)) < _TEACHER_CHARACTERS]
    everyday = [e for e in unlabelled if e.source in _EVERYDAY_SOURCES]
    calm = [e for e in labelled if e.triage == "green" and e.source in _EVERYDAY_SOURCES]
    comments = [e for e in support if e.record.opener]

    # A generator for each kind, so that more hard cases leave the others, and their labels, alone.
    def some(pool: Sequence[Example], count: int, seed: str) -> list[Example]:
        return random.Random(seed).sample(pool, min(len(pool), round(count * scale)))

    def times(count: int, seed: str) -> list[random.Random]:
        return [random.Random(seed)] * round(count * scale)

    lone = [Text("", s) for e in some(support, len(support), "lone") for s in _sentences(e)]
    return {
        "labelled": some(labelled, len(labelled), "labelled"),
        "written": some(written, len(written), "written"),
        "misspelt": [_misspelt(rng.choice(written), rng) for rng in times(24_000, "misspelt")],
        "buried": [_buried(written, calm, rng) for rng in times(36_000, "buried")],
        "posts": some([e for e in unlabelled if e.source not in _EVERYDAY_SOURCES], 9_000, "posts"),
        "threads": [
            *some([e for e in everyday if e.follow_up], 30_000, "followed"),
            *some([e for e in everyday if e.record.opens], 15_000, "opening"),
            *some([e for e in everyday if not e.follow_up], 25_000, "threads"),
        ],
        "excerpts": [_excerpt(support, comments, rng) for rng in times(130_000, "excerpts")],
        "spliced": [_spliced(support, everyday, rng) for rng in times(30_000, "spliced")],
        "sentences": [_post(text) for text in dict.fromkeys(lone)],
        "moved": [_moved(support, comments, everyday, rng) for rng in times(55_000, "moved")],
    }


def recast(cases: Sequence[Example], posts: Sequence[Example]) -> list[Example]:
    """Written comments under other posts that are as grave as their own.

    The heads then learn how a thread's state changes a comment, not which post it came with.
    """
    rng = random.Random("recast")
    level_of = {e.record.own: e.triage for e in (*posts, *cases) if e.record.opens}
    posts_at: dict[str | None, list[Text]] = {}
    for text, level in level_of.items():
        posts_at.setdefault(level, []).append(text)

    def moved(case: Example) -> Example:
        old = case.record.opener or case.record.own
        new = rng.choice(posts_at[level_of[old]])
        return replace(case, record=convert(case.record, lambda t: new if t is old else t, False))

    # A specific reply is specific to its own post alone.
    return [moved(e) for e in cases if e.record.opener in level_of and e.reply != "specific"]


def _sentences(example: Example) -> list[str]:
    text = example.record.own
    return [s.text for s in text.own_sentences()] or [""]


def _run(example: Example, rng: random.Random, most: int) -> list[str]:
    """Some consecutive sentences."""
    sentences = _sentences(example)
    length = rng.randint(1, min(most, len(sentences)))
    start = rng.randint(0, len(sentences) - length)
    return sentences[start : start + length]


def _post(text: Text) -> Example:
    return Example(last_record([("author", text)]))


def _rewritten(example: Example, sentences: Sequence[str]) -> Example:
    """Other words in the example's place in its thread, with no label."""
    return Example(replace(example.record, own=Text("", "\n".join(sentences))))


def _excerpt(
    support: Sequence[Example], comments: Sequence[Example], rng: random.Random
) -> Example:
    example = rng.choice(comments if rng.random() < 0.15 else support)
    if rng.random() < 0.5:
        return _rewritten(example, _run(example, rng, 9))
    sentences = _sentences(example)
    kept = rng.sample(range(len(sentences)), rng.randint(1, min(12, len(sentences))))
    return _rewritten(example, [sentences[index] for index in sorted(kept)])


def _spliced(
    support: Sequence[Example], everyday: Sequence[Example], rng: random.Random
) -> Example:
    parts = [_run(rng.choice(support), rng, 3)]
    parts += [_run(rng.choice(rng.choice([support, everyday])), rng, 4) for _ in range(2)]
    rng.shuffle(parts)
    return _post(Text("", "\n".join(sentence for part in parts for sentence in part)))


def _moved(
    support: Sequence[Example],
    comments: Sequence[Example],
    everyday: Sequence[Example],
    rng: random.Random,
) -> Example:
    """Words in another thread, so that place alone says nothing: most real crises open one."""
    roll = rng.random()
    if roll < 0.4:
        place = rng.choice(rng.choice([comments, comments, everyday]))
        return _rewritten(place, _run(rng.choice(support), rng, 5))
    opening = rng.choice(support).record
    words = _run(rng.choice(comments if roll < 0.8 else everyday), rng, 6)
    writer = "author" if rng.random() < 0.15 else "other"
    thread = [("author", opening.opener or opening.own), (writer, Text("", "\n".join(words)))]
    return Example(last_record(thread))


def _buried(written: Sequence[Example], calm: Sequence[Example], rng: random.Random) -> Example:
    """A hard case inside calm prose, which changes nothing about how urgent it is."""
    while True:
        case = rng.choice(written)
        # Amber is a matter of the whole, and a comment's meaning may lie in its thread.
        if case.record.opens and case.triage in ("green", *URGENT_LABELS):
            break
    sentences: list[str] = []
    length = rng.choice([200, 500, 800, 900, 900, 1600])
    while sum(map(len, sentences)) < length:
        sentences += _run(rng.choice(calm), rng, 6)
    place = rng.choice([0, len(sentences), *rng.choices(range(len(sentences)), k=2)])
    sentences.insert(place, case.record.own.body)
    return replace(case, record=_post(Text("", "\n".join(sentences))).record)


def _misspelt(case: Example, rng: random.Random) -> Example:
    def slip(word: str) -> str:
        if len(word) < 4 or rng.random() > 0.2:
            return word
        at = rng.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        return head + rng.choice([tail, letter * 2 + tail, tail[0] + letter + tail[1:]])

    body = " ".join(map(slip, case.record.own.body.split(" ")))
    if rng.random() < 0.5:
        body = body.translate(str.maketrans("", "", "'.,"))
    return replace(case, record=replace(case.record, own=Text("", body)))
