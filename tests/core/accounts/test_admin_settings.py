import pytest

from core.accounts.admin_settings import change_settings, read_settings
from core.accounts.audit import read_trail
from core.cases.settings import Guidance, QueueSettings
from core.errors import ConflictError, InvalidInputError
from tests.support.accounts import add_team


def test_a_change_is_kept_and_audited_without_its_wording(store, actors):
    values = {"crisis_minutes": 10, "red_minutes": 60, "staff_names": ["wren"]}
    change_settings(store, actors.admin, QueueSettings(), values)
    assert read_settings(store, actors.admin, QueueSettings) == QueueSettings(**values)
    assert [entry.details for entry in read_trail(store, actors.admin)] == [
        {"setting": "queue.staff_names"},
        {"setting": "queue.crisis_minutes", "old": 15, "new": 10},
    ]


def test_two_admins_keep_each_others_changes_or_are_told(store, actors):
    seen = QueueSettings()
    change_settings(store, actors.admin, seen, {"crisis_minutes": 10, "red_minutes": 60})
    both = change_settings(store, actors.admin, seen, {"crisis_minutes": 15, "red_minutes": 45})
    assert (both.crisis_minutes, both.red_minutes) == (10, 45)
    with pytest.raises(ConflictError):
        change_settings(store, actors.admin, seen, {"crisis_minutes": 5})


@pytest.mark.parametrize(
    ("group", "values", "message"),
    [
        (QueueSettings, {"crisis_minutes": 0}, r"^Crisis deadline \(minutes\): .* 1\.$"),
        (QueueSettings, {"crisis_minutes": 7.5}, "must be a whole number"),
        (QueueSettings, {"crisis_minutes": 61}, "^The crisis deadline .* the red deadline"),
        (QueueSettings, {"red_minutes": 14}, "^The crisis deadline .* the red deadline"),
        (QueueSettings, {"red_minutes": 721}, "^The red deadline .* the amber deadline"),
        (QueueSettings, {"unread_minutes": 721}, "^The unread deadline .* the amber deadline"),
        (Guidance, {"crisis_protocol": " \n"}, "^Crisis protocol: This cannot be empty"),
        (Guidance, {"helplines": []}, "^Helplines: This cannot be empty"),
        (QueueSettings, {"outcomes": []}, "^Outcomes: This cannot be empty"),
        (QueueSettings, {"amber_wait_minutes": 9999}, "^Amber's wait .* its deadline.$"),
        (
            Guidance,
            {"helplines": [{"region": "UK", "name": "A line", "contact": " "}]},
            "^Helplines, entry 1, contact: This cannot be empty",
        ),
    ],
)
def test_a_bad_value_is_named_and_nothing_changes(sqlite_store, group, values, message):
    admin = add_team(sqlite_store).admin
    with pytest.raises(InvalidInputError, match=message):
        change_settings(sqlite_store, admin, group(), values)
    assert read_settings(sqlite_store, admin, group) == group()


def test_a_value_that_an_earlier_release_took_still_loads_and_blocks_no_other(store, actors):
    with store.write() as session:
        QueueSettings(crisis_minutes=90).save(session)
    seen = read_settings(store, actors.admin, QueueSettings)
    changed = change_settings(store, actors.admin, seen, {"claim_minutes": 20})
    assert (changed.crisis_minutes, changed.claim_minutes) == (90, 20)
