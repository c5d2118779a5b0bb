"""The kinds of job.

Each is a function `(store, task) -> result`, named as "module:name" so that only the process that
runs it imports it. Parameters and results are JSON, and are kept: they must hold no member's
words or name, which erasure would not find here.
"""

from core.research.catalogue import ANALYSES, job_kind

KINDS = {
    "train": "core.learning.training:train",
}
KINDS |= dict.fromkeys(map(job_kind, ANALYSES), "core.research.keeping:run_task")
