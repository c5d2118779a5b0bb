"""Reading a LIWC dictionary. None is shipped: it is the operator's own, under their licence."""

import re
from pathlib import Path

from classifiers.errors import ModelError

_CATEGORY = re.compile(r"\s*(\d+)\s+(\S+)")
# LIWC 2007 makes a few codes depend on the words around: `(02 134)125/464`, `<of>131/125`.
# The code after the slash, which holds otherwise, is the one that is kept.
_CONDITION = re.compile(r"(?:\([\d ]+\)|<\w+>)\d+/?")
_ENTRY = re.compile(r"\s*(\S.*?)((?:\s+\d+)+)\s*")
_PLAIN_ENTRY = re.compile(r"[^\W_][\w' -]*(?<=\w)\*?")


def read_liwc(path: Path) -> dict[str, list[str]]:
    """Each category's entries. Emoticons, and entries that name a category, are left out."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ModelError(f"The LIWC dictionary {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ModelError(f"The LIWC dictionary {path} is not UTF-8. Save it as that.") from None
    sections = re.split(r"(?m)^[ \t]*%[ \t]*$", text)
    if len(sections) != 3:
        raise ModelError(f"{path} is not a LIWC .dic file, which has two lines of `%` alone.")
    found = filter(None, map(_CATEGORY.match, sections[1].splitlines()))
    names = {int(category[1]): category[2].lower() for category in found}
    categories: dict[str, list[str]] = {name: [] for name in names.values()}
    for line in sections[2].splitlines():
        entry = _ENTRY.fullmatch(_CONDITION.sub("", line))
        if entry and _PLAIN_ENTRY.fullmatch(entry[1]):
            for code in map(int, entry[2].split()):
                if code not in names:
                    raise ModelError(f"{path} uses category {code}, which its heading lacks.")
                categories[names[code]].append(entry[1])
    if not any(categories.values()):
        raise ModelError(f"The LIWC dictionary {path} holds no words.")
    return categories
