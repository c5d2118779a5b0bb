import json
from dataclasses import dataclass, field, replace

import pytest

from classifiers.models import Models
from core.accounts.audit import read_trail
from core.cases import languages
from core.cases.languages import LanguageFigures, change_languages, list_languages
from core.errors import ForbiddenError, InvalidInputError
from core.scoring.coach import judge_draft
from core.scoring.rescoring import Rejudged
from core.scoring.scorer import Scorer, score_pending
from tests.support.exports import column
from tests.support.forum import judgement
from tests.support.scoring import tapped, wait_until

LANGUAGES = {"Hoy he plantado tomates.": "es", "Mae hi'n braf heddiw.": "cy"}
SPANISH, WELSH = LANGUAGES


@dataclass(frozen=True)
class Polyglot(Models):
    """Finds every message calm, in the language that `LANGUAGES` gives it."""

    judged: set = field(default_factory=set)

    def read(self, text):
        return replace(super().read(text), cues={"language": LANGUAGES.get(text.body, "en")})

    def judge(self, records, accepted_languages=()):
        codes = [record.own.cues["language"] for record in records]
        self.judged.update(codes)
        known = {"en", *accepted_languages}
        return [judgement("green" if code in known else "unread", language=code) for code in codes]


@pytest.fixture
def polyglot(models):
    return Polyglot(models.fingerprint, models.reader, models.heads)


def labels(shift):
    return list(column(shift.store, "triage").values())


def test_accepting_a_language_rejudges_it_alone_and_settles_no_case(any_shift, polyglot):
    shift, read = any_shift, []
    first, _, _ = (shift.post("ash", None, body=body) for body in (SPANISH, WELSH, "Hello."))
    score_pending(shift.store, polyglot)
    assert labels(shift) == ["unread", "unread", "green"]

    change_languages(shift.store, shift.admin, accept=["es"])
    polyglot.judged.clear()
    score_pending(shift.store, tapped(polyglot, read.append))
    assert (labels(shift), read, polyglot.judged) == (["green", "unread", "green"], [], {"es"})
    assert (shift.case(first).section, shift.case(first).language) == ("unread", "Spanish")
    assert judge_draft(shift.store, polyglot, 3, SPANISH).judgement.triage == "green"

    later = shift.post("wren", None, body=SPANISH)
    score_pending(shift.store, polyglot)
    assert (labels(shift)[-1], shift.case(later)) == ("green", None)

    change_languages(shift.store, shift.admin, withdraw=["es"])
    score_pending(shift.store, polyglot)
    assert labels(shift) == ["unread", "unread", "green", "unread"]
    assert (shift.case(later).level, shift.alerts()) == ("unread", [])
    changes = [entry.details for entry in read_trail(shift.store, shift.admin, topic="settings")]
    assert [(each["old"], each["new"]) for each in changes] == [(["es"], []), ([], ["es"])]


def test_a_running_scorer_follows_a_change_that_is_taken_back_at_once(shift, polyglot):
    with Scorer(shift.store, polyglot) as scorer:
        wait_until(scorer.is_finished, scorer.step)
        change_languages(shift.store, shift.admin, accept=["es"])
        shift.post("ash", None, body=SPANISH)
        wait_until(lambda: labels(shift) == ["green"], scorer.step)
        change_languages(shift.store, shift.admin, withdraw=["es"])
        wait_until(lambda: labels(shift) == ["unread"], scorer.step)


def test_a_batch_that_was_judged_before_a_withdrawal_is_judged_again(shift, polyglot):
    class Overtaken(Polyglot):
        def judge(self, records, accepted_languages=()):
            change_languages(shift.store, shift.admin, withdraw=["es"])
            with shift.store.write() as session:  # as if another scorer had dealt with that
                Rejudged(change=2).save(session)
            return super().judge(records, accepted_languages)

    change_languages(shift.store, shift.admin, accept=["es"])
    score_pending(shift.store, polyglot)
    shift.post("ash", None, body=SPANISH)
    score_pending(shift.store, Overtaken(polyglot.fingerprint, polyglot.reader, polyglot.heads))
    assert labels(shift) == ["unread"]


def test_only_an_admin_accepts_and_only_another_language(shift):
    with pytest.raises(ForbiddenError):
        change_languages(shift.store, shift.mo, accept=["es"])
    for code in ("en", "Spanish", "zz"):
        with pytest.raises(InvalidInputError, match=code):
            change_languages(shift.store, shift.admin, accept=["es", code])
    assert not any(each.accepted for each in list_languages(shift.store, shift.admin))


def test_a_language_has_the_figures_that_were_measured(shift, tmp_path, monkeypatch):
    shipped = {each.code for each in list_languages(shift.store, shift.admin) if each.is_measured}
    assert shipped == set(json.loads(languages.FIGURES_FILE.read_text()))

    monkeypatch.setattr(languages, "FIGURES_FILE", tmp_path / "languages.json")
    languages.FIGURES_FILE.write_text('{"es": {"rated": {"urgent": [9, 10], "calm": [1, 20]}}}')
    [spanish] = [each for each in list_languages(shift.store, shift.admin) if each.is_measured]
    assert (spanish.name, spanish.written) == ("Spanish", None)
    assert spanish.rated == LanguageFigures(urgent=(9, 10), calm=(1, 20))
