"""Methods that find a subspace in which the domains' MMD is small: TCA, JDA and TJM."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse

from transduct._types import Array, Matrix
from transduct.base import fitting
from transduct.baselines.final_classifier import SubspaceClassifier
from transduct.baselines.preparation import domains_to_match, pseudo_labels, scale_rows
from transduct.blocks.kernels import Kernel, make_kernel
from transduct.blocks.mmd import mmd_factor
from transduct.inputs import TrainingSet
from transduct.matlab.stats import normr
from transduct.parameters import FLAG, POSITIVE, one_of
from transduct.scale.memory import dense, require_memory
from transduct.solvers.pca import largest_signs
from transduct.solvers.pencils import Components, Pencil, fast_pencil


class LiteralPencil:
    """Build every matrix as the MATLAB code does, and call a dense solver."""

    def __init__(self, F: Array) -> None:
        self.F = F

    def solve(self, E: Array, lam: float, k: int, g: Array | None = None) -> Components:
        """Mirror ``eigs(K*M*K' + lambda*G, K*H*K', k, 'SM')``."""
        F, (n, r) = self.F, self.F.shape
        M, H, G = E @ E.T, np.eye(n) - 1 / n, np.diag(np.ones(r) if g is None else g)
        # F'HF may be singular, so we swap the two sides and look for the largest 1/v.
        largest = (max(r - k, 0), r - 1)
        inverses, A = linalg.eigh(F.T @ H @ F, F.T @ M @ F + lam * G, subset_by_index=largest)
        finite = np.flatnonzero(inverses > 1e-12 * max(inverses[-1], 0))[::-1]
        A = A[:, finite] / np.linalg.norm(A[:, finite], axis=0)
        return 1 / inverses[finite], A, F @ A


class TCA(SubspaceClassifier):
    r"""Transfer component analysis (Pan, Tsang, Kwok and Yang 2011).

    .. math:: \min_A \; \operatorname{tr}(A^\top F^\top M F A) + \lambda \|A\|_F^2
              \quad \text{subject to} \quad A^\top F^\top H F A = I

    :math:`F` is the kernel matrix, :math:`M` compares the domains' means, and the embedding is
    :math:`FA`. The defaults follow the public MATLAB code; ``scaling`` and the three
    ``normalize`` options undo its departures from the paper.

    Parameters
    ----------
    n_components : int
        Capped by the data's rank.
    lam : float
        The weight :math:`\lambda` of the penalty on the map. Pan et al. call it :math:`\mu`.
    kernel : {"linear", "rbf", "primal"}
        ``"primal"`` takes the rows themselves as :math:`F`. It differs from ``"linear"``, which
        penalises the coefficients of rows and not of columns. Neither forms an n x n matrix when
        there are more rows than columns.
    gamma : float, "mean" or "scale"
        For ``"rbf"``; see :func:`~transduct.blocks.kernels.make_kernel`.
    estimator : classifier, optional
        The final classifier; 1-NN by default.
    solver : {"auto", "literal"}
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    scaling : {"length", "constraint"}
        Scale each eigenvector to length 1, as behind the published numbers, or to the constraint.
    normalize_input : bool or "auto"
        Scale each row of ``X`` to length 1. ``"auto"`` does so unless the labelled rows show that
        length tells classes apart; see :func:`~transduct.baselines.preparation.scale_rows`.
    normalize_output : bool or "auto"
        Scale each row of the embedding to length 1. ``"auto"`` does so unless
        ``normalize_input="auto"`` has kept the lengths.
    normalize_mmd : bool
        See :func:`~transduct.blocks.mmd.mmd_factor`.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (k,)
    eigenvectors_ : ndarray of shape (n, k), or (d, k) if primal
        :math:`A`.
    embedding_ : ndarray of shape (n, k)
    """

    _keeps_sparse = True
    _rules: ClassVar = {
        "lam": POSITIVE,
        "kernel": one_of("linear", "rbf", "primal"),
        "scaling": one_of("length", "constraint"),
        "normalize_input": FLAG | one_of("auto"),
        "normalize_output": FLAG | one_of("auto"),
        "normalize_mmd": FLAG,
    }

    def __init__(
        self,
        n_components: int = 30,
        *,
        lam: float = 1.0,
        kernel: str = "linear",
        gamma: float | str = "scale",
        estimator: Any = None,
        solver: str = "auto",
        unlabeled: Any = "auto",
        scaling: str = "length",
        normalize_input: bool | str = "auto",
        normalize_output: bool | str = "auto",
        normalize_mmd: bool = True,
        adapt: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.lam = lam
        self.kernel = kernel
        self.gamma = gamma
        self.estimator = estimator
        self.solver = solver
        self.unlabeled = unlabeled
        self.scaling = scaling
        self.normalize_input = normalize_input
        self.normalize_output = normalize_output
        self.normalize_mmd = normalize_mmd
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Solve one eigenproblem."""
        data = self._read(X, y, sample_domain)
        U, pencil = self._pose(data)
        source = domains_to_match(self, data).source
        Z = self._solve(pencil, mmd_factor(source, normalize=self.normalize_mmd))
        return self._conclude(data, U, Z)

    def _pose(self, data: TrainingSet, rotate: bool = False) -> tuple[Matrix, Pencil]:
        U, self._scale_rows = scale_rows(data, data.X, self.normalize_input)
        lengths_matter = self._scale_rows.origin is not None
        self._unit_output = (
            not lengths_matter if self.normalize_output == "auto" else self.normalize_output
        )
        self._kernel = None if self.kernel == "primal" else make_kernel(U, self.kernel, self.gamma)
        if self.solver == "auto":
            return U, fast_pencil(U, self._kernel, rotate)
        n = max(U.shape) if self._kernel is None else U.shape[0]
        require_memory(8 * n * n, f"An eigenproblem of order {n:,}", 'Use solver="auto".')
        return U, LiteralPencil(dense(U) if self._kernel is None else self._kernel(U))

    def _solve(self, pencil: Pencil, E: Array, g: Array | None = None) -> Array:
        """Keep the eigenpairs, and return the embedding of the training rows."""
        self.eigenvalues_, A, Z = pencil.solve(E, self.lam, self.n_components, g)
        if not len(self.eigenvalues_):
            raise ValueError(
                f"{type(self).__name__} finds no direction in which the rows differ. If they "
                "differ only in length, as with 1 feature(s), pass normalize_input=False."
            )
        scale = largest_signs(Z)
        if self.scaling == "constraint":
            scale /= np.linalg.norm(Z - Z.mean(axis=0), axis=0)
        self.eigenvectors_ = np.multiply(A, scale, out=A)
        Z *= scale
        return normr(Z) if self._unit_output else Z

    def _conclude(self, data: TrainingSet, U: Matrix, Z: Array) -> Self:
        A = self.eigenvectors_
        if self._kernel is not None and self.kernel == "rbf":
            self._function = self._kernel.expansion(U, A)
        else:  # a linear map needs only a weight for each column
            columns = sparse.eye_array(U.shape[1], format="csr")
            self._function = Kernel("linear").expansion(columns, U.T @ A if self._kernel else A)
        return self._classify(data, Z)

    def _embed(self, X: Matrix, target: Array) -> Array:
        Z = self._function(self._scale_rows(X))
        return normr(Z) if self._unit_output else Z


