"""x2vec on the store, from its parameters to its findings."""

import numpy as np

from classifiers.errors import ModelError
from classifiers.x2vec import study as method
from classifiers.x2vec.comparison import COMBINED, LEAST_OF_EACH, OURS
from classifiers.x2vec.libraries import check_installed
from core.accounts.pseudonyms import load_pseudonyms
from core.errors import UnavailableError
from core.research.analysis import Study
from core.research.findings import Findings, Headline, Section, shown, shown_interval
from core.research.statistics import share
from core.research.x2vec import forecasts
from core.research.x2vec.communities import community_sections, map_section
from core.research.x2vec.definition import X2vecParameters
from core.research.x2vec.forum import Forum, StoredContents, load_forum, moment
from core.research.x2vec.question import choose_cutoff, choose_target

_FEW_JOINERS = 50


def run(study: Study, parameters: X2vecParameters) -> Findings:
    try:
        check_installed()
    except ModelError as error:
        raise UnavailableError(str(error)) from None
    study.progress("Reading the forum", 0)
    forum = load_forum(study.store)
    cutoff = choose_cutoff(forum, parameters.cutoff)
    target = choose_target(forum, cutoff, parameters.target)
    contents = StoredContents(study.store, moment(cutoff))
    size, seed = parameters.most_people, parameters.seed
    found = method.run_study(forum.messages, contents, target, cutoff, size, seed, study.progress)

    history = found.portrait.history
    names = [forum.communities[at] for at in history.communities]
    study.progress("Drawing the map", 0.9)
    return Findings(
        sections=(
            *_forecast_sections(found),
            *community_sections(found.portrait, names),
            map_section(found.portrait, names, seed),
            *_people_sections(study, forum, found),
        ),
        headlines=_headlines(found, forum.communities[target]),
        notes=_notes(found, forum, size),
        earliest=moment(history.messages.day[0]),
    )


def _forecast_sections(found: method.Study) -> list[Section]:
    if not found.everyone:
        joined = found.positive.sum()
        text = (
            f"This needs {LEAST_OF_EACH} people who joined the target after the cut-off and "
            f"{LEAST_OF_EACH} who did not. There are {joined:,} and "
            f"{len(found.positive) - joined:,}. Try another cut-off or target."
        )
        return [Section(name="auc", title="Who joins the target", text=text, part="Forecast")]
    sections = forecasts.comparison_sections(found.everyone, "Forecast")
    if found.scored_only:
        sections += forecasts.comparison_sections(found.scored_only, "Scored people", "scored-")
    return sections


def _people_sections(study: Study, forum: Forum, found: method.Study) -> list[Section]:
    if not study.individuals:
        return [forecasts.people_off()]
    if not found.everyone:
        return []
    pseudonyms, ids = load_pseudonyms(study.store), found.portrait.history.people
    return [
        forecasts.people_section(
            found.everyone, lambda at: pseudonyms.person(*forum.members[int(ids[at])])
        )
    ]


def _headlines(found: method.Study, target: str) -> tuple[Headline, ...]:
    cutoff = moment(found.portrait.history.cutoff)
    headlines = [
        Headline("Target", target, f"cut-off {cutoff:%Y-%m-%d}"),
        Headline("Joined it later", f"{found.positive.sum():,}", f"of {len(found.positive):,}"),
    ]
    if found.eligible.size:
        rate = share(found.positive.tolist())
        headlines.append(
            Headline("Base rate", shown(rate[0], "share"), shown_interval(rate, "share"))
        )
    fullest = found.scored_only or found.everyone
    if fullest and fullest.measures.keys() >= {OURS, COMBINED}:
        gain = forecasts.interval(fullest.measures[OURS].auc - fullest.measures[COMBINED].auc)
        label = "AUC of ours, over graph and text"
        headlines.append(Headline(label, shown(gain[0], "signed"), shown_interval(gain, "signed")))
    return tuple(headlines)


def _notes(found: method.Study, forum: Forum, most_people: int) -> tuple[str, ...]:
    history, fullest = found.portrait.history, found.scored_only or found.everyone
    undated = int(np.isnan(forum.messages.day).sum())
    notes = {
        f"These are {most_people:,} people, sampled by forest fire from the target's members "
        "outwards. The base rate is the sample's.": len(history.people) == most_people,
        f"Left out for want of a date: {undated:,} of the messages.": undated,
        f"With fewer than {_FEW_JOINERS} joiners, the ranking is mostly chance, and the "
        "intervals are too narrow.": fullest and fullest.positive.sum() < _FEW_JOINERS,
        "The text predictors need more words before the cut-off, some of them in the target.": (
            "DBOW" not in found.portrait.blocks
        ),
        f"Our own predictor needs {LEAST_OF_EACH} joiners and {LEAST_OF_EACH} others whose "
        "messages are all scored. Run it again once scoring is done.": (
            fullest and OURS not in fullest.measures
        ),
    }
    return tuple(note for note, applies in notes.items() if applies)
