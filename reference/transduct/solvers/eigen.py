r"""The eigenproblem of the MMD subspace methods: the smallest finite :math:`v` in

.. math:: (GG^\top + R)\, a = v\, B a

:math:`G` has few columns, :math:`R` is diagonal and positive, and the scatter :math:`B` may be
singular, so the solver looks for the largest :math:`1/v`. It returns the eigenvalues, smallest
first, and the eigenvectors as columns **of length 1**, as MATLAB's ``eigs`` gave them to the
papers' code. Fewer than ``k`` come back if :math:`B` has a lower rank.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator

from transduct._types import Array
from transduct.solvers.spectra import lanczos_pays, leading_eigenpairs, symmetric_product


def solve_pencil(G: Array, ridge: Array | float, B: Array, k: int) -> tuple[Array, Array]:
    r"""Solve the problem through the low rank of :math:`G`.

    With the SVD :math:`R^{-1/2} G = Q S V^\top`, the matrix
    :math:`W = R^{-1/2} (I - Q (I - (I + S^2)^{-1/2}) Q^\top)` turns the left side into :math:`I`.
    So :math:`a = Wb`, for the leading eigenvectors :math:`b` of :math:`W^\top B W`.

    Parameters
    ----------
    G : ndarray of shape (r, m)
        :math:`F^\top E`, for features :math:`F` and an MMD factor :math:`E`.
    ridge : float or ndarray of shape (r,)
        The diagonal of :math:`R`.
    B : ndarray of shape (r, r) or (r,)
        A vector stands for a diagonal matrix. If only :math:`G` changes between calls, rotating
        to :math:`B`'s eigenvectors once makes every call cheap.
    k : int
    """
    r = len(B)
    root = np.broadcast_to(ridge, r)[:, None] ** -0.5
    Q, s, _ = np.linalg.svd(root * G, full_matrices=False)
    shrunk = Q * (1 - 1 / np.sqrt(1 + s**2))

    def shrink(V: Array) -> Array:
        return V - shrunk @ (Q.T @ V)

    def whitened(V: Array) -> Array:
        A = root * shrink(V.reshape(r, -1))
        return shrink(root * (B[:, None] * A if B.ndim == 1 else symmetric_product(B, A)))

    if lanczos_pays(r, k if B.ndim == 2 else k // 3):
        C = LinearOperator((r, r), whitened, matmat=whitened, dtype=float)
    else:
        C = shrink(shrink(root * (np.diag(B) if B.ndim == 1 else B) * root.T).T)
    inverses, V = leading_eigenpairs(C, k)
    A = root * shrink(V)
    return 1 / inverses, A / np.linalg.norm(A, axis=0)
