"""People and communities as vectors, by skip-gram on walks through the threads that they share."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from classifiers.x2vec.history import History
from classifiers.x2vec.libraries import Advance, library, train_in_parts
from classifiers.x2vec.walks import Graph, Walks

DIMENSIONS = 128
WINDOW = 7
NEGATIVES = 5
COMMUNITY_WALKS = 1000  # or one for each of its threads, if that is fewer
COMMUNITY_STEPS = 100

# The paper starts only at communities, of which it has thousands. From a handful, most people
# would never be reached, so short walks start at every person too: fewer in a larger forum.
PERSON_STEPS = 12
PERSON_WALKS = 4, 20
STEP_BUDGET = 12_000_000
LEAST_STEPS = 100_000  # a tiny forum's walks are read again until there have been so many
PART_STEPS = 200_000

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class GraphEmbedding:
    people: Vectors
    communities: Vectors


def embed_graph(history: History, seed: int, advance: Advance) -> GraphEmbedding:
    graph = Graph(history)
    walks = draw_walks(graph, np.random.default_rng(seed))
    steps = sum(kind.size for kind in walks)
    visits = np.sum([np.bincount(kind.ravel(), minlength=graph.size) for kind in walks], axis=0)
    model = library("gensim.models").Word2Vec(
        sg=1,
        vector_size=DIMENSIONS,
        window=WINDOW,
        negative=NEGATIVES,
        min_count=1,
        workers=1,  # with more, the same seed gives other vectors
        seed=seed,
    )
    model.build_vocab_from_freq(
        {node: count for node, count in enumerate(visits.tolist()) if count}
    )
    count, epochs = ceil(steps / PART_STEPS), ceil(LEAST_STEPS / steps)
    parts = (
        [walk for kind in walks for walk in kind[at::count].tolist()]
        for _ in range(epochs)
        for at in range(count)
    )
    train_in_parts(model, parts, count * epochs, advance)

    nodes = np.array(model.wv.index_to_key)
    wanted = nodes < graph.first_thread
    vectors = np.zeros((graph.first_thread, DIMENSIONS), np.float32)
    vectors[nodes[wanted]] = model.wv.vectors[wanted]
    return GraphEmbedding(vectors[: graph.first_community], vectors[graph.first_community :])


def draw_walks(graph: Graph, random: np.random.Generator) -> tuple[Walks, Walks]:
    people = graph.first_community
    per_person = np.clip(STEP_BUDGET // (people * PERSON_STEPS), *PERSON_WALKS)
    per_community = np.minimum(graph.threads_per_community, COMMUNITY_WALKS)
    community_starts = np.repeat(np.arange(len(per_community)), per_community)
    person_starts = np.repeat(np.arange(people), per_person)
    return (
        graph.from_communities(random.permutation(community_starts), COMMUNITY_STEPS, random),
        graph.from_people(random.permutation(person_starts), PERSON_STEPS, random),
    )
