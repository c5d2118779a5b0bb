import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.sources.options import Markup
from core.sources.outcomes import BadRow
from core.sources.text.markup import to_text
from core.stored_text import clean

DISCOURSE_QUOTE = (
    '<aside class="quote no-group"><div class="title"><img src="/a.png" class="avatar"> Kit:</div>'
    "<blockquote><p>one</p><p>two</p></blockquote></aside><p>mine</p>"
)
ONEBOX = (
    '<aside class="onebox" data-onebox-src="https://example.org/a"><h3>Their headline</h3></aside>'
)
LIGHTBOX = (
    '<div class="lightbox-wrapper"><a class="lightbox" href="https://example.org/big.png">'
    '<img src="https://example.org/p.png" alt="IMG_1"><div class="meta">IMG_1 80 KB</div></a></div>'
)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one<br>two</p>\n<p>a &amp; <b>b</b>&nbsp;&lt;3</p>", "one\ntwo\n\na & b <3"),
        ("<P>said<BLOCKQUOTE>x<br>y</BLOCKQUOTE>mine", "said\n\n> x\n> y\n\nmine"),
        ("<blockquote><blockquote>a</blockquote>b</blockquote>c", "> > a\n\n> b\n\nc"),
        (DISCOURSE_QUOTE, "> Kit:\n\n> one\n\n> two\n\nmine"),
        (ONEBOX, "https://example.org/a"),
        (LIGHTBOX, "https://example.org/p.png"),
        ('sad <img class="emoji" src="/e.png" alt=":cry:">', "sad 😢"),
        ('<img src="/uploads/1.png" alt="a word">', "[image]"),
        ('<a href="https://example.org/x">help</a>', "help (https://example.org/x)"),
        ('<a href="https://example.org/x">example.org/x</a>', "example.org/x"),
        ("<ol start=3><li>a<li>b</ol><ul><li><p>c</p></ul>", "3. a\n4. b\n\n- c"),
        ("<script>alert(1)</script><style>p{}</style><!-- c -->ok", "ok"),
        ('<div class="player" data-video-id="7"></div>', "[image]"),
        ("I <3 you, and 2 < 3", "I <3 you, and 2 < 3"),
        ("before</body></html>after", "beforeafter"),
        ("", ""),
        ("<p>slept <four hours. Low</p><p>>.<sorry</p>", "slept <four hours. Low\n\n>.<sorry"),
        ("<I am so low> <sigh> <b and c", "<I am so low> <sigh> <b and c"),
        ('<video controls muted src="/a.mp4"></video><o:p>a</o:p>', "[image] a"),
        ('<img src="/a.png" alt="I am so low">', "[image]\n\nI am so low"),
        ('<img src=/a alt="A note on a table.">', "[image]\n\n[image: A note on a table.]"),
        ("<blockquote>a<!-- I am so low --></blockquote>b", "> a\n\nb\n\n> I am so low"),
        ("<style>p { font-family: Times New Roman; margin: auto auto auto }</style>a", "a"),
        ('<LI-EMOJI id="lia_pill" title=":pill:"></LI-EMOJI>', "💊"),
        ("<p>s\u200bo l\u200bo\u200bw and\u200btired</p>", "so low and tired"),
    ],
)
def test_html(html, text):
    assert to_text(html, Markup.HTML) == text


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("**so** _tired_ of ~~it~~", "so tired of it"),
        ("> their words\nmy answer", "> their words\n\nmy answer"),
        (">!my own words, behind a spoiler!<", "my own words, behind a spoiler"),
        (">.< a face", ">.< a face"),
        ("k*ll mys*lf", "k*ll mys*lf"),
        ("hugs!<3", "hugs!<3"),
        ("<sigh> fine", "<sigh> fine"),
        ("[update]: gone", "[update]: gone"),
        ("one\n\n&#x200B;\n\ntwo", "one\n\ntwo"),
        ("[here](https://example.org)", "here (https://example.org)"),
        (">" * 80 + " deep", ">" * 80 + " deep"),
    ],
)
def test_markdown(markdown, text):
    assert to_text(markdown, Markup.MARKDOWN) == text


