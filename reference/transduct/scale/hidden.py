"""A hidden layer's outputs on many rows, and the products that extreme learning machines need."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from transduct._jit import compiled
from transduct._types import Array, Matrix
from transduct.blocks.hidden import HiddenLayer
from transduct.scale.memory import available_memory, batches, require_memory
from transduct.scale.threads import in_threads

#: The most hidden outputs that one set of rows keeps (400 MB). The rest are computed when needed.
KEPT_ENTRIES = 5e7
#: This many are kept without asking how much memory is free, which would take longer.
_ALWAYS_KEPT = 2**22
#: Up to this many columns, BLAS takes 1.5 to 2.4 times as long as the compiled product.
_FEW_COLUMNS = 12
#: A panel of this many columns of H stays in the processor's cache.
_PANEL = 128
#: Threads sum a Gram matrix in this many shares, so that their number does not change the result.
_SHARES = 4


@compiled(fastmath=True)
def _thin_product(H: Array, Bt: Array) -> Array:
    """Return ``H @ Bt.T``, four rows at a time. On few columns BLAS spends its time copying H."""
    out = np.empty((len(H) + 3, len(Bt)))
    last = len(H) - 1
    for i in range(0, len(H), 4):
        h0, h1, h2, h3 = H[i], H[min(i + 1, last)], H[min(i + 2, last)], H[min(i + 3, last)]
        for j in range(len(Bt)):
            b, s0, s1, s2, s3 = Bt[j], 0.0, 0.0, 0.0, 0.0
            for k in range(len(b)):
                s0 += h0[k] * b[k]
                s1 += h1[k] * b[k]
                s2 += h2[k] * b[k]
                s3 += h3[k] * b[k]
            out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = s0, s1, s2, s3
    return out[: len(H)]


class HiddenRows:
    """The matrix ``H = layer(X[mask])``, in batches, so that it need not fit in memory.

    Rows that are read in every round deserve more ``room``, a multiple of ``KEPT_ENTRIES``.
    """

    def __init__(self, layer: HiddenLayer, X: Matrix, mask: Array, room: float = 1) -> None:
        self.layer, self.X, self.mask, self._rows = layer, X, mask, np.flatnonzero(mask)
        self.shape = n, L = len(self._rows), len(layer.b)
        self._parts, self._kept = list(batches(n, L)), list[Array]()
        limit = (
            n * L if n * L <= _ALWAYS_KEPT else min(room * KEPT_ENTRIES, available_memory() / 32)
        )
        self._kept = in_threads(self._batch, range(sum(p.stop * L <= limit for p in self._parts)))

    def _batch(self, i: int) -> Array:
        kept = i < len(self._kept)
        return self._kept[i] if kept else self.layer(self.X[self._rows[self._parts[i]]])

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        return ((part, self._batch(i)) for i, part in enumerate(self._parts))

    def __matmul__(self, B: Array) -> Array:
        out, Bt = np.empty((self.shape[0], B.shape[1])), np.ascontiguousarray(B.T)

        def multiply(i: int) -> None:
            H = self._batch(i)
            out[self._parts[i]] = _thin_product(H, Bt) if len(Bt) <= _FEW_COLUMNS else H @ B

        in_threads(multiply, range(len(self._parts)), "scoring")
        return out

    def whole(self) -> Array:
        """Return :math:`H` as one array."""
        n, L = self.shape
        require_memory(n * L, f"The outputs of {L:,} nodes on {n:,} rows", "Lower n_nodes.")
        return np.vstack([np.empty((0, L)), *(H for _, H in self)])

    def sums(self, Y: Array) -> Array:
        r"""Return :math:`H^\top Y`. Rows at which ``Y`` is all 0 cost nothing, if they are most."""
        used = np.flatnonzero(Y.any(axis=1))
        total = np.zeros((Y.shape[1], self.shape[1]))
        for i, part in enumerate(self._parts):
            some = used[(used >= part.start) & (used < part.stop)]
            if i >= len(self._kept):
                total += Y[some].T @ self.layer(self.X[self._rows[some]]) if len(some) else 0
            elif 2 * len(some) < len(self._kept[i]):
                total += Y[some].T @ self._kept[i][some - part.start]
            else:
                total += Y[part].T @ self._kept[i]
        return total.T

    def gram(self, weights: Array | float, onto: Array | None = None) -> Array:
        r"""Add the lower triangle of :math:`H^\top {\rm diag}(w) H` to ``onto``, or to 0."""
        G = np.zeros((self.shape[1],) * 2, order="F") if onto is None else onto
        if len(self._parts) > _SHARES:  # SciPy's BLAS, below, adds in place but on one thread
            roots = np.broadcast_to(np.sqrt(weights), self.shape[0])

            def share(first: int) -> Array:
                total = np.zeros(G.shape)
                for i in range(first, len(self._parts), _SHARES):
                    H = self._batch(i) * roots[self._parts[i], None]
                    total += H.T @ H
                return total

            G += np.tril(sum(in_threads(share, range(_SHARES), "summing the hidden outputs")))
            return G
        for part, H in self:
            scale = weights
            if isinstance(weights, np.ndarray):
                H, scale = H * np.sqrt(weights[part])[:, None], 1.0
            G = blas.dsyrk(scale, H.T, 1.0, G, lower=True, overwrite_c=True)
        return G


def score_all_rows(B: Array, *known: HiddenRows) -> Array:
    """Return ``layer(X) @ B``, reusing the hidden outputs that are ``known`` for some rows."""
    rest = ~np.any([H.mask for H in known], axis=0)
    scores = np.empty((len(rest), B.shape[1]))
    for H in (*known, HiddenRows(known[0].layer, known[0].X, rest, room=0)):
        scores[H.mask] = H @ B
    return scores


def graph_scatter(H: Array, L: Matrix, power: int = 1) -> Array:
    r"""Return :math:`H^\top L^p H` for a sparse Laplacian, computing one triangle of it."""
    G = np.empty((H.shape[1],) * 2)
    for start in range(0, len(G), _PANEL):
        panel = slice(start, start + _PANEL)
        smoothed = H[:, panel]
        for _ in range(power):
            smoothed = L @ smoothed
        G[start:, panel] = H[:, start:].T @ smoothed
        G[panel, start:] = G[start:, panel].T
    return G
