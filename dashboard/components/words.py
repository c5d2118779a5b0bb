"""Members' words as HTML: escaped, with the sentences that drove a label marked."""

from collections.abc import Iterable, Iterator

from markupsafe import Markup, escape

Highlight = tuple[str, int, int]
Span = tuple[int, int]


def spans_in(field: str, highlights: Iterable[Highlight], text: str) -> list[Span]:
    """The highlights of one field: in order, within the text, and with overlaps joined."""
    joined: list[Span] = []
    for start, end in sorted((start, end) for name, start, end in highlights if name == field):
        start, end = max(start, 0), min(end, len(text))
        if start >= end:
            continue
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def marked(
    text: str, field: str, highlights: Iterable[Highlight], quotations: Iterable[Highlight] = ()
) -> Markup:
    """The whole text, with its highlights marked and the scorer's quotations set apart."""
    spans = spans_in(field, highlights, text)
    pieces: list[Markup] = []
    done = 0
    for start, end in spans_in(field, quotations, text):
        # With the ">" before it.
        start = done + len(text[done:start].rstrip("> "))
        pieces += _mark(text, done, start, spans)
        quoted = Markup().join(_mark(text, start, end, spans))
        pieces.append(Markup('<span class="lk-quote">{}</span>').format(quoted))
        done = end
    return Markup().join([*pieces, *_mark(text, done, len(text), spans)])


def with_hits(text: str, hits: Iterable[Span]) -> Markup:
    return Markup().join(_mark(text, 0, len(text), list(hits)))


def flagged_sentences(title: str, body: str, highlights: Iterable[Highlight]) -> list[str]:
    highlights = list(highlights)
    return [
        text[start:end]
        for field, text in (("title", title), ("body", body))
        for start, end in spans_in(field, highlights, text)
    ]


def shorten(text: str, limit: int) -> str:
    text = " ".join(text.split(maxsplit=limit)[:limit])
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0] + "…"


def _mark(text: str, start: int, end: int, spans: list[Span]) -> Iterator[Markup]:
    for first, last in spans:
        first, last = max(first, start), min(last, end)
        if first < last:
            yield escape(text[start:first])
            yield Markup("<mark>{}</mark>").format(text[first:last])
            start = last
    yield escape(text[start:end])
