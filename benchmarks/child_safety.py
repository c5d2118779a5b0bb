"""Measure the patterns and rules for child safety.

    python -m benchmarks.child_safety DATA_FOLDER

The written cases are fiction. Real posts are the data folder's test split, against its
model-labelled `minor` mark. Nobody has judged the cases that open on the real threads, so those
measure load, not accuracy.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select

from classifiers.data.folder import RECENT, load_examples
from classifiers.records import Text
from classifiers.text.child_safety import find_child_cues
from core.accounts.access import COMMAND_LINE
from core.cases.children.ages import ADULT
from core.cases.children.display import SEVERAL
from core.cases.reasons import CHILD_SAFETY
from core.cli.scoring import score_with_progress
from core.sources.importing import import_files
from core.store import Store
from db.cases.children import approached_children
from db.tables.cases import FlagRow
from db.tables.children import InvitationRow, StatedAgeRow
from db.tables.forum import TextRow

CASES = Path(__file__).with_name("child_cases")
_CUES = {"age": "age", "invitation": "invitations", "disclosure": "discloses"}


class WrittenCase(NamedTuple):
    section: str  # such as "age" or "no age"
    words: str
    youngest: int | None

    def is_found(self) -> bool:
        """An age counts only if it is the right one."""
        cues = find_child_cues(Text("", self.words))
        if self.youngest:
            return "age" in cues and cues["age"].youngest == self.youngest
        return _CUES[self.section.removeprefix("no ")] in cues


def written_cases(split: str) -> Iterator[WrittenCase]:
    section = ""
    for line in (CASES / f"{split}.txt").read_text("utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif section == "age" and line:
            years, _, words = line.partition(" ")
            yield WrittenCase(section, words, int(years))
        elif section and line:
            yield WrittenCase(section, line, None)


def report_written() -> None:
    outcomes = [(case.section, case.is_found()) for case in written_cases("test")]
    found = Counter(section for section, is_found in outcomes if is_found)
    for section, count in Counter(section for section, _ in outcomes).items():
        print(f"Written, {section}: found in {found[section]} of {count}")


def report_real_posts(data: Path) -> None:
    marked: Counter[tuple[bool, bool]] = Counter()
    fired: Counter[str] = Counter()
    for example in load_examples(data, [RECENT, "support_posts"]):
        is_measured = example.split == "test" and example.marks is not None
        if not (is_measured or example.source == RECENT):
            continue
        cues = find_child_cues(example.record.own)
        is_child = "age" in cues and cues["age"].youngest < ADULT
        if is_measured:
            marked["minor" in (example.marks or ()), is_child] += 1
        if example.source == RECENT:
            fired.update(["all", *cues.keys() - {"spans"}, *["under 18"] * is_child])
    for is_minor in (True, False):
        count = marked[is_minor, True] + marked[is_minor, False]
        print(f"Real, marked minor {is_minor}: under 18 in {marked[is_minor, True]} of {count}")
    print(f"Messages of {RECENT} in which the patterns fire: {dict(fired)}")


def report_rules(store: Store, file: Path) -> None:
    import_files(store, COMMAND_LINE, [file], queue=True)
    start = time.process_time()
    score_with_progress(store)
    scoring = time.process_time() - start
    with store.read() as session:
        texts = [Text(*row) for row in session.execute(select(TextRow.title, TextRow.body))]
        causes = Counter(session.scalars(select(FlagRow.cause)))
        young = session.scalar(select(func.count()).where(StatedAgeRow.youngest < ADULT))
        invitations = session.scalar(select(func.count(InvitationRow.message_id.distinct())))
        patterns = len(approached_children(session, SEVERAL))
    start = time.process_time()
    for text in texts:
        find_child_cues(text)
    share = (time.process_time() - start) / scoring
    print(f"{file.name}: {len(texts):,} messages, {young} under 18, {invitations} invitations")
    print(f"Flags: { ({cause.value: causes[cause] for cause in CHILD_SAFETY}) }")
    print(f"Accounts that approached several children: {patterns}")
    print(f"The patterns take {share:.1%} of scoring's {scoring:.0f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    report_written()
    report_real_posts(data)
    with tempfile.TemporaryDirectory() as folder, Store.open(f"sqlite:///{folder}/s.db") as store:
        report_rules(store, data / "support_threads.jsonl.gz")


if __name__ == "__main__":
    main()
