import pytest

from classifiers.text.quotations import Post, text_in_thread, texts_of_thread

OPENER = Post("ash", "Can’t go on like this", "I *really* don't see a way out. Nobody knows it.")


def own(body, title=""):
    text = text_in_thread(Post("bay", title, body), [Post("cove", "", "Oh no."), OPENER])
    return [sentence.text for sentence in text.own_sentences()]


@pytest.mark.parametrize(
    "quotation",
    [
        "> I really don't see a way out.",
        "&gt;i REALLY  dont see a way out",
        ">> “I really don’t see\n>> a way out”",
        "> I really […] way out... Nobody kno…",
        "> @ash wrote:\n> Nobody knows it.",
        "> ash said: Nobody knows it.\n> Click to expand...",
        "On Mon, 4 Jan 2027 at 10:15, Ash Grey wrote:\n\n> Nobody knows it.",
        "> nobody",
    ],
)
def test_marked_words_that_stand_earlier_are_not_the_writers_own(quotation):
    assert own(f"{quotation}\n\nPlease stay.") == ["Please stay."]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Nobody knows it.", ["Nobody knows it."]),
        ("> I give up\nBye", ["I give up", "Bye"]),
        ("> Nobody knows it. I give up.\nBye", ["I give up.", "Bye"]),
        ("> Nobody knows it and I give up\nBye", ["Nobody knows it and I give up", "Bye"]),
        ("> be me\n> Nobody knows it.\nBye", ["be me", "Nobody knows it.", "Bye"]),
        ("> way out\n> be me\nBye", ["way out", "be me", "Bye"]),
        ("> Nobody knows it.\n> 💊\nBye", ["💊", "Bye"]),
        ("Hi\n>:( not fair", ["Hi", ">:( not fair"]),
        ("> ash wrote:\n> Nobody knows it.", ["ash wrote:", "Nobody knows it."]),
    ],
)
def test_all_other_words_are(body, expected):
    assert own(body) == expected


def test_a_replys_title_is_a_quotation_only_if_it_stands_earlier():
    assert own("Hugs.", "RE: Re: can't go on like this") == ["Hugs."]
    assert own("", "Can't go on like this") == []
    assert own("Hugs.", "Re: I give up too") == ["Re: I give up too", "Hugs."]


def test_a_lead_in_is_the_own_words_of_the_writers_short_messages_just_before():
    bodies = ["> Nobody knows it.\none", "two", "", "three", "four", "five", "x" * 200, "six"]
    thread = [OPENER, *(Post("bay", "", body) for body in bodies), Post("cove", "", "seven")]
    lead_ins = [" ".join(text.lead_in) for text in texts_of_thread(thread)]
    assert lead_ins[:3] == ["", "", "one"]
    assert lead_ins[6:] == ["one two three four", "", "", ""]


def test_no_more_of_the_thread_is_looked_at_than_is_needed():
    earlier = iter([OPENER] * 9)
    text_in_thread(Post("bay", "", "Long and unmarked. " * 20), earlier)
    text_in_thread(Post("bay", "", "> ash wrote:\n> Nobody knows it.\nI do."), earlier)
    assert len(list(earlier)) == 8
