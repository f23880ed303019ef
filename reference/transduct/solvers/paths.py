"""Shortest paths in a complete graph, by a Floyd-Warshall that works on blocks of nodes."""

import numpy as np

from transduct._jit import compiled
from transduct._types import Array

#: This many nodes are tried in one pass over the matrix, which is limited by memory traffic.
_GROUP = 8
#: Stands for infinity, which compiled code with fast arithmetic may not use.
_NO_PATH = 1e305


def shortest_paths(edges: Array, onward: Array | None = None) -> Array:
    """Return the shortest paths' lengths, and overwrite ``edges``.

    ``edges`` holds the lengths of the edges among the nodes or, given the shortest paths among
    those as ``onward``, the lengths of the edges from new points to them.
    """
    _shorten(edges, edges if onward is None else onward, onward is None)
    return np.minimum(edges, edges.T) if onward is None else edges


@compiled(fastmath=True)
def _shorten(paths: Array, onward: Array, square: bool) -> None:
    """Let each row of ``paths`` go on through each node, a group of nodes in one pass.

    If ``square``, ``onward`` is ``paths`` itself, and this is Floyd-Warshall on the lower triangle.
    """
    n = len(onward)
    longest = np.array([row.max() for row in paths])
    through, start, least = np.empty((_GROUP, n)), np.empty(_GROUP), np.empty(_GROUP)
    for first in range(0, n, _GROUP):
        nodes = np.minimum(first + np.arange(_GROUP), n - 1)
        for a, k in enumerate(nodes):
            for j in range(n):
                through[a, j] = onward[j, k] if square and j > k else onward[k, j]
        for a in range(_GROUP if square else 0):  # the group's paths through its own nodes
            for b in range(_GROUP):
                to_a = through[b, nodes[a]]
                for j in range(n):
                    through[b, j] = min(through[b, j], to_a + through[a, j])
        for a, k in enumerate(nodes):
            least[a] = _NO_PATH
            for j in range(n):
                least[a] = min(least[a], through[a, j] if j != k else _NO_PATH)
        for i in range(len(paths)):
            row, shortest = paths[i, : i + 1] if square else paths[i, :], _NO_PATH
            for a in range(_GROUP):
                start[a] = through[a, i] if square else row[nodes[a]]
                shortest = min(shortest, start[a] + least[a])
            if shortest < longest[i]:  # in many dimensions, a detour can seldom pay
                for j in range(len(row)):
                    length = row[j]
                    for a in range(_GROUP):
                        length = min(length, start[a] + through[a, j])
                    row[j] = length
                if first % 256 == 0:
                    longest[i] = row.max()
