"""Make core/accounts/given_names.txt from Faker's first names and a spelling dictionary.

pip install faker && apt install wamerican wbritish
python -m benchmarks.names.make_list /usr/share/dict/{american,british}-english
"""

import re
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import faker.providers.person
from babel import Locale
from huggingface_hub import hf_hub_download

from core.accounts.given_names import ALSO_A_WORD, LIST, NEVER_NAMES, folded

_HEADING = f"""\
# First names, from Faker (MIT licence, copyright 2012 Daniele Faraglia).
# {ALSO_A_WORD} marks an ordinary word too, by SCOWL (copyright 2000-2011 Kevin Atkinson).
# Made by benchmarks/names/make_list.py.
"""
_EVERYDAY = "max frank buck bud tad ivy ginger teddy atlas colon moody fuller walker chuck cal"


def first_names() -> dict[str, set[str]]:
    """Of three Latin letters or more, by language."""
    found: dict[str, set[str]] = {}
    for locale in iter_modules(faker.providers.person.__path__):
        provider = import_module(f"faker.providers.person.{locale.name}").Provider
        lists = (getattr(provider, n) for n in dir(provider) if re.match("first_.*names", n))
        names = (folded(n) for each in lists if not isinstance(each, property) for n in each)
        own = found.setdefault(locale.name[:2], set())
        own.update(name for name in names if re.fullmatch("[a-z]{3,}", name))
    return found


def main(dictionaries: list[str]) -> None:
    entries = {word for path in dictionaries for word in Path(path).read_text("utf-8").split()}
    # As people type them: "ive", "hes". A cased model has the commonest words in lower case.
    words = {word.replace("'", "") for word in entries if word.islower() or word[:2] == "I'"}
    vocabulary = hf_hub_download("google-bert/bert-base-cased", "vocab.txt")
    common = set(Path(vocabulary).read_text("utf-8").split())
    common |= set(_EVERYDAY.split())
    english = Locale("en")
    places = {folded(name) for name in (*english.territories.values(), *english.languages.values())}
    by_language, lines = first_names(), []
    for name in sorted(set().union(*by_language.values()) - NEVER_NAMES):
        is_known_name = name in by_language["en"] and name.capitalize() in entries
        if name in places and name not in by_language["en"]:
            continue
        if name not in common and (name not in words or is_known_name):
            is_doubtful = len(name) == 3 and not is_known_name  # as likely an abbreviation
            lines.append(name + ALSO_A_WORD * is_doubtful)
        elif is_known_name:
            lines.append(name + ALSO_A_WORD)
    LIST.write_text(_HEADING + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
