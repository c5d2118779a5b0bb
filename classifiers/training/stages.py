"""The stages from lessons to the shipped weights. Each leaves its result in `work`."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from classifiers.arrays import Floats
from classifiers.data.examples import Example, Text
from classifiers.data.folder import for_fitting
from classifiers.data.reading import read_records
from classifiers.encoder.reader import Reader, load_reader
from classifiers.encoder.weights import (
    ENGLISH,
    HEADS_FILE,
    MULTILINGUAL,
    SHIPPED,
    BaseEncoder,
    find_base,
    fingerprint,
)
from classifiers.encoder.windows import Vocabulary, load_vocabulary
from classifiers.heads.heads import Heads
from classifiers.heads.thresholds import Thresholds
from classifiers.models import Models, shipped_heads
from classifiers.records import Reading, Record
from classifiers.training.batches import Material
from classifiers.training.calibration import calibrated, is_unpicked
from classifiers.training.fiction import written_for_tuning
from classifiers.training.forecaster import calibrate_interval, fit_forecaster
from classifiers.training.lessons import (
    MULTILINGUAL_SHARES,
    SELF_TAUGHT_SHARES,
    SHARES,
    Lessons,
    build_lessons,
    flatten,
    for_teachers,
    head_lessons,
    multilingual_lessons,
)
from classifiers.training.opinions import save_opinions
from classifiers.training.preparation import for_each, tone_of
from classifiers.training.refitting import refit_heads
from classifiers.training.rewording import reworded
from classifiers.training.student import (
    EnglishStudent,
    MultilingualStudent,
    Schedule,
    train_student,
)

_NETWORK_FILE, _GRU_FILE = "network.safetensors", "gru.safetensors"
_TONE_SOURCES = ("support_threads", "student_threads")

log = logging.getLogger(__name__)


@dataclass
class Training:
    examples: Sequence[Example]
    work: Path
    base_dir: Path | None = None
    scale: float = 1.0
    teacher: str | None = None  # a large model. Without one, the starting models teach
    start: Path = SHIPPED  # the weights that it continues from
    _readings: dict[Text, Reading] = field(default_factory=dict)
    _first_readings: dict[Text, Reading] = field(default_factory=dict)

    @cached_property
    def lessons(self) -> Lessons:
        lessons = build_lessons(self.examples, self.scale)
        if self.teacher:
            path = self.work / "reworded.json"
            lessons["reworded"] = reworded(lessons, path, self.teacher, self.scale)
        return {kind: lessons[kind] for kind in self._shares}

    @cached_property
    def dev(self) -> list[Example]:
        return list(filter(is_unpicked, for_fitting(self.examples, "dev")))

    def teach_by_itself(self) -> None:
        """The starting models label the old lessons, so that nothing is forgotten."""
        path = self.work / "teacher-start.npz"
        old = {
            k: pool for k, pool in self.lessons.items() if k not in ("labelled_comments", "written")
        }
        if not path.exists():
            log.info("The starting models are labelling lessons")
            records = [example.record for example in for_teachers(old)]
            read = read_records(self._first_models.reader, records, False, self._first_readings)
            save_opinions(path, records, np.hstack(self._first_models.heads.chances(read)))

    def distil(self, schedule: Schedule) -> None:
        """Train the English encoder on the labels and on the teachers' chances."""
        torch.manual_seed(0)
        examples, odds = flatten(self.lessons, self._shares)
        context = None
        if not self.teacher:  # encoding the earlier messages too would triple the time
            log.info("The starting models are reading the lessons' threads")
            context = self._first_readings
            earlier = [replace(e.record, own=Text("", "")) for e in examples]
            read_records(self._first_models.reader, earlier, False, context)
        dev = self.dev if self.teacher else []
        material = Material([*examples, *dev], self._vocabulary(ENGLISH), self.work, context)
        odds *= material.emphasis()[: len(odds)]
        student = EnglishStudent(find_base(self.base_dir), self.start)
        log.info("Training the English encoder on %d lessons", len(examples))
        train_student(student, material, odds, schedule, self.work / "english.checkpoint")
        save_file(student.network.arrays(), self.work / _NETWORK_FILE)
        student.save(self.work / ENGLISH.difference)

    def distil_multilingual(self, schedule: Schedule) -> None:
        torch.manual_seed(0)
        lessons = multilingual_lessons(self.examples, self.lessons)
        examples, odds = flatten(lessons, MULTILINGUAL_SHARES)
        material = Material(examples, self._vocabulary(MULTILINGUAL), self.work, context={})
        student = MultilingualStudent(find_base(self.base_dir, MULTILINGUAL))
        log.info("Training the multilingual encoder on %d lessons", len(examples))
        train_student(student, material, odds, schedule, self.work / "multilingual.checkpoint")
        student.save(self.work / MULTILINGUAL.difference)

    def fit_forecast(self) -> None:
        def follow_ups(split: str) -> tuple[list[Record[Reading]], Floats]:
            chosen = [
                e
                for e in for_fitting(self.examples, split)
                if e.follow_up
                and e.source in _TONE_SOURCES
                # Whole threads, whose messages are read once for all their follow-ups.
                and zlib.crc32(e.thread.encode()) % 1000 < 1000 * self.scale
            ]
            texts = [example.follow_up for example in chosen if example.follow_up]
            tones = for_each(tone_of, texts)
            return self.read(chosen, history=True), np.array([tones[text] for text in texts])

        log.info("Fitting the tone forecast")
        gru = fit_forecaster(
            *follow_ups("train"), shipped_heads(self.start).gru, epochs=2, rate=3e-4
        )
        gru = calibrate_interval(gru, *follow_ups("dev"))
        save_file(gru, self.work / _GRU_FILE)

    def finish(self) -> None:
        """Fit the heads, their calibration and thresholds on the quantised encoders' vectors."""
        log.info("Refitting the heads")
        lessons = head_lessons(self.examples, min(1, 10 * self.scale))
        start = Heads(
            fingerprint(self.work), load_file(self.work / _NETWORK_FILE), {}, Thresholds()
        )
        heads = refit_heads(start, lessons, self.read(lessons))

        dev = [e for e in for_fitting(self.examples, "dev") if e.triage or e.risk is not None]
        dev += written_for_tuning()
        heads = calibrated(heads, dev, self.read(dev))
        log.info("%s", heads.thresholds)
        whole = replace(heads, gru=load_file(self.work / _GRU_FILE))
        (self.work / HEADS_FILE).write_bytes(whole.to_bytes())

    def read(self, chosen: Sequence[Example], history: bool = False) -> list[Record[Reading]]:
        return read_records(self._reader, [e.record for e in chosen], history, self._readings)

    @property
    def _shares(self) -> dict[str, float]:
        return SHARES if self.teacher else SELF_TAUGHT_SHARES

    @cached_property
    def _first_models(self) -> Models:
        return Models.load(self.work / "built", self.base_dir, self.start)

    @cached_property
    def _reader(self) -> Reader:
        return load_reader(self.work / "built", self.work, self.base_dir)

    def _vocabulary(self, base: BaseEncoder) -> Vocabulary:
        return load_vocabulary(find_base(self.base_dir, base) / base.vocabulary)
