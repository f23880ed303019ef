"""The fast route's kernels: stored whole or in factors, with their distances computed once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from transduct._types import Array, Matrix
from transduct.blocks.distances import squared_distances
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.blocks.kernels import Kernel, gaussian
from transduct.papers.manifold_mkl.literal import Columns, Setup, Term
from transduct.scale.kernels import Factored, nystroem
from transduct.scale.memory import dense
from transduct.scale.policy import approximation, choose_landmarks, kernel_bank

#: Where other kernels get landmarks, a linear one on fewer columns than this is still exact.
_EXACT_COLUMNS = 1200


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A sum of Gaussian expansions on one basis, given as pairs of a gamma and its weights."""

    basis: Matrix
    expansions: list[tuple[float, Array]]

    def __call__(self, X: Matrix) -> Array:
        D2 = squared_distances(X, self.basis)
        return np.sum([gaussian(D2, gamma) @ a for gamma, a in self.expansions], axis=0)


class Bank:
    """Steps 1 and 2 of Algorithm 1: the kernel matrices ``grams`` and the Laplacian ``L``."""

    approximation: str | None = None

    def _build(self, setup: Setup, l: int, n_landmarks: Any, random_state: Any) -> None:
        self.X, n = setup.X, setup.X.shape[0]
        work = kernel_bank(setup.M, n)
        self.landmarks = choose_landmarks(work, n, n_landmarks, random_state, np.arange(n) < l)
        self.grams: list[Any] = []
        self._maps: dict[int, Array] = {}  # from a Nyström kernel's landmarks to its features
        self._groups: list[tuple[Columns, dict[int, Kernel]]] = []

        exact = self.landmarks is None
        all_D2 = squared_distances(self.X) if exact else None
        self.L = laplacian(knn_graph(self.X, setup.n_neighbors, D2=all_D2), setup.normalized)
        for columns in setup.groups:
            X = self.X[:, columns]
            D2 = squared_distances(X) if exact and not isinstance(columns, slice) else all_D2
            kernels = dict(enumerate(setup.make_kernels(X, D2), start=len(self.grams)))
            self.grams += [self._gram(m, kernel, X, D2) for m, kernel in kernels.items()]
            self._groups.append((columns, kernels))
        self.stored = not all(isinstance(K_m, Factored) for K_m in self.grams)

    def _products(self, A: Array) -> Array:
        """Stack each kernel's first columns times ``A``."""
        return np.stack([K_m[:, : len(A)] @ A for K_m in self.grams])

    def _gram(self, m: int, kernel: Kernel, X: Matrix, D2: Array | None) -> Array | Factored:
        n, width = X.shape
        if kernel.name == "linear" and width < (_EXACT_COLUMNS if D2 is None else n / 2):
            Phi = dense(X) - (0.0 if kernel.origin is None else kernel.origin)
            Phi *= np.sqrt(kernel.gamma)
        elif D2 is None:
            Phi, self._maps[m] = nystroem(kernel, X, X[self.landmarks])
            self.approximation = approximation(self.landmarks, n)
        else:
            return gaussian(D2, kernel.gamma) if kernel.name == "rbf" else kernel(X)
        return Factored(Phi, Phi)

    def terms(self, d: Array, a: Array) -> list[Term]:
        """Extend each kernel's part to unseen rows. The Gaussians of a group make one term."""
        terms: list[Term] = []
        support: Any = np.flatnonzero(a.any(axis=1))
        for columns, kernels in self._groups:
            X, gaussians = self.X[:, columns], []
            for m, kernel in kernels.items():
                rows, weights = support, a[support]
                if m in self._maps:
                    rows, weights = self.landmarks, self._maps[m] @ (self.grams[m].right.T @ a)
                if kernel.name == "rbf":
                    gaussians.append((kernel.gamma, d[m] * weights))
                else:
                    terms.append((columns, kernel.expansion(X[rows], d[m] * weights)))
            if gaussians:
                basis = X[support if self.landmarks is None else self.landmarks]
                terms.append((columns, Gaussians(basis, gaussians)))
        return terms
