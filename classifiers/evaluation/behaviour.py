"""The behaviour suite's rates, with the spelling rules and without."""

from classifiers.behaviour.suite import check_behaviour, read_cases
from classifiers.evaluation.tables import Cell, Table
from classifiers.models import Models


def behaviour_table(models: Models, without_rules: Models) -> Table:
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
    return Table("Behaviour suite", columns, rows)
