"""What the encoders learn from: labelled messages, and many more for the teachers to label."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from classifiers.arrays import Floats
from classifiers.data.examples import Example, Text, convert, last_record
from classifiers.data.folder import RECENT, for_fitting, without_copies
from classifiers.labels import URGENT_LABELS
from classifiers.text.patterns import addresses_someone
from classifiers.training.fiction import written_examples, written_in_other_languages

# Each kind of lesson's share of the English encoder's batches.
SHARES = {
    "labelled_posts": 0.055,
    "labelled_comments": 0.075,
    "written": 0.05,
    "recast": 0.045,
    "reworded": 0.16,
    "sweetened": 0.06,
    "misspelt": 0.025,
    "buried": 0.04,
    "unlabelled": 0.02,
    "threads": 0.045,
    "addressed": 0.03,
    "small_talk": 0.02,
    "excerpts": 0.125,
    "spliced": 0.025,
    "moved": 0.075,
    "moved_cases": 0.035,
    "sentences": 0.04,
    "reply_sentences": 0.035,
    "scraps": 0.015,
    "mixed_languages": 0.025,
}
# Without large teachers, the time goes to labels. The rest keep what was known from being lost.
SELF_TAUGHT_SHARES = {
    "labelled_posts": 0.055,
    "labelled_comments": 0.25,
    "written": 0.4,
    "recast": 0.05,
    "sweetened": 0.12,
    "misspelt": 0.035,
    "buried": 0.01,
    "sentences": 0.06,
    "scraps": 0.035,
    "mixed_languages": 0.055,
}
# These are variations of labelled cases that keep their labels, so no teacher reads them.
_SELF_LABELLED = ("sweetened", "misspelt", "buried", "mixed_languages")
# And of the multilingual encoder's. Its base puts a sentence near its translations, so most of
# what it learns in English carries over.
MULTILINGUAL_SHARES = {"english_written": 0.3, "english": 0.48, "written": 0.12, "rated": 0.1}

_EVERYDAY_SOURCES = ("student_threads", "other_threads")
_TEACHER_CHARACTERS = 2000  # about what the teacher reads whole
_MULTILINGUAL_CHARACTERS = 600
# A sentence of a reply is judged as if it were said to this writer.
_GRAVE_POST = Text("", "I can't cope any more. I want to die.")
_WORD = re.compile(r"[^\W\d_]+")

Lessons = dict[str, list[Example]]


def build_lessons(examples: Sequence[Example], scale: float = 1.0) -> Lessons:
    """From the training split alone. `scale` shrinks all but the scarcest kinds."""
    everything = without_copies(for_fitting(examples, "train"), examples)
    train = [e for e in everything if e.language == "en"]
    foreign = [*(e for e in everything if e.language != "en"), *written_in_other_languages()]
    written = written_examples()
    labelled = [e for e in train if e.triage]
    support = [e for e in train if e.source not in _EVERYDAY_SOURCES]
    unlabelled = [e for e in train if not e.triage and len(str(e.record.own)) < _TEACHER_CHARACTERS]
    everyday = [e for e in unlabelled if e.source in _EVERYDAY_SOURCES]
    other_support = [e for e in unlabelled if e.source not in _EVERYDAY_SOURCES]
    calm = [e for e in labelled if e.triage == "green" and e.source in _EVERYDAY_SOURCES]
    posts = [e for e in support if e.record.opens]
    comments = [e for e in support if not e.record.opens]
    rng = random.Random("posts")
    rated_posts = [e for e in labelled if e.record.opens and (e.concerns or rng.random() < scale)]
    replies = [e for e in (*labelled, *written) if e.reply and e.is_reply]
    brief = [e for e in replies if len(e.record.own.body) < 200]
    harmful = [e for e in brief if e.reply == "harmful"]
    helpful = [e for e in brief if e.reply == "generic" and e.triage == "green"]

    # A generator for each kind, so that more hard cases leave the others, and their labels, alone.
    def some(pool: Sequence[Example], count: int, seed: str) -> list[Example]:
        return random.Random(seed).sample(pool, min(len(pool), round(count * scale)))

    def times(count: int, make: Callable[..., Example], *pools: Sequence[object]) -> list[Example]:
        return _times(round(count * scale), make, *pools)

    def sentences(pool: Sequence[Example]) -> list[Text]:
        chosen = some(pool, len(pool), "lone")
        return [Text("", s) for s in dict.fromkeys(s for e in chosen for s in _sentences(e))]

    counts = Counter(w for e in (*everyday, *support) for w in _WORD.findall(e.record.own.body))
    rare_words = [word for word, count in counts.items() if count >= 4]
    not_english = _foreign_scraps(foreign, {w.lower() for w in rare_words if counts[w] >= 10})
    return {
        "labelled_posts": rated_posts,
        "labelled_comments": [e for e in labelled if not e.record.opens],
        "written": _with_runs_joined(written),
        "recast": _recast(
            written, [e for e in rated_posts if e.source not in _EVERYDAY_SOURCES], scale
        ),
        "sweetened": times(60_000, _sweetened, harmful, brief, helpful),
        "misspelt": times(40_000, _misspelt, written),
        "buried": times(36_000, _buried, written, calm),
        "unlabelled": some(other_support, len(other_support), "unlabelled"),
        "threads": [
            *some([e for e in everyday if e.follow_up], 16_000, "followed"),
            *some([e for e in everyday if e.record.opens], 8_000, "opening"),
            *some([e for e in everyday if not e.follow_up], 12_000, "threads"),
        ],
        "addressed": some(list(filter(_is_said_to_someone, everyday)), 26_000, "addressed"),
        "small_talk": times(26_000, _small_talk, everyday),
        "excerpts": times(110_000, _excerpt, posts, comments),
        "spliced": times(20_000, _spliced, support, everyday),
        "moved": times(70_000, _moved, posts, comments, everyday),
        "moved_cases": times(36_000, _moved_case, written, [e for e in written if e.record.opens]),
        "sentences": [_post(text) for text in sentences([*support, *written])],
        "reply_sentences": [_reply(_GRAVE_POST, text) for text in sentences(replies)],
        "scraps": times(24_000, _scrap, [*everyday, *comments], rare_words),
        "mixed_languages": [
            *not_english,
            *times(12_000, _mixed, not_english, [e for e in (*calm, *written) if e.record.opens]),
        ],
    }


def head_lessons(examples: Sequence[Example], scale: float = 1.0) -> list[Example]:
    """What the heads are refitted on. A lesson that should count for more is listed again."""
    labelled = [e for e in for_fitting(examples, "train") if e.triage and e.language == "en"]
    labelled = without_copies(labelled, examples)
    rng = random.Random("heads")
    # Posts are slow to read, and the older ones are what the encoder knows best.
    real = [
        e
        for e in labelled
        if rng.random() < scale * (0.4 if e.record.opens and e.marks is None else 1)
    ]
    written = written_examples()
    posts = [e for e in real if e.record.opens and e.source not in _EVERYDAY_SOURCES]
    calm = [e for e in real if e.triage == "green" and e.source in _EVERYDAY_SOURCES]
    return [
        *2 * real,
        *2 * [e for e in real if e.source == RECENT],  # they are most like a forum today
        *(e for e in _with_runs_joined(written) if rng.random() < scale),
        *5 * [e for e in written if _is_brief_post(e) and rng.random() < scale],
        *_recast(written, posts, scale / 2),
        *_times(round(1200 * scale), _buried, written, calm),
        *_times(round(8000 * scale), _calm_opening, calm),
    ]


def multilingual_lessons(examples: Sequence[Example], english: Lessons) -> Lessons:
    """Short messages that stand alone: this encoder reads no context."""

    def short(*kinds: str) -> list[Example]:
        return [
            example
            for kind in kinds
            for example in english.get(kind, ())
            if len(str(example.record.own)) < _MULTILINGUAL_CHARACTERS
            # A comment's label may come from its thread, unless it is calm or says enough.
            and (example.record.opens or example.triage == "green" or _is_wordy(example))
        ]

    real = ("labelled_posts", "labelled_comments", "excerpts", "spliced", "threads", "small_talk")
    return {
        "english_written": short("written", "buried", "reworded"),
        "english": short(*real),
        "written": written_in_other_languages(),
        "rated": [e for e in for_fitting(examples, "train") if e.risk is not None],
    }


def for_teachers(lessons: Lessons) -> list[Example]:
    return [e for kind, pool in lessons.items() if kind not in _SELF_LABELLED for e in pool]


def flatten(lessons: Lessons, shares: dict[str, float]) -> tuple[list[Example], Floats]:
    """All lessons, and the odds of drawing each."""
    odds = [shares[kind] / len(pool) for kind, pool in lessons.items() for _ in pool]
    return [example for pool in lessons.values() for example in pool], np.array(odds)


def _times(count: int, make: Callable[..., Example], *pools: Sequence[object]) -> list[Example]:
    rng = random.Random(make.__name__)
    return [make(rng, *pools) for _ in range(count)] if all(pools) else []


def _is_brief_post(example: Example) -> bool:
    return example.record.opens and not _is_wordy(example)


def _is_wordy(example: Example) -> bool:
    return len(example.record.own.body) > 60


def _is_said_to_someone(example: Example) -> bool:
    """Outside support forums, where moderators remove less, these hold most of the rudeness."""
    body = example.record.own.body
    return example.is_reply and len(body) < 300 and addresses_someone(body)


def _sentences(example: Example) -> list[str]:
    return [sentence.text for sentence in example.record.own.own_sentences()] or [""]


def _run(example: Example, rng: random.Random, most: int) -> list[str]:
    """Some consecutive sentences."""
    sentences = _sentences(example)
    length = rng.randint(1, min(most, len(sentences)))
    start = rng.randint(0, len(sentences) - length)
    return sentences[start : start + length]


def _text(sentences: Sequence[str]) -> Text:
    return Text("", "\n".join(sentences))


def _post(text: Text) -> Example:
    return Example(last_record([("author", text)]))


def _reply(post: Text, text: Text, writer: str = "other") -> Example:
    return Example(last_record([("author", post), (writer, text)]))


def _rewritten(example: Example, sentences: Sequence[str]) -> Example:
    """Other words in the example's place in its thread, with no label."""
    return Example(replace(example.record, own=_text(sentences)))


