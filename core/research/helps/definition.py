"""The analysis of what helps, and its parameters."""

from pydantic import Field

from core.research.analysis import Analysis, Parameters
from core.research.scope import Scope

SAMPLE, SMALLEST_SAMPLE, LARGEST_SAMPLE = 5000, 100, 50_000


class HelpsParameters(Scope, Parameters):
    sample: int = Field(
        default=SAMPLE, ge=SMALLEST_SAMPLE, le=LARGEST_SAMPLE, title="Most replies to read"
    )


ANALYSIS = Analysis(
    title="What helps",
    shows="The words, categories and discourse patterns that set helpful replies apart, and the "
    "author's next tone after each kind of reply.",
    cannot="These are associations, not effects. “Helpful” is the model's label unless a moderator "
    "gave one, so much of this describes the model, and none of it is advice on what to write.",
    parameters=HelpsParameters,
    function="core.research.helps.study:run",
)
