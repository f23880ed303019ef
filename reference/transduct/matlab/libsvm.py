"""LIBSVM's MATLAB interface, on the official LIBSVM library."""

import ctypes
import sys
from ctypes import POINTER, c_double, c_int
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array
from threadpoolctl import ThreadpoolController

from transduct._types import Array, Matrix
from transduct.scale.memory import dense

_PRECOMPUTED = 4
_CLASSIFIERS, _REGRESSORS = (0, 1), (3, 4)
_DENSITY_MARKS = 10


@dataclass(frozen=True)
class SVMModel:
    """What ``svmtrain`` returns, with the fields of the MATLAB struct. It can be pickled.

    A field that does not apply is empty. One-class and regression models have ``nr_class`` 2.

    Attributes
    ----------
    Parameters : tuple
        The SVM type (``-s``), kernel type (``-t``), degree, gamma and coef0.
    nr_class, totalSV : int
        The numbers of classes, k, and of support vectors.
    Label : ndarray of shape (k,)
        The classes in the order first seen, except that +1 precedes -1. With two classes, a
        positive decision value means ``Label[0]``.
    rho : ndarray of shape (k (k - 1) / 2,)
        Minus the bias, for each pair of classes.
    ProbA, ProbB : ndarray of shape (k (k - 1) / 2,)
        With ``-b 1``, each pair's sigmoid. In regression, ``ProbA`` is the scale of the errors.
    Prob_density_marks : ndarray of shape (10,)
        With ``-s 2 -b 1``, the decision values that divide the levels of probability.
    nSV : ndarray of shape (k,)
    sv_indices : ndarray of shape (totalSV,)
        The support vectors' rows in the training set, **counting from 1**.
    sv_coef : ndarray of shape (totalSV, k - 1)
    SVs : array or sparse matrix of shape (totalSV, d)
    """

    Parameters: tuple[int, int, int, float, float]
    Label: Array
    rho: Array
    ProbA: Array
    ProbB: Array
    Prob_density_marks: Array
    nSV: Array
    sv_indices: Array
    sv_coef: Array
    SVs: Matrix

    @property
    def nr_class(self) -> int:
        return len(self.Label) or 2

    @property
    def totalSV(self) -> int:
        return len(self.sv_indices)


class Accuracy(float):
    """The percentage of labels matched, which can also be indexed as MATLAB's three numbers.

    ``[0]`` is that percentage, ``[1]`` the mean squared error and ``[2]`` the squared correlation.
    """

    errors: tuple[float, float]

    def __getitem__(self, index: Any) -> Any:
        return (float(self), *self.errors)[index]


def _accuracy(y: Array, predicted: Array) -> Accuracy:
    accuracy = Accuracy(100 * np.mean(predicted == y))
    varies = np.ptp(y) > 0 and np.ptp(predicted) > 0
    correlation = np.corrcoef(y, predicted)[0, 1] if varies else np.nan
    accuracy.errors = float(np.mean((predicted - y) ** 2)), float(correlation**2)
    return accuracy


@cache
def _library() -> tuple[Any, Any]:
    """Import LIBSVM, and find its threads.

    They meet after every kernel row, which makes it 100 times slower on a busy machine.
    """
    try:
        from libsvm import svm
    except ImportError as error:
        raise ImportError(
            'svmtrain and solver="literal" need LIBSVM: pip install libsvm-official'
        ) from error
    return svm, ThreadpoolController().select(user_api="openmp")


def _problem(y: Array, X: Matrix, kernel_type: int) -> Any:
    """Pack rows for LIBSVM. Its wrapper converts a CSR matrix far faster than an array."""
    svm, _ = _library()
    if kernel_type != _PRECOMPUTED:
        return svm.svm_problem(y, sparse.csr_matrix(X, copy=True))
    n, m = X.shape  # LIBSVM finds a kernel value by position, so zeros must be stored too
    full = sparse.csr_matrix((dense(X).ravel(), np.tile(np.arange(m), n), m * np.arange(n + 1)))
    return svm.svm_problem(y, full, isKernel=True)


