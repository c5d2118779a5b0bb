"""The stages from lessons to the shipped weights. Each leaves its result in `work`."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import LogisticRegression

from classifiers.arrays import Floats
from classifiers.data.examples import Example, Text
from classifiers.data.folder import RECENT, for_fitting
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
from classifiers.heads.network import MATRICES, hidden_layer, network_inputs
from classifiers.heads.thresholds import Thresholds
from classifiers.labels import COLUMNS
from classifiers.models import Models, shipped_heads
from classifiers.records import Reading, Record
from classifiers.training.batches import Material, lesson_targets
from classifiers.training.calibration import calibrated, is_unpicked
from classifiers.training.fiction import written_for_tuning
from classifiers.training.fitting import Weights, device, fit
from classifiers.training.forecaster import calibrate_interval, fit_forecaster
from classifiers.training.lessons import (
    MULTILINGUAL_SHARES,
    SELF_TAUGHT_SHARES,
    SHARES,
    Lessons,
    build_lessons,
    flatten,
    for_teachers,
    multilingual_lessons,
)
from classifiers.training.opinions import save_opinions
from classifiers.training.preparation import conditions, for_each, label_loss, tone_of
from classifiers.training.rewording import reworded
from classifiers.training.student import (
    EnglishStudent,
    MultilingualStudent,
    Schedule,
    all_logits,
    thin_vectors,
    train_student,
)

_NETWORK_FILE, _GRU_FILE = "network.safetensors", "gru.safetensors"
_REFIT_LESSONS, _REFIT_BATCH = 30_000, 128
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
        pool, odds = flatten(self.lessons, self._shares)
        size = min(len(pool) // 2, _REFIT_LESSONS)
        drawn = np.random.default_rng(1).choice(len(pool), size, replace=False, p=odds / odds.sum())
        sample = [pool[row] for row in drawn if pool[row].language == "en"]
        log.info("Refitting the heads")
        start = load_file(self.work / _NETWORK_FILE)
        sample += [e for e in sample if e.source == RECENT]  # they are most like a forum today
        records, targets = self.read(sample), lesson_targets(sample, self.work)
        network = _refit_concerns(_refit(start, records, targets), records, targets)

        heads = Heads(fingerprint(self.work), network, {}, Thresholds())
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


def _refit(
    start: dict[str, np.ndarray], records: Sequence[Record[Reading]], targets: np.ndarray
) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    model = Weights(start).to(device())
    columns = network_inputs(records).items()
    inputs = {name: torch.from_numpy(column).float().to(device()) for name, column in columns}
    wanted, supposed = (torch.from_numpy(a).to(device()) for a in (targets, conditions(targets)))
    batches = [rows for _ in range(2) for rows in torch.randperm(len(records)).split(_REFIT_BATCH)]

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        thinned = thin_vectors({name: column[rows] for name, column in inputs.items()}, 0.1)
        hidden = hidden_layer(model.named(), thinned)
        return label_loss(all_logits(model.named(), hidden), wanted[rows], supposed[rows])

    fit(model, lambda step: batches[step:], loss_of, len(batches), 1e-4)
    return model.arrays()


def _refit_concerns(
    network: dict[str, np.ndarray], records: Sequence[Record[Reading]], targets: np.ndarray
) -> dict[str, np.ndarray]:
    """All but the commonest, with their examples weighted up: most urgent posts are of suicide."""
    at = COLUMNS["concerns"]
    known = np.isfinite(targets[:, at.start]) & (conditions(targets)[:, at.start] > 0.5)
    means = np.array([record.own.mean for record in compress(records, known)], float)
    from_hidden, bias = network["concerns"].copy(), network["concerns.bias"].copy()
    from_mean = np.zeros(MATRICES["concerns.mean"])
    for column, present in enumerate((targets[known, at] > 0.5).T):
        if 0 < present.mean() < 0.5:
            emphasis = {True: present.mean() ** -0.5, False: 1}
            fitted = LogisticRegression(C=0.1, class_weight=emphasis, max_iter=500).fit(
                means, present
            )
            from_hidden[:, column], from_mean[:, column] = 0, fitted.coef_[0]
            bias[column] = fitted.intercept_[0]
    return {**network, "concerns": from_hidden, "concerns.mean": from_mean, "concerns.bias": bias}
