"""Taking an erased member's name and titles out of the links to other people's posts."""

import re
from urllib.parse import quote, unquote

from core.accounts.masking import Masker

# Forums find a thread by its number, whatever stands in the place of its title.
_STAND_IN = "erased"
_TITLES = re.compile(
    r"""
      (?<=/t/)[^/?#]*[^/?#\d][^/?#]*(?=/\d)     # Discourse
    | (?<=/threads/)[^/?#]+(?=\.\d)             # XenForo
    """,
    re.VERBOSE,
)
_TITLES_AFTER_IDS = re.compile(r"(/comments/\w+/|/topic/\d+[/-](?!\d+(?:[/?#]|$)))[^/?#]+")
_SITE = re.compile(r"[^/]*//[^/?#]*|")
_PART = re.compile(r"[^/?#&=]+")
_PHRASE = re.compile(r"[^\W\d_]+(?:[-_+][^\W_]+)+[-_+][^\W\d_]+\b")
_STRUCTURE = re.compile(r"\d+|[a-z]|(?:comment|forum|post|thread|topic)s?", re.IGNORECASE)


def without_traces(url: str, names: Masker, *, in_their_thread: bool, community: str | None) -> str:
    """The link, which still leads to its post."""
    site = _SITE.match(url)
    rest = url[site.end() if site else 0 :]
    head = url.removesuffix(rest)
    if in_their_thread:
        rest = _TITLES_AFTER_IDS.sub(rf"\1{_STAND_IN}", _TITLES.sub(_STAND_IN, rest))

    def clean(found: re.Match[str]) -> str:
        part = unquote(found[0])
        if _STRUCTURE.fullmatch(part) or _words(part) == _words(community or ""):
            return found[0]
        if in_their_thread:
            part = _PHRASE.sub(_STAND_IN, part)
        spaced = part.replace("_", " ")
        for name in names.named_in(spaced):
            for each in reversed(list(re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", spaced))):
                part = part[: each.start()] + _STAND_IN + part[each.end() :]
            spaced = part.replace("_", " ")
        return found[0] if part == unquote(found[0]) else quote(part, safe="+")

    return head + _PART.sub(clean, rest)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