def _rows(y: Any, X: Any) -> tuple[Array, Matrix]:
    if sum(length > 1 for length in np.shape(y)) > 1 or isinstance(y, SVMModel):
        raise ValueError("The labels come first, as a vector: svmtrain(y, X), svmpredict(y, X, m).")
    y = dense(y).astype(float).ravel()
    if np.ndim(X) == 1:  # one row if there is one label, and otherwise one column
        X = np.reshape(X, (1, -1) if len(y) == 1 else (-1, 1))
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    if len(y) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows but y has {len(y)} labels. Samples are rows.")
    return y, X


def _parameter(options: str) -> Any:
    svm, _ = _library()
    try:
        return svm.svm_parameter(f"-q {options}")
    except (ValueError, IndexError) as error:
        raise ValueError(f"LIBSVM cannot read the options {options!r}: {error}.") from None


def _field(pointer: Any, length: int) -> Array:
    return np.array(pointer[:length] if pointer else [])


def svmtrain(y: Any, X: Any, options: str = "") -> Any:
    """Train an SVM, as ``model = svmtrain(y, X, options)`` does in MATLAB, but silently.

    Parameters
    ----------
    y : array of shape (n,)
        Whole numbers for classification (``-s 0`` or ``1``), and any numbers for a one-class
        model (``-s 2``) or regression (``-s 3`` or ``4``).
    X : array or sparse matrix of shape (n, d)
        With ``-t 4``, the kernel matrix behind a first column that holds 1, ..., n.
    options : str
        LIBSVM's option string, such as ``"-c 1 -t 2 -g 0.5"``.

    Returns
    -------
    SVMModel, or float
        With ``-v k``, the accuracy of k-fold cross-validation in percent, or in regression its mean
        squared error. As in MATLAB, every call draws the same folds, for ``-v`` and for ``-b 1``.
    """
    svm, threads = _library()
    y, X = _rows(y, X)
    parameter = _parameter(options)
    if not np.isfinite(y).all():
        raise ValueError("y holds NaN or an infinite value. svmtrain takes labelled rows only.")
    if parameter.svm_type in _CLASSIFIERS and ((y != np.round(y)) | (np.abs(y) >= 2**31)).any():
        raise ValueError("LIBSVM would truncate these labels. Pass whole numbers, or use -s 3.")
    precomputed = parameter.kernel_type == _PRECOMPUTED
    if precomputed and (
        X.shape[1] <= len(y) or not np.isin(dense(X[:, [0]]), np.arange(1, X.shape[1])).all()
    ):
        raise ValueError("With -t 4, X is the n x n kernel behind a first column of 1, ..., n.")
    parameter.gamma = parameter.gamma or 1 / X.shape[1]
    problem = _problem(y, X, parameter.kernel_type)
    if complaint := svm.libsvm.svm_check_parameter(problem, parameter):
        raise ValueError(f"LIBSVM refuses the options {options!r}: {complaint.decode()}.")

    if parameter.cross_validation or parameter.probability:  # the folds come from C's rand()
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(1)
    with threads.limit(limits=1):
        if parameter.cross_validation:
            held_out = (c_double * len(y))()
            svm.libsvm.svm_cross_validation(
                problem, parameter, min(parameter.nr_fold, len(y)), held_out
            )
            return _accuracy(y, np.array(held_out))[int(parameter.svm_type in _REGRESSORS)]
        trained = svm.toPyModel(svm.libsvm.svm_train(problem, parameter))

    k, used = trained.nr_class, trained.param
    pairs, support = k * (k - 1) // 2, np.array(trained.get_sv_indices(), dtype=int)
    return SVMModel(
        Parameters=(used.svm_type, used.kernel_type, used.degree, used.gamma, used.coef0),
        Label=_field(trained.label, k),
        rho=_field(trained.rho, pairs),
        ProbA=_field(trained.probA, pairs),
        ProbB=_field(trained.probB, pairs),
        Prob_density_marks=_field(trained.prob_density_marks, _DENSITY_MARKS),
        nSV=_field(trained.nSV, k),
        sv_indices=support,
        sv_coef=np.array(trained.get_sv_coef()).reshape(len(support), k - 1),
        SVs=X[support - 1][:, :1] if precomputed else X[support - 1],
    )