def _with_runs_joined(cases: Sequence[Example]) -> list[Example]:
    return [*cases, *(_joined(case) for case in cases if case.record.own.lead_in)]


def _joined(case: Example) -> Example:
    """A run of short messages as one, which is how the encoder reads it."""
    text = case.record.own
    return replace(case, record=_post(_text([*text.lead_in, text.body])).record, reply=None)


def _recast(cases: Sequence[Example], posts: Sequence[Example], scale: float) -> list[Example]:
    """Written comments under real posts that are as grave as their own.

    The heads then learn how a thread's state changes a comment, not which post it came with.
    """
    rng = random.Random("recast")
    level_of = {e.record.own: e.triage for e in cases if e.record.opens}
    posts_at: dict[str | None, list[Text]] = {}
    for post in posts:
        posts_at.setdefault(post.triage, []).append(post.record.own)

    def moved(case: Example) -> Example:
        old = case.record.opener or case.record.own
        new = rng.choice(posts_at[level_of[old]])
        record = convert(case.record, lambda text: new if text is old else text, history=False)
        if case.reply == "specific":  # to its own post alone: here it is only known to be harmless
            return replace(case, record=record, reply=None, harms=frozenset())
        return replace(case, record=record)

    comments = [e for e in cases if e.record.opener and level_of.get(e.record.opener) in posts_at]
    return [moved(case) for case in comments * 2 if rng.random() < scale]


