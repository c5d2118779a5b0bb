"""The x2vec analysis, and its parameters."""

from datetime import date

from pydantic import Field

from core.research.analysis import Analysis, Parameters
from core.research.scope import Name


class X2vecParameters(Parameters):
    target: Name | None = Field(default=None, title="Target community")
    cutoff: date | None = Field(default=None, title="Cut-off")
    most_people: int = Field(default=50_000, ge=20, le=500_000, title="Most people")


ANALYSIS = Analysis(
    title="x2vec",
    shows="Which communities are alike in their people and their words, and how well what someone "
    "did before a cut-off foretells their first message in a target community after it.",
    cannot="Writing in a community is not being at risk: helpers write there too. Most people who "
    "rank high never go there, so this is no way to screen anyone.",
    parameters=X2vecParameters,
    function="core.research.x2vec.study:run",
)