@pytest.mark.parametrize("brackets", ["[" * 5000, "![a" * 2000, ("[" * 45 + "]" * 45) * 200])
def test_heaps_of_brackets_are_not_searched_for_links(brackets):
    link = "[here](https://example.org)"
    text = to_text(f"> theirs\n\n**mine** {link} {brackets}", Markup.MARKDOWN)
    assert text == f"> theirs\n\nmine {link} {brackets}"


def test_a_long_post_with_many_links_and_stray_brackets_keeps_its_links():
    text = to_text("sad :[ see [here](https://example.org)\n\n" * 300, Markup.MARKDOWN)
    assert text.count("here (https://example.org)") == 300


def test_discourse_markdown_takes_quote_tags():
    raw = '[quote="kit, post:2, topic:9"]\ntheirs\n[/quote]\nmine'
    assert to_text(raw, Markup.MARKDOWN, raw_html=True) == "> theirs\n\nmine"


@pytest.mark.parametrize(
    ("bbcode", "text"),
    [
        ('[QUOTE="kit, post: 1, member: 4"]a\nb[/QUOTE]\n[B]mine[/B]', "> a\n> b\n\nmine"),
        ("[quote=O'Neil]theirs[/quote]it's mine", "> theirs\n\nit's mine"),
        ("[quote]never closed, so mine", "[quote]never closed, so mine"),
        ("[i give up] <b>", "[i give up] <b>"),
        ("[url=https://example.org]here[/url]", "here (https://example.org)"),
        ("[list][*]a[*]b[/list]", "- a\n- b"),
        ("[ATTACH=full]123[/ATTACH] look", "[image] look"),
    ],
)
def test_bbcode(bbcode, text):
    assert to_text(bbcode, Markup.BBCODE) == text


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("<t>one<br/>\ntwo &amp; &lt;3</t>", "one\ntwo & <3"),
        ("<r><QUOTE><s>[quote=kit]</s>x<e>[/quote]</e></QUOTE>y <E>:)</E></r>", "> x\n\ny :)"),
        ("[quote=&quot;kit&quot;:b0wtlzex]x[/quote:b0wtlzex]y &amp; z", "> x\n\ny & z"),
        ('hi <!-- s:) --><img src="{SMILIES_PATH}/a.gif" alt=":)" /><!-- s:) -->', "hi :)"),
        ("[list:b0wtlzex][*:b0wtlzex]a[/*:m:b0wtlzex][/list:u:b0wtlzex]", "- a"),
    ],
)
def test_phpbb(stored, text):
    assert to_text(stored, Markup.PHPBB) == text


def test_text_is_cleaned_for_any_store():
    assert clean(" a\x00\r\nb\u2028c\ud83d e\u0301\xa0\x1b[31mf ") == "a\nb\nc\ufffd é f"


PIECES = st.sampled_from(
    [*"<>[]*_`&#!\n\\\"'=/ ", "<p>", "</p>", "<a href=", "[quote]", "[/quote]", "[url=", "é", "<r>"]
)


@given(st.lists(PIECES, max_size=25).map("".join), st.sampled_from(list(Markup)))
def test_words_before_any_markup_stay_the_writers_own(noise, markup):
    text = to_text(f"heron\n\n{noise}".strip(), markup)
    assert text.startswith("heron")
    assert text == clean(text)


def test_markup_nested_past_the_limit_is_refused():
    assert to_text("<div>" * 900 + "deep", Markup.HTML) == "deep"
    with pytest.raises(BadRow, match="nested deeper"):
        to_text("<div>" * 80_000, Markup.HTML)


def test_a_tower_of_accents_is_composed_in_short_pieces():
    below, above = "\u0316", "\u0301"  # sorting them all would put every one below first
    cleaned = clean("x" + (above + below) * 5000)
    assert sorted(cleaned) == sorted("x" + (above + below) * 5000)
    assert below * 100 not in cleaned
    assert clean("e\u0301" * 5000) == "é" * 5000
