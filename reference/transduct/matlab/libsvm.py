"""LIBSVM's MATLAB interface, on the official LIBSVM library."""

from ctypes import POINTER, c_double, c_int
from dataclasses import dataclass
from typing import Any

import numpy as np
from libsvm import svm, svmutil
from scipy import sparse
from sklearn.utils import check_array
from threadpoolctl import ThreadpoolController

from transduct._types import Array, Matrix
from transduct.scale.memory import dense

_PRECOMPUTED = 4
# LIBSVM's threads meet after every kernel row. On a busy machine that makes it 100 times slower.
_OPENMP = ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True)
class SVMModel:
    """What ``svmtrain`` returns, with the fields of the MATLAB struct. It can be pickled.

    Attributes
    ----------
    Parameters : tuple
        The SVM type (``-s``), kernel type (``-t``), degree, gamma and coef0.
    Label : ndarray of shape (k,)
        The classes in the order first seen, except that +1 precedes -1. With two classes, a
        positive decision value means ``Label[0]``.
    rho : ndarray of shape (k (k - 1) / 2,)
        Minus the bias, for each pair of classes.
    nSV : ndarray of shape (k,)
    sv_indices : ndarray of shape (totalSV,)
        The support vectors' rows in the training set, **counting from 1**.
    sv_coef : ndarray of shape (totalSV, k - 1)
    SVs : array or sparse matrix of shape (totalSV, d)
    """

    Parameters: tuple[int, int, int, float, float]
    Label: Array
    rho: Array
    nSV: Array
    sv_indices: Array
    sv_coef: Array
    SVs: Matrix

    @property
    def nr_class(self) -> int:
        return len(self.Label)

    @property
    def totalSV(self) -> int:
        return len(self.sv_indices)


def _problem(y: Array, X: Matrix, kernel_type: int) -> Any:
    """Pack rows for LIBSVM. Its wrapper converts a CSR matrix far faster than an array."""
    if kernel_type != _PRECOMPUTED:
        return svm.svm_problem(y, sparse.csr_matrix(X, copy=True))
    n, m = X.shape  # LIBSVM finds a kernel value by position, so zeros must be stored too
    full = sparse.csr_matrix((dense(X).ravel(), np.tile(np.arange(m), n), m * np.arange(n + 1)))
    return svm.svm_problem(y, full, isKernel=True)


def _rows(y: Any, X: Any) -> tuple[Array, Matrix]:
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    y = np.asarray(y, dtype=float).ravel()
    if len(y) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows but y has {len(y)} labels. Samples are rows.")
    return y, X


@_OPENMP.wrap(limits=1)
def svmtrain(y: Any, X: Any, options: str = "") -> SVMModel:
    """Train a classifier, as ``model = svmtrain(y, X, options)`` does in MATLAB, but silently.

    Parameters
    ----------
    y : array of shape (n,)
        Whole numbers.
    X : array or sparse matrix of shape (n, d)
        With ``-t 4``, the kernel matrix behind a first column that holds 1, ..., n.
    options : str
        LIBSVM's option string, such as ``"-c 1 -t 2 -g 0.5"``. Regression, one-class models,
        probabilities (``-b``) and cross-validation (``-v``) are not offered.
    """
    y, X = _rows(y, X)
    if not (np.isfinite(y).all() and (y == np.round(y)).all() and np.abs(y).max() < 2**31):
        raise ValueError("LIBSVM would truncate these labels. Pass whole numbers.")
    parameter = svm.svm_parameter(f"{options} -q")
    if parameter.svm_type > 1 or parameter.probability or parameter.cross_validation:
        raise ValueError("svmtrain offers classification (-s 0 or -s 1) without -b and -v.")
    precomputed = parameter.kernel_type == _PRECOMPUTED
    if precomputed and X.shape[1] <= X.shape[0]:
        raise ValueError("With -t 4, X is the n x n kernel behind a first column of 1, ..., n.")
    trained = svmutil.svm_train(_problem(y, X, parameter.kernel_type), parameter)
    k, used = trained.nr_class, trained.param
    support = np.array(trained.get_sv_indices(), dtype=int)
    return SVMModel(
        Parameters=(used.svm_type, used.kernel_type, used.degree, used.gamma, used.coef0),
        Label=np.array(trained.get_labels()),
        rho=np.array(trained.rho[: k * (k - 1) // 2]),
        nSV=np.array(trained.nSV[:k]),
        sv_indices=support,
        sv_coef=np.array(trained.get_sv_coef()).reshape(len(support), k - 1),
        SVs=X[support - 1][:, :1] if precomputed else X[support - 1],
    )


@_OPENMP.wrap(limits=1)
def svmpredict(y: Any, X: Any, model: SVMModel) -> tuple[Array, float, Array]:
    """Predict, as ``[label, accuracy, decision] = svmpredict(y, X, model)`` does in MATLAB.

    Returns
    -------
    label : ndarray of shape (n,)
    accuracy : float
        The percentage of ``y`` matched. Pass any numbers as ``y`` if it is unknown.
    decision : ndarray of shape (n, k (k - 1) / 2)
        One column for each pair of classes, in the order of ``model.Label``.
    """
    y, X = _rows(y, X)
    if model.nr_class == 1:
        label = np.full(len(y), float(model.Label[0]))
        return label, 100 * float(np.mean(label == y)), np.ones((len(y), 1))
    svm_type, kernel_type, degree, gamma, coef0 = model.Parameters
    if kernel_type == _PRECOMPUTED and X.shape[1] <= model.SVs.max():
        raise ValueError("With -t 4, X is a first column, then the kernel to every training row.")
    if kernel_type != _PRECOMPUTED and X.shape[1] != model.SVs.shape[1]:
        raise ValueError(f"X has {X.shape[1]} columns; the model has {model.SVs.shape[1]}.")

    support = _problem(np.zeros(model.totalSV), model.SVs, kernel_type)
    coefficients: list[Any] = [(c_double * model.totalSV)(*column) for column in model.sv_coef.T]
    native = svm.svm_model()
    native.param = svm.svm_parameter(
        f"-s {svm_type} -t {kernel_type} -d {degree} -g {gamma!r} -r {coef0!r}"
    )
    native.nr_class, native.l, native.SV = model.nr_class, model.totalSV, support.x
    native.sv_coef = (POINTER(c_double) * len(coefficients))(*coefficients)
    native.rho = (c_double * len(model.rho))(*model.rho)
    native.label = (c_int * model.nr_class)(*model.Label)
    native.nSV = (c_int * model.nr_class)(*model.nSV)

    queries = _problem(y, X, kernel_type)
    label, decision = np.empty(len(y)), np.empty((len(y), len(model.rho)))
    for i, row in enumerate(decision):
        out = row.ctypes.data_as(POINTER(c_double))
        label[i] = svm.libsvm.svm_predict_values(native, queries.x[i], out)
    return label, 100 * float(np.mean(label == y)), decision


def svmtrain_on_kernel(y: Array, K: Array, options: str) -> tuple[Array, float]:
    r"""Call ``svmtrain -t 4`` on the kernel matrix ``K`` and the signs ``y``.

    Returns
    -------
    a, b
        The classifier :math:`f = Ka + b`, with :math:`a_i = y_i \alpha_i` for every row.
    """
    serial_numbers = np.arange(1, len(y) + 1)
    model = svmtrain(y, np.column_stack([serial_numbers, K]), f"-t 4 {options}")
    a = np.zeros(len(y))
    a[model.sv_indices - 1] = model.sv_coef[:, 0]  # +1 is always LIBSVM's first label here
    return a, -float(model.rho[0])
