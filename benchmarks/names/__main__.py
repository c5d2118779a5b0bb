"""How many names masking finds in the written cases, and how many other words it hides.

python -m benchmarks.names [dev|test]
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from core.accounts.masking import MASK, mask
from core.settings import Environment
from core.threads.name_finding import name_finder
from db.tables.forum import FoundName

_PIECE = re.compile(r"\[(?P<name>[^]]+)\]|(?P<other>[^[]+)")


def measure(lines: list[str], masked: Callable[[str], str]) -> str:
    """A name is found only if all of its letters are hidden."""
    found: dict[bool, list[bool]] = {True: [], False: []}  # by whether it is in lower case
    wrongly = others = 0
    for line in lines:
        rest = masked(re.sub(r"[][]", "", line))
        for piece in _PIECE.finditer(line):
            length = len(piece["name"] or piece["other"])
            shown, rest = rest[:length], rest[length:]
            if name := piece["name"]:
                found[name.islower()].append(not any(map(str.isalpha, shown)))
            else:
                wrongly += len(re.findall(f"{MASK}+", shown))
                others += len(piece["other"].split())
    every = found[True] + found[False]
    return (
        f"{sum(every)} of {len(every)} names ({sum(found[True])} of {len(found[True])} in lower "
        f"case); {wrongly} of {others} other words"
    )


def main(split: str = "test") -> None:
    written = Path(__file__).with_name(f"{split}.txt").read_text("utf-8").splitlines()
    lines = [line for line in written if not line.startswith("#")]
    find = name_finder(Environment())
    print("Default:", measure(lines, mask))
    print("With the model:", measure(lines, lambda text: mask(text, map(FoundName, find(text)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
