"""What the process that forks the commands loads first, so that each starts at once."""

import tests.support.faults.processes  # noqa: F401
from classifiers.records import Text
from core.cases.alerts.sending import load_apprise
from core.scoring.models import shipped_models
from core.settings import Environment

load_apprise()
shipped_models(Environment()).read(Text("", "A few words, which load the language model."))
