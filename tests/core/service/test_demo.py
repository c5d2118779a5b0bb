from datetime import timedelta

import httpx

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.detail import get_case
from core.cases.queue import list_cases
from core.cases.views import QueueFilter, QueueSection
from core.demo_marker import is_demo
from core.members.looks import list_looks, refresh_signs
from core.members.page import get_member
from core.scoring.learning.sensitivity import try_team_labels
from core.scoring.scorer import score_pending
from core.service.demo import fill, work_earlier_shifts
from tests.support.commands import first_link, free_port, started
from tests.support.exports import exported

# A crisis on anyone else would be a false alarm at the top of the README's picture.
IN_DANGER = {
    *("mallow_sextant", "tin_heron", "lichen_arcade", "gable_sprocket", "tin_whistle_fog"),
    *("paper_narwhal", "slate_marionette", "ash_in_aspic", "lua_de_papel", "hollow_usher"),
}


def test_the_demo_opens_on_one_shifts_work(sqlite_store, models):
    assert not is_demo(sqlite_store)
    fill(sqlite_store)
    score_pending(sqlite_store, models)
    work_earlier_shifts(sqlite_store)
    assert is_demo(sqlite_store)
    rows = exported(sqlite_store)
    assert len({row["thread_id"] for row in rows}) >= 60
    cases = list_cases(sqlite_store, COMMAND_LINE).rows
    assert {"crisis", "unread"} <= {case.level for case in cases}
    assert min(clock.now() - case.since for case in cases) < timedelta(hours=1)
    tried = try_team_labels(sqlite_store, COMMAND_LINE)
    standard = tried.trial.results["standard"]
    assert standard.crises_found.of >= 5 and standard.false_alarms.of >= 40
    assert tried.missed_in_spot_checks["standard"].of >= 20 and tried.trial.workload_days > 4
    home = next(case for case in cases if case.person == "juno_thimble")
    assert get_case(sqlite_store, COMMAND_LINE, home.id).care_plan
    story = get_member(sqlite_store, COMMAND_LINE, home.person_id).timeline
    assert any(entry.message and entry.message.kept for entry in story)
    assert {case.person for case in cases if case.level == "crisis"} <= IN_DANGER
    assert cases[0].imminent and max(case.open_cases for case in cases) > 1
    concerns = {concern for case in cases for concern in case.concerns}
    assert concerns >= {"Child safety", "Reported by a member", "Abuse disclosed"}
    assert list_cases(sqlite_store, COMMAND_LINE, QueueFilter(QueueSection.CONTENT)).rows
    refresh_signs(sqlite_store)
    looks = list_looks(sqlite_store, COMMAND_LINE)
    assert looks.watched and [part.kind for part in looks.sections if not part.total] == []


def test_the_demo_signs_in_and_leaves_the_real_store_alone(models, tmp_path):
    real = f"sqlite:///{tmp_path}/real.db"
    with started(real, "demo", "--no-browser", "--port", free_port()) as demo:
        with httpx.Client(follow_redirects=True) as client:
            page = client.get(first_link(demo))
            export = client.get(page.url.join("/export/messages.csv"))
        assert len(export.text.splitlines()) > 200
        assert ",pending," not in export.text
        demo.terminate()
        assert demo.wait(30) == 0
    assert list(tmp_path.iterdir()) == []
