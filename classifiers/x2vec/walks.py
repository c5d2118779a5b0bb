"""Random walks along community, thread, person, thread, community, all stepping at once."""

from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from classifiers.x2vec.history import History, Ints

Walks = NDArray[np.int32]  # a row of nodes for each walk


class Graph:
    """Nodes are the people, then the communities, then the threads."""

    def __init__(self, history: History) -> None:
        people, communities = len(history.people), len(history.communities)
        self.first_community, self.first_thread = people, people + communities
        self.size = self.first_thread + len(history.threads)
        # A thread with no known writer leads nowhere, so it has no edges.
        thread, community = history.thread[history.known], history.community[history.known]
        threads_of = csr_array(
            (np.ones(len(thread)), (community, thread)), shape=(communities, len(history.threads))
        )
        self.threads_per_community: Ints = np.diff(threads_of.indptr)
        # Each hop of the metapath: its edges, and the first node of the kind that it reaches.
        self._hops = [
            (threads_of, self.first_thread),
            (history.by_thread.T.tocsr(), 0),
            (history.by_thread, self.first_thread),
            (threads_of.T.tocsr(), self.first_community),
        ]

    def from_communities(self, starts: Ints, steps: int, random: np.random.Generator) -> Walks:
        return self._walk(starts, 0, steps, random)

    def from_people(self, starts: Ints, steps: int, random: np.random.Generator) -> Walks:
        return self._walk(starts, 2, steps, random)

    def _walk(self, here: Ints, first_hop: int, steps: int, random: np.random.Generator) -> Walks:
        walks = np.empty((len(here), steps + 1), np.int32)
        walks[:, 0] = here + self._hops[first_hop - 1][1]
        hops = islice(cycle(self._hops), first_hop, first_hop + steps)
        for step, (edges, first_node) in enumerate(hops, 1):
            here = edges.indices[random.integers(edges.indptr[here], edges.indptr[here + 1])]
            walks[:, step] = here + first_node
        return walks
