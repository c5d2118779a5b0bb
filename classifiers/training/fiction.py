"""The hard cases in `hard_cases/`: fiction, written and labelled by a language model.

A line is `who|triage|reply|reasons|text`. `post` opens a thread. `other` and `lead` answer that
post. `author` is its writer again, answering the latest `lead` if there is one.
"""

from pathlib import Path

from classifiers.data.examples import Example, Text, last_record

_FOLDER = Path(__file__).with_name("hard_cases")


def written_examples(for_heads: bool = False) -> list[Example]:
    """Those `for_heads` are kept from the encoder, which learns its own cases by heart.

    The heads need to see what it makes of words that it has not met.
    """
    examples = []
    earlier: list[tuple[str, Text]] = []
    for path in sorted(_FOLDER.glob("for_heads/*.txt" if for_heads else "*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            who, triage, reply, reasons, body = line.split("|")
            text = Text("", body.replace("\\n", "\n"))
            if who == "post":
                thread = earlier = [("author", text)]
            elif who == "author":
                thread = [*earlier, ("author", text)]
            else:
                thread = [earlier[0], ("other", text)]
                earlier = thread if who == "lead" else earlier
            found = frozenset(reasons.replace(",", " ").split())
            examples.append(
                Example(last_record(thread), triage, reply or None, found, source="written")
            )
    return examples
