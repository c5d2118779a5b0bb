"""Measure the second reader on recorded answers, so that any model can give them, anywhere.

    python -m benchmarks.second_reader DATA_FOLDER write REQUESTS_FOLDER
    python -m benchmarks.second_reader DATA_FOLDER replay ANSWERS_FOLDER

`write` saves the product's request for each labelled message in the test split of recent_threads,
as lines of {"id", "request"}, shuffled and with no labels. It saves them all, since which are sent
depends on the first reader and on earlier answers. `replay` reads lines of {"id", "answer"} from
every .jsonl file, and gives the product those that it asks for. Both folders hold real posts.
"""

import argparse
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from classifiers.data.folder import OWN_LABELS, RECENT, load_examples
from core.research.evaluation_file import scratch_store
from core.research.evaluation_second_reader import labelled_table, read_twice, stage_recent_threads
from core.scoring.models import shipped_models
from core.scoring.scorer import score_pending, tune_process
from core.scoring.second_reader.client import TEST_QUESTION
from core.scoring.second_reader.questions import (
    Question,
    SecondReaderError,
    parse_answer,
    question_about,
    request_body,
)
from core.settings import Environment
from core.store import Store
from db.research import all_messages
from db.scoring.second_opinions import SecondOpinion

PART = 250  # requests in a file
MODEL = "The recorded model"


class RecordedAnswers:
    def __init__(self, folder: Path, names: Mapping[int, str]) -> None:
        files = sorted(folder.glob("*.jsonl"))
        lines = (line for file in files for line in file.read_bytes().splitlines() if line.strip())
        self._answers = {row["id"]: row["answer"] for row in map(json.loads, lines)}
        self._names = names
        self.lacking = 0

    def ask(self, question: Question) -> SecondOpinion:
        if question is TEST_QUESTION:
            return parse_answer(question, '{"triage": "green"}', MODEL)
        if (answer := self._answers.get(self._names[question.message_id])) is None:
            self.lacking += 1
            raise SecondReaderError("No answer was recorded.")
        return parse_answer(
            question, answer if isinstance(answer, str) else json.dumps(answer), MODEL
        )


def write_requests(store: Store, names: Mapping[int, str], folder: Path) -> None:
    lines = []
    for message_id in sorted(names, key=lambda id_: hashlib.sha256(names[id_].encode()).digest()):
        if question := question_about(store, message_id):
            row = {"id": names[message_id], "request": request_body(question, "MODEL")}
            lines.append(json.dumps(row, ensure_ascii=False) + "\n")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number, start in enumerate(range(0, len(lines), PART), 1):
        part = "".join(lines[start : start + PART])
        (folder / f"part-{number:02}.jsonl").write_text(part, encoding="utf-8")
    print(f"Wrote {len(lines):,} requests to {folder}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("action", choices=["write", "replay"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    examples = [
        example
        for example in load_examples(options.data, [RECENT])
        if example.split == "test" and example.triage and example.label_file != OWN_LABELS
    ]
    environment = Environment()
    models = shipped_models(environment)
    tune_process()
    with scratch_store(environment) as store:
        truth = stage_recent_threads(store, options.data, examples)
        with store.read() as session:
            names = {row.id: row.external_id for row in all_messages(session) if row.id in truth}
        if options.action == "write":
            score_pending(store, models)  # a request depends on the message's language
            write_requests(store, names, options.folder)
            return
        answers = RecordedAnswers(options.folder, names)
        twice = read_twice(store, models, answers, truth, lambda *_: None)
    print(f"Models {models.version}.\n\n{labelled_table(MODEL, truth, twice).markdown()}")
    print(f"Requests that were sent, and have no recorded answer: {answers.lacking:,}.")


if __name__ == "__main__":
    main()
