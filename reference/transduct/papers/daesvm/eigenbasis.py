r"""The step for M in the eigenbasis of KHK, which the exemplars share.

There KHK is a diagonal :math:`d`, and a solution of :math:`Ax = \nu\, KHK x` has the entries

.. math:: x_j = \frac{c_1 (Kv)_j + c_2 (Ka)_j}{\mu - \nu d_j}.

A rank-two term moves an eigenvalue by at most two places, so every wanted :math:`\nu` is at most
:math:`\mu / d_{m+2}`. Further down the spectrum, :math:`1 / (\mu - \nu d_j)` is then so smooth in
:math:`\nu` that a dozen or two fixed profiles span it to ten digits. So :math:`M` lies in a known
space of a few dozen dimensions more than :math:`m`, and the eigenproblem is posed in that space.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from transduct._types import Array, Matrix
from transduct.blocks.kernels import Kernel
from transduct.papers.daesvm import equations as eq
from transduct.scale.kernels import nystroem
from transduct.solvers.pca import scatter

#: So many coordinates past the m-th are kept as they are, since the profiles are steep there.
SPARE_COORDINATES = 10
#: A shorter tail has no more coordinates than its profiles would.
_SHORTEST_TAIL = 32


class Eigenbasis(NamedTuple):
    """The rows' centred ``features``, ``kernel(X, X[basis]) @ U - mean``, which stand in for K.

    Their scatter is diagonal, with the falling entries ``d``.
    """

    features: Array
    d: Array
    basis: Array
    U: Array
    mean: Array


def decompose(kernel: Kernel, X: Matrix, landmarks: Array | None) -> Eigenbasis:
    """Diagonalise KHK, for the exact kernel or for its Nyström approximation."""
    if landmarks is None:
        K, basis = kernel(X), np.arange(X.shape[0])
    else:
        (K, T), basis = nystroem(kernel, X, X[landmarks]), landmarks
        # With Phi'Phi = R'R, the kernel Phi Phi' is Phi R' in an orthonormal basis of its range.
        R = np.asarray(np.linalg.qr(K, mode="r"))
        K, T = K @ R.T, T @ R.T
    mean = K.mean(axis=0)
    d, U = linalg.eigh(scatter(K), driver="evd", overwrite_a=True, check_finite=False)
    d, U = np.maximum(d[::-1], 0), np.ascontiguousarray(U[:, ::-1])
    K -= mean
    return Eigenbasis(K @ U, d, basis, U if landmarks is None else T @ U, mean @ U)


def tail_profiles(d: Array, p: eq.Parameters) -> Array:
    """Span 1 / (mu - nu d) on the last entries of the falling ``d``, for any wanted nu."""
    head = p.m + SPARE_COORDINATES
    if len(d) <= head + _SHORTEST_TAIL:
        return np.zeros((0, 0))
    ratio = d[head:] / max(d[p.m + 1], np.finfo(float).tiny)
    # With nu = (1 - s) mu / d[m + 1], s is at least 0. Only the minus sign lets it pass 1.
    s = np.geomspace(1e-13, 1 if p.sign > 0 else 1e9, 100)
    family = 1 / ((1 - ratio)[:, None] + np.outer(ratio, s))
    U, sigma, _ = linalg.svd(family / linalg.norm(family, axis=0), full_matrices=False)
    return U[:, sigma > 1e-10]


def transformation(
    p: eq.Parameters,
    d: Array,
    profiles: Array,
    Kv: Array,
    Ka: Array,
    a: Array,
    update: tuple[Array, Array] | None = None,
) -> Array:
    """Solve problem (14) among the first coordinates and the profiles times ``Kv`` and ``Ka``.

    With an ``update`` (L, R), KHK is ``diag(d) + L.T @ R``, and L's rows get profiles too.
    """
    left, right = update or np.zeros((2, 0, len(d)))
    head = len(d) - len(profiles)
    if head == len(d):
        return eq.transformation(p, np.diag(d) + left.T @ right, Kv, Ka, a)
    vectors = [Kv] + [z for z in (Ka, *left) if z[head:].any()]
    tails = np.vstack([profiles.T * z[head:] for z in vectors])
    T = linalg.qr(tails.T, mode="economic", overwrite_a=True, check_finite=False)[0]
    KHK = np.diag(np.append(d[:head], np.zeros(T.shape[1])))
    KHK[head:, head:] = (T.T * d[head:]) @ T
    Kv, Ka, left, right = (
        np.concatenate([z[..., :head], z[..., head:] @ T], axis=-1) for z in (Kv, Ka, left, right)
    )
    M = eq.transformation(p, KHK + left.T @ right, Kv, Ka, a)
    full = np.empty((len(d), M.shape[1]))
    full[:head] = M[:head]
    np.matmul(T, M[head:], out=full[head:])
    return full
