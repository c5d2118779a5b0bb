"""`lightkeeper evaluate`: measuring the models on a data folder or an operator's labelled file."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from classifiers.baselines.cache import Cache
from classifiers.baselines.silveira.vectors import DISTILBERT
from classifiers.errors import ModelError
from classifiers.evaluation.behaviour import behaviour_tables
from classifiers.evaluation.bench import Bench
from classifiers.evaluation.bootstrap import RESAMPLES
from classifiers.evaluation.dataset import Dataset, folder_dataset, own_dataset
from classifiers.evaluation.highlights import highlight_tables
from classifiers.evaluation.replies import reply_tables
from classifiers.evaluation.tables import MetricTable, as_json, printable
from classifiers.evaluation.threads import thread_tables
from classifiers.evaluation.triage import triage_tables
from classifiers.models import Models
from core.errors import InvalidInputError, LightkeeperError, UnavailableError
from core.jobs import Progress
from core.reporting.files import save
from core.research import evaluation_second_reader as second
from core.research.evaluation_choices import EvaluationPart, EvaluationSplit
from core.research.evaluation_file import NO_TRIAGE_LABELS, read_labelled, scratch_store
from core.research.evaluation_trial import trial_tables, try_examples
from core.scoring.models import shipped_models
from core.scoring.second_reader.client import SecondReader
from core.settings import Environment
from core.sources.options import ReadOptions

_Measure = Callable[[Bench], Iterator[MetricTable]]
_SUFFIXES = (".md", ".json")
_NO_TRIAGE = f"{NO_TRIAGE_LABELS}. --only tone needs no labels"
_LACKS = {
    EvaluationPart.SENSITIVITY: _NO_TRIAGE,
    EvaluationPart.TRIAGE: _NO_TRIAGE,
    EvaluationPart.HIGHLIGHTS: _NO_TRIAGE,
    EvaluationPart.REPLIES: "no comment by someone other than its thread's author has a reply "
    "label. Name their column with --reply-column",
    EvaluationPart.THREADS: "it needs a data folder with recent threads and their detailed labels",
    EvaluationPart.SECOND_READER: "it needs LIGHTKEEPER_READER_URL, and labelled messages",
    EvaluationPart.TONE: "in no thread does the author write again after someone else",
}


@dataclass(frozen=True)
class EvaluationRequest:
    data: Path | None
    sections: Collection[EvaluationPart] = ()  # none: all that the data allows
    split: EvaluationSplit | None = None
    baselines: bool = True
    reading: ReadOptions = field(default_factory=ReadOptions)
    reply_column: str | None = None
    tone_encoder: str | None = None
    show_words: bool = False  # of the misses


class Evaluation:
    """`report` hears each step, and each row that was refused, but never a member's words."""

    def __init__(
        self,
        request: EvaluationRequest,
        environment: Environment,
        report: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._request, self._environment, self._report = request, environment, report
        self._tables: list[MetricTable] = []
        self.refused_rows = 0
        with _explained():
            self._dataset = self._read()
        self._sections = self._choose_sections()
        self._models = shipped_models(environment)

    @property
    def heading(self) -> str:
        return (
            f"Models {self._models.version}, measured on {self._dataset.description}. In brackets: "
            f"95% intervals from {RESAMPLES:,} resamples of whole threads.\n"
        )

    def tables(self) -> Iterator[MetricTable]:
        """Each as soon as it is ready."""
        environment, request = self._environment, self._request
        # On matrices this small, BLAS threads only spin.
        with _explained(), threadpool_limits(1, "blas"):
            bench = Bench(
                self._dataset,
                self._models,
                Cache(environment.evaluation_cache),
                request.baselines,
                environment.liwc,
                request.tone_encoder or DISTILBERT,
                self._report,
            )
            measure: dict[EvaluationPart, _Measure] = {
                **_MEASURE,
                EvaluationPart.SENSITIVITY: self._sensitivity_tables,
                EvaluationPart.SECOND_READER: self._second_reader_tables,
                EvaluationPart.BEHAVIOUR: self._behaviour_tables,
            }
            for section in self._sections:
                self._report(f"Measuring {section}")
                for table in measure[section](bench):
                    self._tables.append(table)
                    yield table

    def save(self, path: Path) -> None:
        """The tables so far, in the format that the file's name says."""
        if path.suffix.lower() == ".json":
            facts = {"model_version": self._models.version, "data": self._dataset.description}
            text = as_json(facts, self._tables)
        else:
            text = "\n".join([self.heading, *(table.markdown() for table in self._tables)])
        save([text.encode()], path)

    def _sensitivity_tables(self, bench: Bench) -> Iterator[MetricTable]:
        labelled = self._dataset.triage.measured
        trial = try_examples(labelled, self._dataset.traffic, bench.models, bench.readings.of)
        return trial_tables(trial, labelled, self._request.show_words)

    def _second_reader_tables(self, bench: Bench) -> Iterator[MetricTable]:
        request = self._request
        if request.data is None or (reader := self._second_reader()) is None:
            return
        with scratch_store(self._environment) as store:
            if self._is_folder:
                truth = second.stage_recent_threads(store, request.data, self._dataset.recent)
            else:
                truth = second.stage_file(
                    store, request.data, request.reading, request.reply_column
                )
            twice = second.read_twice(store, bench.models, reader, truth, self._report_tenths())
        yield second.labelled_table(reader.model, truth, twice)

    def _behaviour_tables(self, bench: Bench) -> Iterator[MetricTable]:
        environment = self._environment
        plain = Models.load(environment.model_cache, environment.base_model, spelling_rules=False)
        yield from behaviour_tables(bench.models, plain)
        if reader := self._second_reader():
            progress = self._report_tenths()
            results = second.behaviour_results(environment, bench.models, reader, progress)
            yield second.behaviour_table(reader.model, results)

    def _second_reader(self) -> SecondReader | None:
        """Unless it was asked for by name, its trouble costs the other figures nothing."""
        try:
            return second.permitted_reader(self._environment)
        except LightkeeperError as error:
            if EvaluationPart.SECOND_READER in self._request.sections:
                raise
            self._report(f"Left out: {error}")
            return None

    def _report_tenths(self) -> Progress:
        report_once = cache(self._report)
        return lambda step, done: report_once(f"{step}: {int(done * 10) * 10}% of the whole")

    @property
    def _is_folder(self) -> bool:
        return self._request.data is not None and (self._request.data / "labels.tsv").is_file()

    def _read(self) -> Dataset:
        request, is_folder = self._request, self._is_folder
        if request.split and not is_folder:
            raise InvalidInputError("--split is for a data folder, which holds a labels.tsv.")
        if request.data is None:
            return own_dataset([], "the behaviour suite")
        self._report("Reading the data")
        if is_folder:
            if request.reply_column or request.reading != ReadOptions():
                raise InvalidInputError("A data folder takes no options on how to read it.")
            return folder_dataset(request.data, request.split or EvaluationSplit.TEST)
        examples, outcome = read_labelled(
            request.data, request.reading, self._environment, request.reply_column
        )
        self.refused_rows = outcome.problem_count
        for problem in outcome.problems:
            self._report(printable(problem))
        if not examples:
            raise InvalidInputError(f"No message could be read from {request.data}.")
        if self.refused_rows:
            self._report(f"Refused, and left out of every figure: {self.refused_rows:,}.")
        return own_dataset(examples, "your own file")

    def _choose_sections(self) -> list[EvaluationPart]:
        dataset, request = self._dataset, self._request
        labelled = (
            dataset.recent
            if self._is_folder
            else dataset.triage.measured + dataset.replies.measured
        )
        measured = {
            EvaluationPart.SECOND_READER: labelled if self._environment.reader_url else [],
            EvaluationPart.SENSITIVITY: dataset.triage.measured,
            EvaluationPart.TRIAGE: dataset.triage.measured,
            EvaluationPart.HIGHLIGHTS: dataset.triage.measured,
            EvaluationPart.REPLIES: dataset.replies.measured,
            EvaluationPart.THREADS: dataset.recent,
            EvaluationPart.TONE: dataset.tone.measured,
        }
        lacking = [section for section, examples in measured.items() if not examples]
        needed = request.sections or [
            EvaluationPart.REPLIES if request.reply_column else EvaluationPart.TRIAGE
        ]
        if missing := [section for section in lacking if section in needed]:
            if request.data is None:
                raise InvalidInputError(
                    "Name a data folder or a labelled file, or add --only behaviour."
                )
            raise InvalidInputError(f"Cannot measure {missing[0]}: {_LACKS[missing[0]]}.")
        return [
            s
            for s in EvaluationPart
            if s in (request.sections or EvaluationPart) and s not in lacking
        ]


def _tone_tables(bench: Bench) -> Iterator[MetricTable]:
    from classifiers.evaluation.tone import tone_tables  # it imports torch

    return tone_tables(bench)


_MEASURE: dict[EvaluationPart, _Measure] = {
    EvaluationPart.TRIAGE: triage_tables,
    EvaluationPart.HIGHLIGHTS: highlight_tables,
    EvaluationPart.REPLIES: reply_tables,
    EvaluationPart.THREADS: thread_tables,
    EvaluationPart.TONE: _tone_tables,
}


def check_outputs(paths: Sequence[Path], data: Path | None) -> None:
    """Before the long work, not after it."""
    for path in paths:
        if path.suffix.lower() not in _SUFFIXES:
            raise InvalidInputError(f"Cannot write {path}: its name must end in .md or .json.")
        if not path.parent.is_dir():
            raise InvalidInputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if data and path.exists() and path.resolve().is_relative_to(data.resolve()):
            raise InvalidInputError(f"Cannot write {path}: it is part of the data.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise UnavailableError(str(error)) from None