class JDA(TCA):
    r"""Joint distribution adaptation (Long, Wang, Ding, Sun and Yu 2013).

    :class:`TCA`, repeated: each pass labels the target by 1-NN, and the next also matches the
    domains' means within each class. The defaults are the authors' for Office-Caltech; for digits
    they use ``kernel="primal", lam=0.1``.

    Parameters
    ----------
    max_iter : int
        The number of passes. The original has no stopping test, and the last pass need not be the
        best. Passes that could only repeat the one before are skipped.
    n_components, lam, kernel, gamma, estimator, solver, unlabeled
        As for :class:`TCA`. The pseudo-labels come from 1-NN whatever the ``estimator``.
    scaling, normalize_input, normalize_output, normalize_mmd, adapt
        As for :class:`TCA`.

    Attributes
    ----------
    pseudo_labels_ : ndarray of shape (n_iter_, t)
        The target rows' labels after each pass.
    eigenvalues_, eigenvectors_, embedding_
        As for :class:`TCA`, from the last pass.
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        lam: float = 1.0,
        max_iter: int = 10,
        kernel: str = "linear",
        gamma: float | str = "scale",
        estimator: Any = None,
        solver: str = "auto",
        unlabeled: Any = "auto",
        scaling: str = "length",
        normalize_input: bool | str = "auto",
        normalize_output: bool | str = "auto",
        normalize_mmd: bool = True,
        adapt: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.lam = lam
        self.max_iter = max_iter
        self.kernel = kernel
        self.gamma = gamma
        self.estimator = estimator
        self.solver = solver
        self.unlabeled = unlabeled
        self.scaling = scaling
        self.normalize_input = normalize_input
        self.normalize_output = normalize_output
        self.normalize_mmd = normalize_mmd
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Alternate between the subspace and the pseudo-labels."""
        data = self._read(X, y, sample_domain)
        U, pencil = self._pose(data, rotate=self.max_iter > 2)
        source = domains_to_match(self, data).source
        labels: Array | None = None
        history = []
        for _ in range(self.max_iter):
            Z = self._solve(pencil, mmd_factor(source, labels, normalize=self.normalize_mmd))
            before, labels = labels, pseudo_labels(data, Z)
            history.append(labels[data.target])
            if before is not None and np.array_equal(labels, before):
                break
        self.n_iter_, self.pseudo_labels_ = len(history), self.classes_[np.array(history)]
        return self._conclude(data, U, Z)


