"""Several live scorers on one PostgreSQL store."""

from collections import Counter
from datetime import timedelta

from sqlalchemy import func, select

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.cases.watch_phrases import WatchPhrases
from core.scoring.scorer import Scorer
from core.service.health import ONE_SCORER_LEFT, STOPPED, health
from db.scoring.queue import count_waiting
from db.service.health import beat, heartbeats
from db.tables.alerts import AlertRow
from db.tables.cases import CaseRow, Level
from db.tables.reporting import HourlyCountRow
from tests.support.commands import started
from tests.support.forum import add, post
from tests.support.receiver import running_receiver
from tests.support.scoring import tapped, wait_until


def test_two_scorers_lose_and_double_nothing_and_health_knows_who_is_left(new_store, models):
    store, read_here = new_store("postgres"), []

    def look(query):
        with store.read() as session:
            return query(session)

    def problems(seconds_later, *beating):
        with clock.stopped_at(clock.now() + timedelta(seconds=seconds_later)):
            with store.write() as session:
                beat(session, dict.fromkeys(beating), clock.now())
            return health(store).problems

    with store.write() as session:
        WatchPhrases(crisis=("the blue door",)).save(session)
    with running_receiver() as receiver, started(store.url, "score", "--follow") as extra:
        add_channel(store, COMMAND_LINE, "Team", receiver.url)
        wait_until(lambda: look(heartbeats))
        sent = 0
        with Scorer(store, tapped(models, read_here.append)) as own:
            while not 0 < len(read_here) < sent:  # until each has had a share
                assert sent < 3000
                numbers = range(sent, sent := sent + 150)
                words = "I am going through the blue door."
                add(store, *(post(str(n), None, words, f"t{n // 2}") for n in numbers))
                wait_until(own.is_finished, own.step)
        others = [part for part in STOPPED if part != "scorer"]
        assert problems(0, *others) == [ONE_SCORER_LEFT]
        add(store, post("last", None, words, "last"))
        wait_until(lambda: not look(count_waiting))
        extra.terminate()
        assert extra.wait(30) == 0

    with store.read() as session:
        cases = session.scalars(select(CaseRow.id).where(CaseRow.level == Level.CRISIS)).all()
        assert len(cases) == sent // 2 + 1
        assert Counter(session.scalars(select(AlertRow.case_id))) == Counter(cases)
        assert session.scalar(select(func.sum(HourlyCountRow.messages))) == sent + 1
    assert problems(40, *others) == [STOPPED["scorer"]]
    assert problems(40, "scorer") == []
