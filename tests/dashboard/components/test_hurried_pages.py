"""Double clicks and text that is left, on the pages beyond the queue."""

import pytest
from playwright.sync_api import expect

from core.accounts.access import Role
from core.accounts.audit import read_trail
from core.research.cohorts.lists import FEWEST_LISTED, list_people_lists
from core.threads.coding import list_samples
from core.threads.filters import saved_filters
from tests.support.accounts import PASSWORD, join
from tests.support.moderating import button, double_click

_NAMES = [f"listed{number}" for number in range(FEWEST_LISTED)]


def sample_names(store, actor):
    return [sample.name for sample in list_samples(store, actor)]


def list_names(store, actor):
    return [each.name for each in list_people_lists(store, actor)]


@pytest.mark.parametrize(
    ("path", "opener", "typed", "save", "names", "delete", "answer"),
    [
        (
            "/browse?label=green",
            "Saved filters",
            {"Save the filters on screen as": "Hurried"},
            "Save",
            lambda store, actor: list(saved_filters(store, actor)),
            "Remove",
            "Remove them",
        ),
        (
            "/samples?new=1&label=green",
            None,
            {"Name": "Hurried"},
            "Draw the sample",
            sample_names,
            "Delete this sample",
            "Delete it",
        ),
        (
            "/cohorts",
            "Lists of people",
            {"Name of a new list": "Hurried", "on each line": "\n".join(_NAMES)},
            "Save the list",
            list_names,
            "Delete “Hurried”",
            "Delete the list",
        ),
    ],
    ids=["filters", "sample", "list"],
)
def test_it_is_typed_left_saved_once_and_deleted_only_when_confirmed(
    forum, visit, path, opener, typed, save, names, delete, answer
):
    for name in _NAMES:
        forum.post(name, "green")
    page = visit("admin", path)

    def stored():
        return names(forum.store, forum.actors.admin).count("Hurried")

    if opener:
        button(page, opener).click()
    for label, text in typed.items():
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("link", name="Hand-over", exact=True).click()
    expect(page.get_by_label("What they should know")).to_be_visible()
    page.go_back()
    if opener:
        button(page, opener).click()
    for label, text in typed.items():
        expect(page.get_by_role("textbox", name=label)).to_have_value(text)

    double_click(page.get_by_role("button", name=save, exact=True))
    button(page, delete).click()
    button(page, "Cancel").click()
    expect(button(page, answer)).to_have_count(0)
    assert stored() == 1
    button(page, delete).click()
    double_click(button(page, answer))
    expect(button(page, delete)).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_text([])
    assert stored() == 0


def test_saved_filters_are_replaced_only_when_asked(forum, visit):
    page = visit("second_moderator", "/browse?label=red")

    def save_as_mine():
        button(page, "Saved filters").click()
        page.get_by_label("Save the filters on screen as").fill("Mine")
        page.keyboard.press("Enter")

    def labels():
        return saved_filters(forum.store, forum.actors.second_moderator)["Mine"].labels

    save_as_mine()
    expect(button(page, "Mine")).to_be_visible()
    page.goto(page.url.replace("red", "amber"))
    save_as_mine()
    expect(page.get_by_role("alert")).to_contain_text("already have")
    assert labels() == ("red",)
    double_click(button(page, "Replace “Mine”"))
    expect(page.get_by_role("alert")).to_have_text([])
    assert labels() == ("amber",)


def test_a_password_is_changed_once_and_a_slip_loses_nothing(site, visit):
    actor = join(site.store, "hurried", Role.MODERATOR)
    page = visit("hurried", "/account")
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another fine phrase")
    page.get_by_label("The same again").fill("another fine phrse")
    button(page, "Change password").click()
    expect(page.get_by_role("alert")).to_be_visible()
    before = len(read_trail(site.store, site.actors.admin, actor_id=actor.id))

    page.get_by_label("The same again").fill("another fine phrase")
    double_click(button(page, "Change password"))

    expect(page.get_by_text("Password changed.")).to_be_visible()
    expect(page.get_by_label("Current password")).to_be_empty()
    assert len(read_trail(site.store, site.actors.admin, actor_id=actor.id)) == before + 1
