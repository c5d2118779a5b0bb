import pytest

from classifiers.errors import ModelError
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import EMOTIONS, load_lexicon, own_lists, prior_polarities
from classifiers.lexicon.liwc import read_liwc
from classifiers.lexicon.words import words

# Made up, in the layout of the real files: indented categories, phrases, conditions, emoticons.
DICTIONARY = """%
1\taffect (Affect)
\t2\tposemo (Positive Emotions)
3\tfiller
%
glad*\t1\t2
sort of\t3
like\t(01 02)2/3
kind\t<of>3/1\t2
(:\t2
(53) like*\t2
"""


def found(lexicon, text):
    return {
        name: n for name, n in zip(lexicon.names, lexicon.counts(words(text)), strict=True) if n
    }


def test_words_ignore_case_typography_and_links():
    assert words("I DON’T—see https://example.org/sad_page, Zoë!") == ["i", "don't", "see", "zoë"]


def test_entries_match_words_endings_and_phrases():
    lexicon = Lexicon({"harm": ["self_harm*", "cut"], "twice": ["sad", "sad*"]})
    assert found(lexicon, "Self-harming, cut, cute, self, sad") == {"harm": 2, "twice": 1}
    assert lexicon.shares(words("cut the bread now")).tolist() == [0.25, 0]
    assert lexicon.shares([]).tolist() == [0, 0]


def test_the_open_lists_hold_our_own_categories_and_empaths():
    lexicon = load_lexicon()
    counts = found(lexicon, "I ALWAYS dread college, and I wanna die")
    assert (counts["i"], counts["absolutist"], counts["wanting_to_die"]) == (2, 1, 1)
    assert counts.keys() >= {"fear", "college", "conjunction"}
    assert set(lexicon.names) >= {*EMOTIONS, *lexicon.affect}


def test_no_list_of_ours_is_hidden_by_one_of_empaths():
    for lists in own_lists().values():
        for name, entries in lists.items():
            assert load_lexicon().categories[name] == tuple(entries)


def test_prior_polarity_has_the_words_sign():
    good, awful = prior_polarities(["good", "table", "awful"])
    assert -1 <= awful < 0 < good <= 1


@pytest.mark.parametrize("saved", [DICTIONARY, "\ufeff" + DICTIONARY.replace("\n", "\r\n")])
def test_a_liwc_dictionary_takes_the_place_of_empaths_topics(tmp_path, saved):
    path = tmp_path / "own.dic"
    path.write_bytes(saved.encode())
    assert read_liwc(path) == {
        "affect": ["glad*", "kind"],
        "posemo": ["glad*", "kind"],
        "filler": ["sort of", "like"],
    }
    lexicon = load_lexicon(path)
    assert found(lexicon, "sort of gladdened")["liwc_posemo"] == 1
    assert lexicon.affect == ("liwc_posemo",)
    assert "college" not in lexicon.names and "joy" in lexicon.names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"word,category\n", "not a LIWC .dic"),
        (b"%\n1\ta\n%\nword\t2\n", "category 2"),
        (b"%\n1\ta\n%\n", "no words"),
        (b"%\n1\ta\n%\ncaf\xe9\t1\n", "not UTF-8"),
    ],
)
def test_a_bad_dictionary_is_refused_with_its_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "own.dic").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        read_liwc(tmp_path / "own.dic")
