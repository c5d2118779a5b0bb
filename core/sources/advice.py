"""The readers' advice names options of the `import` command. This rewords it for other users."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

_QUOTED = r"""(?:'[^']*'|"'")+"""
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


@dataclass(frozen=True)
class OptionWording:
    """What someone who has no command line can do in place of each option."""

    controls: Mapping[str, str] = field(default_factory=dict)  # stands in the option's place
    fields: Mapping[str, str] = field(default_factory=dict)  # where its value is to be typed
    remedies: Mapping[str, str] = field(default_factory=dict)  # replaces its whole sentence

    def reword(self, line: str) -> str:
        """A sentence that names any other option is dropped, unless it is the first."""
        for option, name in self.controls.items():
            line = line.replace(option, name)
        for option in self.fields:
            line = re.sub(rf"({option})(?: ({_QUOTED}|\S*[^\s.,]))?", self._where_typed, line)
        fact, *rest = line.removesuffix(".").split(". ")
        options = dict.fromkeys(option for each in rest for option in _OPTION.findall(each))
        kept = [sentence for sentence in rest if not _OPTION.search(sentence)]
        remedies = [self.remedies[option] for option in options if option in self.remedies]
        return ". ".join([fact, *kept, *remedies]) + ("." if line.endswith(".") else "")

    def _where_typed(self, found: re.Match[str]) -> str:
        name, value = self.fields[found[1]], found[2] or ""
        typed = shlex.split(value)[0] if re.fullmatch(_QUOTED, value) else value
        return f"{typed} in {name}" if typed else name


UPLOAD_TERMS = OptionWording(
    controls={
        "--encoding": "“Encoding”",
        "--date-order day-first or --date-order month-first": "“Order of dates”",
        "--date-order": "“Order of dates”",
        "--timezone": "“Time zone”",
        "--markup": "“Markup”",
        "--no-header": "“No header row”",
        "--labels": "“Import labels”",
        "--private": "“Include private messages”",
        "--source": "“Forum”",
        "--queue": "“Open cases for old messages too”",
        "Import from it with --database and --query": "Add it on the Sources page",
    },
    fields={"--map": "“Columns”", "--ignore": "“Ignore columns”"},
)
SETTINGS_TERMS = OptionWording(
    remedies={
        "--map": "Name the right column in Settings, under “Columns with unusual names”",
        "--ignore": "Add a column that holds no member's words to “Columns to ignore”",
        "--timezone": "Give the “Time zone” in Settings",
        "--date-order": "Choose the “Order of dates” in Settings",
        "--private": "Have the query return each topic's archetype",
    }
)
API_TERMS = OptionWording(
    remedies={
        "--map": 'Send the words under the keys "title" and "body"',
        "--ignore": (
            'Send a member\'s words under "title" and "body", and leave other sentences out'
        ),
        "--timezone": "Send times like 2026-03-13T10:00:00Z",
        "--date-order": "Send times like 2026-03-13T10:00:00Z",
        "--private": 'Send each post\'s "topic_archetype"',
    }
)
PYTHON_TERMS = OptionWording(
    remedies={
        "--map": 'Name the column of text, as in body="answer", or give each column its own name',
        "--timezone": "Convert the times with pandas.to_datetime first",
        "--date-order": "Convert the dates with pandas.to_datetime first",
    }
)
