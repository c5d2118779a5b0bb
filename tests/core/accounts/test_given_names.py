import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.accounts.masking import MASK, mask


@pytest.mark.parametrize(
    "marked",
    [
        "i told [sarah] and [JOSÉ], but not [Siobhán]’s lot",
        "My sister [Quennevere] rang Dr. [Okonkwolo] and Mrs [Thistlewick].",
        "saw [Emily] [Thistlewick-Moss] there",
        "But only [Rose] knows. Rose petals, and my hope rose.",
        "Will my friend help? I hope so, in May.",
        "Thanks Everyone. My GP, my mum and I tried Sertraline at uni.",
        "I saw the doctor. Nothing came of it.",
    ],
)
def test_names_are_masked_and_ordinary_words_stay(marked):
    expected = re.sub(r"\[(.*?)\]", lambda name: MASK * len(name[1]), marked)
    assert mask(re.sub(r"[][]", "", marked)) == expected


@given(st.text(" .,!?\n’'\"()—…😀_1", min_size=1, max_size=3), st.sampled_from(["anna", "Zoë"]))
def test_a_listed_name_is_found_between_any_signs(signs, name):
    assert name not in mask(f"so{signs}{name}{signs}then")