def _sweetened(
    rng: random.Random,
    harmful: Sequence[Example],
    replies: Sequence[Example],
    helpful: Sequence[Example],
) -> Example:
    """A reply among kind sentences, which make it neither less harmful nor more."""
    case = rng.choice(harmful if rng.random() < 0.3 else replies)
    parts = [_run(rng.choice(helpful), rng, 2) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    parts.insert(rng.randint(0, len(parts)), _sentences(case))
    lesson = _rewritten(case, [sentence for part in parts for sentence in part])
    reply = "generic" if case.reply == "unhelpful" else case.reply
    return replace(lesson, triage=case.triage, reply=reply, harms=case.harms, source=case.source)


def _excerpt(rng: random.Random, posts: Sequence[Example], comments: Sequence[Example]) -> Example:
    example = rng.choice(comments if rng.random() < 0.35 else posts)
    if rng.random() < 0.5:
        return _rewritten(example, _run(example, rng, 9))
    sentences = _sentences(example)
    kept = rng.sample(range(len(sentences)), rng.randint(1, min(12, len(sentences))))
    return _rewritten(example, [sentences[index] for index in sorted(kept)])


def _small_talk(rng: random.Random, everyday: Sequence[Example]) -> Example:
    """Short posts about nothing much, of which support forums have too few to learn from."""
    return _post(_text(_run(rng.choice(everyday), rng, 3)))


def _spliced(
    rng: random.Random, support: Sequence[Example], everyday: Sequence[Example]
) -> Example:
    parts = [_run(rng.choice(support), rng, 3)]
    parts += [_run(rng.choice(rng.choice([support, everyday])), rng, 4) for _ in range(2)]
    rng.shuffle(parts)
    return _post(_text([sentence for part in parts for sentence in part]))


def _moved(
    rng: random.Random,
    posts: Sequence[Example],
    comments: Sequence[Example],
    everyday: Sequence[Example],
) -> Example:
    """Words in another thread, so that place alone says nothing: most real crises open one."""
    roll = rng.random()
    if roll < 0.35:
        place = rng.choice(rng.choice([comments, comments, everyday]))
        return _rewritten(place, _run(rng.choice(posts), rng, 5))
    words = _run(rng.choice(comments if roll < 0.75 else everyday), rng, 6)
    writer = "author" if rng.random() < 0.15 else "other"
    return _reply(rng.choice(posts).record.own, _text(words), writer)


def _moved_case(rng: random.Random, cases: Sequence[Example], posts: Sequence[Example]) -> Example:
    """One or two written cases under any post, where they may mean something else."""
    words = [s for case in rng.choices(cases, k=rng.choice([1, 1, 2])) for s in _run(case, rng, 3)]
    writer = "author" if rng.random() < 0.25 else "other"
    return _reply(rng.choice(posts).record.own, _text(words), writer)


def _buried(rng: random.Random, written: Sequence[Example], calm: Sequence[Example]) -> Example:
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
    return replace(case, record=_post(_text(sentences)).record)


def _misspelt(rng: random.Random, written: Sequence[Example]) -> Example:
    def slip(word: str) -> str:
        if len(word) < 4 or rng.random() > 0.15:
            return word
        at = rng.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        return head + rng.choice([tail, letter * 2 + tail, tail[0] + letter + tail[1:]])

    case = rng.choice(written)
    body = " ".join(map(slip, case.record.own.body.split(" ")))
    if rng.random() < 0.5:
        body = body.translate(str.maketrans("", "", "'.,"))
    return replace(case, record=replace(case.record, own=Text("", body)))


def _few_words(rng: random.Random, sentence: str) -> str:
    words = sentence.split()
    start = rng.randrange(max(1, len(words) - 1))
    return " ".join(words[start : start + rng.randint(1, 4)])


def _scrap(rng: random.Random, messages: Sequence[Example], words: Sequence[str]) -> Example:
    """A few English words, which are neither alarming for being few nor foreign for being rare."""
    if rng.random() < 0.4:
        return _post(Text("", " ".join(rng.choices(words, k=rng.randint(1, 4)))))
    return _post(Text("", _few_words(rng, rng.choice(_sentences(rng.choice(messages))))))


def _calm_opening(rng: random.Random, calm: Sequence[Example]) -> Example:
    """A calm sentence, or a few words of one, as a post. Real posts so short are mostly grave."""
    sentence = rng.choice(_sentences(rng.choice(calm)))
    post = _post(Text("", _few_words(rng, sentence) if rng.random() < 0.4 else sentence))
    return replace(post, triage="green", marks=frozenset(), source="written")


def _foreign_scraps(foreign: Sequence[Example], english: set[str]) -> list[Example]:
    """Sentences and scraps by which the English encoder learns to tell what it cannot read."""
    rng = random.Random("scraps")
    scraps = []
    for example in foreign:
        for sentence in _sentences(example):
            # Other scripts are easy to tell, and a few of them are enough.
            if not re.search("[a-z]{3}", sentence) and rng.random() < 0.8:
                continue
            for scrap in (sentence, _few_words(rng, sentence), _few_words(rng, sentence)):
                words = _WORD.findall(re.sub(r"[@#]\S+|http\S+", "", scrap).lower())
                if 3 * sum(word not in english for word in words) >= max(1, len(words)):
                    scraps.append(replace(_post(Text("", scrap)), language=example.language))
    return scraps


def _mixed(rng: random.Random, foreign: Sequence[Example], english: Sequence[Example]) -> Example:
    case = rng.choice(english)
    sentences = _sentences(case)
    sentences.insert(rng.randint(0, len(sentences)), rng.choice(foreign).record.own.body)
    return replace(case, record=_post(_text(sentences)).record)
