from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.components import links
from dashboard.components.labels import LOOKS
from dashboard.components.words import flagged_sentences, marked, shorten


class AsShown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.marked, self.tags, self._in_mark = "", "", set(), False
        self.feed(f"{html}")
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._in_mark = tag == "mark"

    def handle_endtag(self, tag):
        self._in_mark = False

    def handle_data(self, data):
        self.text += data
        self.marked += data if self._in_mark else ""


texts = st.lists(
    st.sampled_from(["<b>", "&amp;", "<", ">", "\n", "\n> ", "a", "é", "🙂", '"', "{}"])
)
highlights = st.lists(
    st.tuples(st.sampled_from(["title", "body"]), st.integers(-3, 60), st.integers(-3, 60))
)


@given(texts.map("".join), highlights, highlights)
def test_any_text_is_shown_whole_with_exactly_its_highlights_marked(text, highlights, quoted):
    shown = AsShown(marked(text, "body", highlights, quoted))

    assert shown.text == text
    assert shown.tags <= {"mark", "span"}
    assert shown.marked == "".join(
        letter
        for at, letter in enumerate(text)
        if any(field == "body" and start <= at < end for field, start, end in highlights)
    )


def test_only_what_the_scorer_took_for_a_quotation_is_set_apart():
    shown = marked("> theirs\n> mine", "body", [], [("body", 2, 8)])
    assert shown == '<span class="lk-quote">&gt; theirs</span>\n&gt; mine'


def test_flagged_sentences_come_in_reading_order():
    spans = [("body", 5, 9), ("title", 0, 4), ("body", 0, 4)]

    assert flagged_sentences("Help me", "One. Two.", spans) == ["Help", "One.", "Two."]


def test_shortening_ends_on_a_word_and_always_shows_the_cut():
    assert shorten("one two\n\nthree", 20) == "one two three"
    assert shorten("one two three", 9) == "one two…"
    assert shorten("one" + " " * 500 + "two", 9) == "one two"


def test_no_two_labels_share_a_word_or_a_shape():
    for part in ("word", "shape", "symbol"):
        assert len({getattr(look, part) for look in LOOKS.values()}) == len(LOOKS)


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:text/html,x", "/sign-out", "//host/x", "http://[", None]
)
def test_only_a_web_address_becomes_a_link_to_the_forum(url):
    assert links.forum(url) is None
    assert links.forum("https://forum.example/t/1") == "https://forum.example/t/1"
