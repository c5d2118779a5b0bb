import pytest

from core.accounts import disclosure
from core.accounts.audit import read_trail
from core.accounts.disclosure import RevealReason, disclose, reveal_member
from core.errors import InvalidInputError, NotFoundError
from tests.support.forum import add, post


def test_a_researchers_pseudonym_leads_an_admin_to_the_member_on_record(store, actors, monkeypatch):
    monkeypatch.setattr(disclosure, "_READ_AT_ONCE", 2)
    for source in ("forum", "other"):
        posts = [post(str(n), author=name) for n, name in enumerate(["ann", None, "bo", "wren"])]
        add(store, *posts, source=source)
    pseudonym = disclose(store, actors.researcher).name("other", "wren")
    member = reveal_member(store, actors.admin, f" {pseudonym.upper()}\n", RevealReason.AT_RISK)
    assert (member.source, member.name) == ("other", "wren")
    [entry] = read_trail(store, actors.admin, topic="reveal")
    assert entry.details == {"person": member.id, "reason": "Someone may be at risk"}

    with pytest.raises(NotFoundError):
        reveal_member(store, actors.admin, "member-000000000000", RevealReason.AT_RISK)
    with pytest.raises(InvalidInputError):
        reveal_member(store, actors.admin, "wren", RevealReason.AT_RISK)