def row_sparsity_weights(A: Array, source: Array, half: bool) -> Array:
    r"""Return the diagonal that stands in for TJM's :math:`\ell_{2,1}` penalty near ``A``.

    .. math:: g_i = 1 / \|A_i\| \text{ on source rows}, \qquad 1 \text{ on target rows}

    If ``half``, source rows get the subgradient :math:`1 / (2 \|A_i\|)`; the MATLAB code has no 2.
    """
    lengths = np.sqrt(np.sum(A**2, axis=1) + np.finfo(float).eps)
    return np.where(source, (0.5 if half else 1.0) / lengths, 1.0)


class TJM(TCA):
    r"""Transfer joint matching (Long, Wang, Ding, Sun and Yu 2014).

    :class:`TCA` with a penalty that lets source rows drop out of the subspace's expansion:

    .. math:: \min_A \; \operatorname{tr}(A^\top K M K A)
              + \lambda \big(\|A_s\|_{2,1} + \|A_t\|_F^2\big)
              \quad \text{subject to} \quad A^\top K H K A = I

    The defaults are the authors' for Office-Caltech.

    Parameters
    ----------
    max_iter : int
        The number of passes. There is no stopping test.
    kernel : {"linear", "rbf"}
    half_gradient : bool
        See :func:`row_sparsity_weights`.
    n_components, lam, gamma, estimator, solver, unlabeled
        As for :class:`TCA`.
    scaling, normalize_input, normalize_output, normalize_mmd, adapt
        As for :class:`TCA`, but this code does not scale the embedding's rows.

    Attributes
    ----------
    eigenvalues_, eigenvectors_, embedding_
        As for :class:`TCA`, from the last pass.
    """

    _rules: ClassVar = {**TCA._rules, "kernel": one_of("linear", "rbf"), "half_gradient": FLAG}

    def __init__(
        self,
        n_components: int = 20,
        *,
        lam: float = 1.0,
        max_iter: int = 10,
        kernel: str = "linear",
        gamma: float | str = "scale",
        estimator: Any = None,
        solver: str = "auto",
        unlabeled: Any = "auto",
        scaling: str = "length",
        normalize_input: bool | str = "auto",
        normalize_output: bool | str = False,
        normalize_mmd: bool = True,
        half_gradient: bool = False,
        adapt: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.lam = lam
        self.max_iter = max_iter
        self.kernel = kernel
        self.gamma = gamma
        self.estimator = estimator
        self.solver = solver
        self.unlabeled = unlabeled
        self.scaling = scaling
        self.normalize_input = normalize_input
        self.normalize_output = normalize_output
        self.normalize_mmd = normalize_mmd
        self.half_gradient = half_gradient
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Alternate between the subspace and the source rows' penalties."""
        data = self._read(X, y, sample_domain)
        U, pencil = self._pose(data)
        E = mmd_factor(domains_to_match(self, data).source, normalize=self.normalize_mmd)
        g = None
        for _ in range(self.max_iter):
            Z = self._solve(pencil, E, g)
            g = row_sparsity_weights(self.eigenvectors_, data.source, self.half_gradient)
        self.n_iter_ = self.max_iter
        return self._conclude(data, U, Z)
