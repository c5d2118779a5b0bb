"""What a second opinion does to a score. Nothing here lowers anything.

The score then reaches cases, pages and exports as any other does.
"""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from classifiers.reasons import SECOND_READER, SECOND_READER_DOUBTS
from classifiers.text.invitations import Invitation
from core.cases.events import on_scored
from core.levels import is_graver, is_urgent, level_of
from db.ingest.labels import relabelling, set_model_labels
from db.scoring import second_opinions
from db.scoring.helpfulness import HELPFUL_KINDS
from db.scoring.scores import replace_rows
from db.scoring.second_opinions import SecondOpinion
from db.statements import Values
from db.tables.scoring import ScoreRow


def raised(score: Values, opinion: SecondOpinion) -> Values:
    """The score with all that the opinion adds to it. Unread gives way only to red or crisis."""
    new = dict(score)

    def add(column: str, codes: Sequence[object], *, first: bool = False) -> None:
        old = new[column] or []
        fresh = [code for code in codes if code not in old]
        new[column] = [*fresh, *old] if first else [*old, *fresh]

    level = level_of(opinion.triage)
    if is_raised := is_graver(level, level_of(score["triage"])):
        new["triage"] = opinion.triage
        add("reasons", [SECOND_READER], first=True)
    if is_urgent(level):
        add("concerns", opinion.concerns)
    if "imminent" in opinion.marks:
        add("marks", ["imminent"])

    is_newly_harmful = opinion.reply == "harmful" and score["reply"] != "harmful"
    if is_newly_harmful:
        new["reply"], new["reply_reasons"] = "harmful", [SECOND_READER]
    # A harm that has no name is taken to be grave, so naming it "hostile" would lower it.
    if is_newly_harmful or score["harms"] or opinion.harms != ["hostile"]:
        add("harms", opinion.harms)
    if "predatory" in opinion.harms:
        cues = score["child_cues"] or {}
        kinds = dict.fromkeys([*cues.get("invitations", ()), Invitation.PREDATORY])
        new["child_cues"] = {**cues, "invitations": list(kinds)}
    if opinion.reply == "unhelpful" and score["reply"] in HELPFUL_KINDS:
        new["in_doubt"] = True
        add("reply_reasons", [SECOND_READER_DOUBTS], first=True)

    adds_harm = is_newly_harmful or new["harms"] != (score["harms"] or [])
    if opinion.span and (is_raised or adds_harm):
        leads = is_raised or not is_urgent(level_of(score["triage"]))
        add("highlights", [list(opinion.span)], first=leads)
    return new


def with_second_opinions(session: Session, scores: Sequence[Values]) -> Sequence[Values]:
    """For the first reader's new scores, so that a rescore loses no raise."""
    opinions = second_opinions.opinions_of(session, [score["message_id"] for score in scores])
    if not opinions:
        return scores
    second_opinions.note_first_labels(session, [s for s in scores if s["message_id"] in opinions])
    return [
        raised(score, opinions[score["message_id"]]) if score["message_id"] in opinions else score
        for score in scores
    ]


def save_opinion(session: Session, message_id: int, revision: int, opinion: SecondOpinion) -> None:
    """With its cases and alerts, unless the words have changed or have an opinion by now."""
    score = second_opinions.score_awaiting(session, message_id, revision)
    if score is None:
        return
    second_opinions.keep(session, message_id, opinion)
    [new] = with_second_opinions(session, [score])
    with relabelling(session, [message_id]):
        replace_rows(session, ScoreRow, [new])
        set_model_labels(session, {message_id: new["triage"]})
    on_scored(session, [message_id])
