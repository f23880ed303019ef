"""The kernel bank: its matrices on the training rows, and its values on unseen ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.distances import (
    column_means,
    mean_distance,
    squared_distances,
    total_variance,
)
from transduct.blocks.kernels import Kernel, gaussian
from transduct.scale.kernels import (
    STORED_ENTRIES,
    Factored,
    draw_landmarks,
    nystroem,
)
from transduct.scale.memory import dense, require_memory

_LANDMARKS = 1200


def _select(X: Matrix, columns: Array | None) -> Matrix:
    return X if columns is None else X[:, columns]


@dataclass(frozen=True)
class FittedBank:
    """The function ``sum_m kernels[m](x, basis) @ coefficients[m] + b``."""

    kernels: list[Kernel]
    basis: Matrix
    coefficients: list[Array]
    b: Array

    def __call__(self, X: Matrix) -> Array:
        f = np.tile(self.b, (X.shape[0], 1))
        terms = zip(self.kernels, self.coefficients, strict=True)
        for _, run in groupby(terms, key=lambda term: (term[0].name, id(term[0].columns))):
            kernels, coefficients = zip(*run, strict=True)
            if kernels[0].name == "linear":
                for kernel, a in zip(kernels, coefficients, strict=True):
                    f += kernel.expansion(self.basis, a)(X)
            elif (used := np.any(coefficients, axis=(0, 2))).any():
                columns = kernels[0].columns  # Gaussians on the same columns share their distances
                D2 = squared_distances(_select(X, columns), _select(self.basis[used], columns))
                for kernel, a in zip(kernels, coefficients, strict=True):
                    f += gaussian(D2, kernel.gamma) @ a[used]
        return f


@dataclass
class Bank:
    """Kernels on the rows ``X``, stored whole or, given ``landmarks``, as Nyström factors."""

    X: Matrix
    landmarks: Array | None = None
    kernels: list[Kernel] = field(default_factory=list)
    grams: list[Any] = field(default_factory=list)
    _maps: list[Array | None] = field(default_factory=list)

    def distances(self, columns: Array | None = None) -> Array | None:
        """Return the rows' squared distances, unless the bank is to hold no n x n matrix."""
        return squared_distances(_select(self.X, columns)) if self.landmarks is None else None

    def add(self, kernel: Kernel, D2: Array | None = None) -> None:
        """Append a kernel. ``D2`` saves a Gaussian from computing its squared distances."""
        view, T = _select(self.X, kernel.columns), None
        gram: Any
        narrow = view.shape[1] < (view.shape[0] / 2 if self.landmarks is None else _LANDMARKS)
        if kernel.name == "linear" and narrow:
            Phi = dense(view) - (0.0 if kernel.origin is None else kernel.origin)
            Phi *= np.sqrt(kernel.gamma)
            gram = Factored(Phi, Phi)
        elif self.landmarks is not None:
            Phi, T = nystroem(kernel, self.X, self.X[self.landmarks])
            gram = Factored(Phi, Phi)
        elif kernel.name == "rbf" and D2 is not None:
            gram = gaussian(D2, kernel.gamma)
        else:
            gram = kernel(self.X)
        self.kernels.append(kernel)
        self.grams.append(gram)
        self._maps.append(T)

    def add_group(
        self, columns: Array | None, widths: Sequence[float], linear: bool, D2: Array | None
    ) -> None:
        """Append Gaussians of several widths on these columns, and a linear kernel of like size."""
        view = _select(self.X, columns)
        if len(widths):
            sigma = mean_distance(view, D2)
            for width in widths:
                self.add(Kernel("rbf", 1 / (width * sigma**2), columns=columns), D2)
        if linear:
            self.add(Kernel("linear", 1 / total_variance(view), column_means(view), columns))

    def function(self, d: Array, a: Array, b: Array) -> FittedBank:
        """Extend ``sum_m d_m K_m a + b`` to unseen rows."""
        coefficients = []
        for d_m, gram, T in zip(d, self.grams, self._maps, strict=True):
            on_rows = a
            if T is not None:
                on_rows = np.zeros_like(a)
                on_rows[self.landmarks] = T @ (gram.right.T @ a)
            coefficients.append(d_m * on_rows)
        return FittedBank(self.kernels, self.X, coefficients, b)

    @property
    def approximation(self) -> str | None:
        if self.landmarks is None or all(T is None for T in self._maps):
            return None
        return f"Nyström features on {len(self.landmarks):,} of {self.X.shape[0]:,} rows"


def empty_bank(
    X: Matrix, n_labeled: int, n_kernels: int, solver: str, n_landmarks: Any, random_state: Any
) -> Bank:
    """Decide how ``n_kernels`` kernels on ``X``, labelled rows first, are to be stored."""
    n = X.shape[0]
    entries = (n_kernels + 1) * n * n
    if n_landmarks == "auto":
        fits = solver == "literal" or entries + 2 * n * n <= 1.5 * STORED_ENTRIES
        n_landmarks = None if fits else min(_LANDMARKS, int(STORED_ENTRIES / (n_kernels * n)) + 1)
    if n_landmarks is None or n_landmarks >= n:
        cure = 'Use solver="auto" with n_landmarks="auto".'
        copies = 3 * n * n if solver == "literal" else 0
        require_memory(entries + copies, f"A bank of {n_kernels} kernel(s) on {n:,} rows", cure)
        return Bank(X)
    what = f"A bank of {n_kernels} kernel(s) with {n_landmarks:,} landmarks for {n:,} rows"
    require_memory(n_kernels * n * n_landmarks, what, "Lower n_landmarks.")
    return Bank(X, draw_landmarks(np.arange(n) < n_labeled, n_landmarks, random_state))
