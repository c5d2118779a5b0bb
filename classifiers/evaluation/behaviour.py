"""The rates on written cases: the behaviour suite, and those that nothing was tuned on."""

from collections.abc import Iterator

from classifiers.behaviour.suite import check_behaviour, held_out_cases, read_cases
from classifiers.data.reading import read_records
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.evaluation.threads import Judged, held_out_table
from classifiers.models import Models


def behaviour_tables(models: Models, without_rules: Models) -> Iterator[MetricTable]:
    runs = [
        check_behaviour(each.heads, read_cases(each.reader)) for each in (models, without_rules)
    ]
    rows: list[list[Cell]] = [
        [
            *(results[0].kind.replace("_", " "), results[0].expected, f"{results[0].floor:.0%}"),
            *(f"{r.passed} of {r.cases}{'' if r.keeps_floor else ', below'}" for r in results),
        ]
        for results in zip(*runs, strict=True)
    ]
    columns = ["Kind", "Must be", "Floor", "Passed", "Without the spelling rules"]
    yield MetricTable("Behaviour suite", columns, rows)
    held_out = held_out_cases()
    records = read_records(models.reader, [example.record for example in held_out])
    yield held_out_table(Judged(held_out, models.judge(records)))
