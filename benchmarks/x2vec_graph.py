"""x2vec on a graph without text: the time and memory to embed it all, and its forecast.

    python benchmarks/x2vec_graph.py DATA_FOLDER embed
    python benchmarks/x2vec_graph.py DATA_FOLDER forecast [--target NAME] [--cutoff YEAR]

reply_graph.csv.gz has a row for each reply, and no threads. Here a thread is one person in one
community and year, with everyone who answered them. Times cover the whole process.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd

from classifiers.x2vec.comparison import ACTIVITY
from classifiers.x2vec.history import NOBODY, History, Messages
from classifiers.x2vec.measures import Bootstrapped
from classifiers.x2vec.metapath2vec import embed_graph
from classifiers.x2vec.study import run_study

YEAR = 365


def read_graph(path: Path, rows: int | None) -> tuple[Messages, list[str]]:
    replies = pd.read_csv(path, nrows=rows)
    place = ["replied_to", "community", "year"]
    replies["thread"] = replies.groupby(place, dropna=False).ngroup()
    openings = replies.drop_duplicates("thread").assign(author=lambda rows: rows.replied_to)
    table = pd.concat([openings.assign(opens=True), replies.assign(opens=False)])
    person = pd.factorize(table.author)[0]
    community, names = pd.factorize(table.community)
    messages = Messages(
        ids=np.arange(len(table)),
        person=np.where(table.author.isna(), NOBODY, person),
        thread=table.thread.to_numpy(),
        community=community,
        day=(table.year.to_numpy() + 0.5) * YEAR,
        opens=table.opens.to_numpy(),
    )
    return messages, list(names)


def shown(estimate: Bootstrapped, style: str) -> str:
    return "{} ({} to {})".format(*(f"{x:{style}}" for x in (estimate.value, *estimate.interval)))


def embed(messages: Messages) -> None:
    history = History(messages, np.inf)
    embedding = embed_graph(history, 0, lambda share: None)
    print(f"Embedded {len(embedding.people):,} people and {len(history.threads):,} threads")


def forecast(messages: Messages, target: int, year: int) -> None:
    study = run_study(messages, None, target, year * YEAR, len(messages), 0, lambda *step: None)
    positive = study.positive
    print(f"{positive.sum():,} positives of {len(positive):,} eligible: {positive.mean():.2%}")
    if study.everyone:
        measures = study.everyone.measures
        print("| Predictor | AUC | Precision in the top 1% | AUC less activity's |")
        print("|---|---|---|---|")
        for name, (auc, precision) in ((n, (m.auc, m.top_precision)) for n, m in measures.items()):
            gain = shown(auc - measures[ACTIVITY].auc, "+.3f")
            print(f"| {name} | {shown(auc, '.3f')} | {shown(precision, '.1%')} | {gain} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["embed", "forecast"])
    parser.add_argument("--target", default="suicidewatch")
    parser.add_argument("--cutoff", type=int, default=2017, help="the first year of the outcome")
    parser.add_argument("--rows", type=int, help="only the first so many")
    arguments = parser.parse_args()
    start = time.perf_counter()
    messages, names = read_graph(arguments.data / "reply_graph.csv.gz", arguments.rows)
    if arguments.what == "embed":
        embed(messages)
    else:
        forecast(messages, names.index(arguments.target), arguments.cutoff)
    print(
        f"{time.perf_counter() - start:.0f} s, {time.process_time():.0f} s of CPU, peak memory "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
