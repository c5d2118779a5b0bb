"""The analysis of tone shifts, and its parameters."""

from pydantic import Field

from core.research.analysis import Analysis, Parameters
from core.research.scope import Scope


class ToneParameters(Scope, Parameters):
    quiet_days: int = Field(default=30, ge=1, le=3650, title="Days to wait for a return")


ANALYSIS = Analysis(
    title="Tone shifts",
    shows="How the tone of a thread's author moves from their post to their last comment, "
    "beside the replies, the forecast and the triage label.",
    cannot="Tone is word choice, not well-being: a goodbye can sound warm. It covers only authors "
    "who came back, and cannot show that replies caused a change.",
    parameters=ToneParameters,
    function="core.research.tone.study:run",
    demo={"quiet_days": 1},
)
