"""The patterns for child safety: what they find and find falsely, and what they cost.

Written cases are fiction, labelled by a model. Real posts are the data folder's test split, against
its model-labelled `minor` mark. Rules are counted after importing and scoring its real threads.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from classifiers.records import Text
from classifiers.text.child_safety import find_child_cues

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