def svmpredict(y: Any, X: Any, model: SVMModel, options: str = "") -> tuple[Array, Accuracy, Array]:
    """Predict, as ``[label, accuracy, decision] = svmpredict(y, X, model, options)`` does.

    Parameters
    ----------
    y : array of shape (n,)
        Used only for ``accuracy``. Pass any numbers if the labels are unknown.
    X : array or sparse matrix of shape (n, d)
        One row may be flat. A sparse matrix may have another width than the training rows, as
        :func:`libsvmread` gives it.
    model : SVMModel
    options : str
        ``"-b 1"`` for probabilities. ``"-q"`` is accepted; nothing is printed in any case.

    Returns
    -------
    label : ndarray of shape (n,)
    accuracy : float
        The percentage of ``y`` matched. MATLAB's ``accuracy(1)``, ``(2)`` and ``(3)`` are
        ``accuracy[0]``, ``[1]`` (mean squared error) and ``[2]`` (squared correlation).
    decision : ndarray of shape (n, k (k - 1) / 2)
        One column for each pair of classes, in the order of ``model.Label``. With ``-b 1``, the
        probability of each class in that order, and in regression nothing.
    """
    if not isinstance(model, SVMModel):
        raise TypeError("Write svmpredict(y, X, model). With -v, svmtrain returns no model.")
    svm, threads = _library()
    y, X = _rows(y, X)
    words = [word for word in options.split() if word != "-q"]
    if words not in ([], ["-b", "0"], ["-b", "1"]):
        raise ValueError(f"svmpredict takes the options -b 0, -b 1 and -q, not {options!r}.")
    probability = words == ["-b", "1"]
    if model.nr_class == 1:
        label = np.full(len(y), float(model.Label[0]))
        return label, _accuracy(y, label), np.ones((len(y), 1))
    if probability and not (len(model.ProbA) or len(model.Prob_density_marks)):
        raise ValueError("This model has no probabilities. Train it with -b 1 too.")
    svm_type, kernel_type, *_ = model.Parameters
    if kernel_type == _PRECOMPUTED:
        if X.shape[1] <= dense(model.SVs).max(initial=0):
            raise ValueError(
                "With -t 4, X is a first column, then the kernel to each training row."
            )
    elif X.shape[1] != model.SVs.shape[1] and not sparse.issparse(X):
        raise ValueError(f"X has {X.shape[1]} columns; the model has {model.SVs.shape[1]}.")

    native, queries = _native(model), _problem(y, X, kernel_type)
    predict, width = svm.libsvm.svm_predict_values, len(model.rho)
    if probability:
        predict = svm.libsvm.svm_predict_probability
        width = 0 if svm_type in _REGRESSORS else model.nr_class
    label, decision = np.empty(len(y)), np.empty((len(y), width))
    with threads.limit(limits=1):
        for i, row in enumerate(decision):
            label[i] = predict(native, queries.x[i], row.ctypes.data_as(POINTER(c_double)))
    return label, _accuracy(y, label), decision


def _native(model: SVMModel) -> Any:
    """Rebuild LIBSVM's own structure from the fields."""
    svm, _ = _library()
    native = svm.svm_model()
    native.param = _parameter("-s {} -t {} -d {} -g {!r} -r {!r}".format(*model.Parameters))
    native.nr_class, native.l = model.nr_class, model.totalSV
    if model.totalSV:  # a regression whose tube holds every row has none
        native.support = _problem(np.zeros(model.totalSV), model.SVs, model.Parameters[1])
        native.SV = native.support.x
    columns: list[Any] = [(c_double * model.totalSV)(*column) for column in model.sv_coef.T]
    native.sv_coef = (POINTER(c_double) * len(columns))(*columns)
    fields: list[tuple[str, Any, Array]] = [
        ("rho", c_double, model.rho),
        ("probA", c_double, model.ProbA),
        ("probB", c_double, model.ProbB),
        ("prob_density_marks", c_double, model.Prob_density_marks),
        ("label", c_int, model.Label),
        ("nSV", c_int, model.nSV),
    ]
    for name, kind, values in fields:
        if len(values):
            setattr(native, name, (kind * len(values))(*values))
    return native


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
