import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.accounts.disclosure import disclose
from core.accounts.masking import MASK, mask
from core.accounts.pseudonyms import Pseudonyms
from tests.support.accounts import add_team

TEXT = "Thanks Quiet_Heron, mail me at heron@example.org"
URL = "https://forum.example/t/1"


def test_each_role_sees_its_share(sqlite_store):
    seen = {}
    for role, actor in vars(add_team(sqlite_store)).items():
        view = disclose(sqlite_store, actor)
        seen[role] = view.text(TEXT, ["quiet_heron"]), view.name("forum", "wren"), view.url(URL)
    pseudonym = Pseudonyms(sqlite_store.secret).person("forum", "wren")
    assert seen["admin"] == seen["moderator"] == (TEXT, "wren", URL)
    assert seen["researcher"] == (f"Thanks {MASK * 11}, mail me at {MASK * 17}", pseudonym, None)
    assert seen["analyst"] == (None, pseudonym, None)


@pytest.mark.parametrize(
    "contact",
    [
        "https://forum.example/u/wren?x=1",
        "www.example.org/wren",
        "discord.gg/abc123",
        "wren.k+help@mail.example.co.uk",
        "u/wren_22",
        "/u/wren-22",
        "@wren.k",
        "wren#4821",
        "+44 7700 900123",
        "(555) 010-0199",
        "5550100199",
    ],
)
def test_contact_details_are_covered(contact):
    assert mask(f"try {contact} tonight") == f"try {MASK * len(contact)} tonight"


@pytest.mark.parametrize(
    "text",
    [
        "I'm 17 and took 20 of them at 11:30, 3 days ago",
        "call 988 or 116 123",
        "you and/or me, r/depression, 24/7... so.me too",
        "the wrens are back",
    ],
)
def test_ordinary_words_and_numbers_stay(text):
    assert mask(text, ["wren", None]) == text


def test_names_with_spaces_and_signs_are_covered_whole():
    assert mask("Hi Ann Lee and x.(y)!", ["ann", "ann lee", "x.(y)"]) == "Hi ••••••• and •••••!"


@given(st.text(), st.lists(st.text(max_size=4)))
def test_masking_moves_no_character(text, names):
    masked = mask(text, names)
    assert all(after in (before, MASK) for before, after in zip(text, masked, strict=True))


def test_a_pseudonym_depends_on_the_key_the_source_and_the_whole_name():
    ours, theirs = Pseudonyms(b"a" * 32), Pseudonyms(b"b" * 32)
    assert ours.person("forum", "wren") == Pseudonyms(b"a" * 32).person("forum", "wren")
    others = [("other", "wren"), ("forumw", "ren"), ("forum", "wren"), ("forum", "Wren")]
    assert len({theirs.person("forum", "wren"), *(ours.person(*who) for who in others)}) == 5
