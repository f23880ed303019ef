"""Samples of rows that depend on the rows' values, and not on their order."""

import numpy as np

from transduct._types import Array, Matrix


class Sampler:
    """Shuffles the rows once, and draws from the front. Two rows of each class come first."""

    def __init__(self, X: Matrix, y: Array) -> None:
        rng = np.random.default_rng(0)
        by_value = np.lexsort((y, X @ rng.normal(size=X.shape[1])))
        order = by_value[rng.permutation(len(y))]
        first = np.concatenate([np.flatnonzero(y[order] == c)[:2] for c in range(y.max() + 1)])
        self._order = np.concatenate([order[first], np.delete(order, first)])
        self._fewest = len(first)

    def __call__(self, among: Array, most: int | None = None) -> Array:
        """Return the numbers of up to ``most`` of the rows that the mask ``among`` marks."""
        rows = self._order[among[self._order]]
        return rows if most is None else rows[: max(most, self._fewest)]
