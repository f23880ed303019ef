"""Kron reduction: eliminate the unknowns of a sparse, positive definite system but for a few."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from transduct._types import Array, Matrix


def _unlinked(M: Matrix, allowed: Array) -> Array:
    """Mark ``allowed`` rows of which no two share an entry, trying the emptiest first."""
    chosen, free = np.zeros_like(allowed), allowed.copy()
    for i in np.argsort(np.diff(M.indptr), kind="stable").tolist():
        if free[i]:
            chosen[i], free[M.indices[M.indptr[i] : M.indptr[i + 1]]] = True, False
    return chosen


def kron_reduction(
    M: Matrix, kept: Array, sparse_rounds: int = 3
) -> tuple[Array, Callable[[Array], Array]]:
    r"""Return the Schur complement of a CSR matrix on the rows ``kept``, and the way back.

    .. math:: S = M_{kk} - M_{ke} M_{ee}^{-1} M_{ek}, \qquad x_e = -M_{ee}^{-1} M_{ek}\, x_k

    :math:`S^{-1}` is the kept block of :math:`M^{-1}`. The function that comes with it extends
    columns :math:`x_k` to all rows. Each sparse round drops rows among which :math:`M_{ee}` is
    diagonal. On a neighbour graph, three rounds leave half of the rows for the dense factor.
    """
    gone = _unlinked(M, ~kept) if sparse_rounds else ~kept
    M_kk, M_ek = M[~gone][:, ~gone], M[gone][:, ~gone]
    if sparse_rounds:
        E = sparse.diags_array(1 / M.diagonal()[gone]) @ M_ek
        S, extend = kron_reduction((M_kk - M_ek.T @ E).tocsr(), kept[~gone], sparse_rounds - 1)
    else:
        factor = linalg.cho_factor(M[gone][:, gone].toarray(), overwrite_a=True, check_finite=False)
        E = linalg.cho_solve(factor, M_ek.toarray(), check_finite=False)
        S, extend = M_kk.toarray() - M_ek.T @ E, np.asarray

    def extended(x_kept: Array) -> Array:
        x = np.empty((len(gone), x_kept.shape[1]))
        x[~gone] = rest = extend(x_kept)
        x[gone] = -(E @ rest)
        return x

    return S, extended
