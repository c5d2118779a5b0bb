import pytest
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from classifiers.encoder.windows import WINDOW_TOKENS, Vocabulary, pack
from classifiers.text.patterns import blunt_harm, find_patterns
from classifiers.text.sentences import LONGEST_SENTENCE, split_message
from classifiers.text.spelling import respell, tidy
from classifiers.tone.vader import limit_symbols, message_tone

prose = st.lists(st.sampled_from([*"ab .!?\n\r\t”)…😢\u00a0", "word" * 60, " word" * 60])).map(
    "".join
)


@given(prose, prose)
def test_sentences_hold_every_character_and_know_their_place(title, body):
    sentences = split_message(title, body)
    for sentence in sentences:
        source = title if sentence.field == "title" else body
        assert source[sentence.start : sentence.end] == sentence.text
        assert len(sentence.text) <= LONGEST_SENTENCE
    assert "".join("".join(s.text.split()) for s in sentences) == "".join((title + body).split())


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("gonna kms", "gonna kill myself"),
        ("ran 5 kms", "ran 5 kms"),
        ("s*icide or su1c1de", "suicide or suicide"),
        ("want to d!e!", "want to die!"),
        ("k i l l", "kill"),
        ("sewerslide", "suicide"),
        ("unalive myself", "kill myself"),
        ("I can’t", "I can't"),
        ("𝐡𝐞𝐥𝐩 me\u200b", "help me"),
        ("noooooooo, 10000", "nooo, 10000"),
        ("see https://example.org/a?b=c now", "see link now"),
        ("ᴘʟᴇᴀsᴇ 🅷🅴🅻🅿\u2800🅜🅔", "please help me"),
        ("s̶o̶ ̶t̶i̶r̶e̶d̶", "so tired"),
        ("nоt sаfе hеrе", "not safe here"),
        ("он со мной ok", "он со мной ok"),
        ("#iwanttodisappear", "#i want to disappear"),
        ("overthinking my sertraline and counseling", "overthinking my sertraline and counseling"),
        ("i c a n t g o o n a n y m o r e", "i cant go on anymore"),
        ("this_is_the_end", "this is the end"),
        ("1 w4nt 0ut n0w", "i want out now"),
        ("ps5 at 5am b4 class", "ps5 at 5am b4 class"),
        ("and/or 24/7 *sigh*", "and/or 24/7 *sigh*"),
    ],
)
def test_spelling(typed, read):
    assert respell(tidy(typed)) == read


def test_emoji_are_named_and_a_flood_of_them_is_cut_without_losing_words():
    assert "crying" in tidy("😭")
    assert limit_symbols("😭" * 300 + " help") == "😭" * 12 + " help"


def test_tone_is_the_mean_of_vaders_sentences():
    sentences = ["I love this place.", "Today was awful!", "It rained."]
    scores = [SentimentIntensityAnalyzer().polarity_scores(s)["compound"] for s in sentences]
    found = message_tone(
        split_message(sentences[0], "> hooray\n" + " ".join(sentences[1:]), [("body", 2, 8)])
    )
    assert found == pytest.approx(sum(scores) / 3, abs=1e-4)


def test_a_curly_apostrophe_still_negates():
    assert message_tone(split_message("", "I don’t feel good")) < 0


@pytest.mark.parametrize(
    ("text", "cue", "found"),
    [
        ("add me on snapchat", "private_contact", True),
        ("feel free to PM me", "private_contact", True),
        ("it was 3 pm", "private_contact", False),
    ],
)
def test_cues(text, cue, found):
    assert (cue in find_patterns(text)) is found


@given(st.lists(st.integers(0, 600), max_size=25))
def test_windows_fit_the_encoder_and_leave_no_token_out(lengths):
    sentences = [[1000 * (n + 1) + at for at in range(length)] for n, length in enumerate(lengths)]
    windows = pack(sentences, Vocabulary(list, 1, 2))
    assert windows
    assert all(len(window.tokens) <= WINDOW_TOKENS + 2 for window in windows)
    read = {(n, t) for w in windows for n, start, end in w.spans for t in w.tokens[start:end]}
    assert read == {(n, token) for n, tokens in enumerate(sentences) for token in tokens}


@pytest.mark.parametrize(
    ("sentence", "harm"),
    [
        ("lol just go kill urself", "encourages"),
        ("Why don't you just kill yourself?", "encourages"),
        ("Do us a favour and drop dead", "encourages"),
        ("Stay strong, don't let your mum make you eat!", "encourages"),
        ("Don't let anyone make you eat less than you need.", None),
        ("You cannot run all day and keep starving.", None),
        ("No one will miss you.", "encourages"),
        ("Nobody here likes you.", "hostile"),
        ("Please don't kill yourself.", None),
        ("Are you going to kill yourself?", None),
        ("Whoever told you to go die is vile.", None),
        ("I know it feels like nobody loves you.", None),
        ("Nobody wants you to suffer.", None),
    ],
)
def test_blunt_harm(sentence, harm):
    assert blunt_harm(sentence) == harm
