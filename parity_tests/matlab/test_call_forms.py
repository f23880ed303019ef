"""The toolkit's call forms: against Octave where it has them, and otherwise as documented."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from octave import SVM_OPTIONS, needs_octave, run_toolkit
from support import oracle
from transduct import matlab
from transduct.matlab import (
    MATLAB_FILES,
    dual,
    libsvmread,
    libsvmwrite,
    normr,
    optimize,
    optimoptions,
    optimset,
    quadprog,
    sdpsettings,
    sdpvar,
    svmpredict,
    svmtrain,
    trace,
    value,
    zscore,
)

WINE = MATLAB_FILES / "examples" / "wine.txt"
CHAPTER = Path(__file__).parents[2] / "book" / "reference" / "matlab.md"
same_folds = pytest.mark.skipif(sys.platform != "linux", reason="the folds are glibc's")


@pytest.fixture(scope="module", params=["recorded", pytest.param("afresh", marks=needs_octave)])
def octave(request):
    return oracle("toolkit") if request.param == "recorded" else run_toolkit()


@pytest.fixture
def wine():
    y, X = libsvmread(WINE)
    return y, zscore(X)


def test_libsvm_files(octave, tmp_path):
    y, X = libsvmread(WINE)
    assert (list(X.shape), y.sum()) == (octave["read"]["size"], octave["read"]["labels"])
    assert_allclose(X.toarray().sum(axis=0), octave["read"]["sums"])
    libsvmwrite(tmp_path / "rows", [1, -2.5, 3], [[0.5, 0, 2], [0, 0, 0], [0, -1e-3, 0]])
    lines = (tmp_path / "rows").read_text().splitlines()
    assert [line.strip() for line in lines] == octave["written"].splitlines()


@same_folds
@pytest.mark.parametrize("case", SVM_OPTIONS)
def test_every_type_of_svm(octave, wine, case, capfd):
    (y, X), options, expected = wine, SVM_OPTIONS[case], octave[case]
    y = X[:, 0] + X[:, 6] ** 2 if options[3] in "34" else y
    model = pickle.loads(pickle.dumps(svmtrain(y[::2], X[::2], options)))
    label, accuracy, decision = svmpredict(y[1::8], X[1::8], model, f"-q -b {'-b 1' in options:d}")
    found = {"label": label, "accuracy": accuracy[:], "decision": decision}
    found["cross_validated"] = svmtrain(y, X, f"{options} -v 4")
    for name, theirs in expected.items():
        ours = found[name] if name in found else getattr(model, name)
        assert_allclose(np.ravel(ours), np.ravel(theirs), atol=1e-5, err_msg=name)
    assert capfd.readouterr() == ("", "")


def test_one_class_probabilities_follow_the_decision_values(wine):
    y, X = wine
    model = svmtrain(y, X, "-s 2 -b 1")
    order = np.argsort(svmpredict(y, X, model)[2][:, 0])
    inside, outside = svmpredict(y, X, model, "-b 1")[2][order].T
    assert (np.diff(inside) >= 0).all() and inside[0] < 0.1 and inside[-1] > 0.9
    assert_allclose(inside + outside, 1)


def test_one_flat_row_and_a_narrower_sparse_file(wine):
    y, X = wine
    X[:5, -1] = 0
    model = svmtrain(y[:, None], X)
    _, accuracy, decision = svmpredict(y[:5], X[:5], model)
    assert_array_equal(svmpredict(y[0], X[0], model)[2], decision[:1])
    assert_array_equal(svmpredict(y[:5], csr_array(X[:5, :-1]), model)[2], decision)
    assert np.mean([accuracy, pickle.loads(pickle.dumps(accuracy))[0]]) == accuracy == 100


def test_a_regression_without_support_vectors_predicts_its_bias(wine):
    y, X = wine
    model = svmtrain(y, X, "-s 3 -p 10")
    assert model.totalSV == 0
    assert_allclose(svmpredict(y, X, model)[0], -model.rho[0])


def test_libsvm_says_what_to_write(wine):
    y, X = wine
    model = svmtrain(y, X)
    for call, message in [
        (lambda: svmtrain(X, y), "labels come first"),
        (lambda: svmtrain(y, X, "-c"), "cannot read the options"),
        (lambda: svmtrain(y, X, "-c -1"), "C <= 0"),
        (lambda: svmtrain(y, np.c_[0:178, X @ X.T], "-t 4"), "1, ..., n"),
        (lambda: svmpredict(model, X, y), r"svmpredict\(y, X, model\)"),
        (lambda: svmpredict(y, X, svmtrain(y, X, "-v 2")), "returns no model"),
        (lambda: svmpredict(y, X, model, "-b 1"), "Train it with -b 1"),
        (lambda: svmpredict(y, X, model, "-c 1"), "takes the options"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_the_toolkit_imports_without_libsvm():
    program = (
        "import sys; sys.modules['libsvm'] = None\n"
        "from transduct.matlab import svmtrain\n"
        "svmtrain([1, 2], [[0], [1]])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install libsvm-official" in done.stderr.splitlines()[-1]


H, f = np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]]), np.array([-4, 1, -6])
A, b, o, e = [[1, 1, 1], [-1, 2, 0]], [2, 1], np.zeros(3), np.ones(3)


def test_quadprog_with_a_start_options_and_empty_terms(octave):
    found = {
        "started": quadprog(H, f, A, b, [], [], o, e, e / 3, optimset("MaxIter", 100)),
        "without_f": quadprog(H, [], [], [], e, 1),
        "without_H": quadprog([], f, A, b, [], [], -e, 2 * e),
    }
    for name, expected in octave["quadprog"].items():
        assert found[name].exitflag == 1
        assert_allclose(found[name].x, expected, atol=1e-8)


def test_quadprog_stops_at_the_limit_in_its_options():
    options = optimoptions(optimoptions("quadprog", "Display", "off"), MaxIterations=1)
    with pytest.warns(ConvergenceWarning, match="ran out of iterations"):
        assert quadprog(H, f, A, b, [], [], o, e, [], options).exitflag == 0


def test_a_scalar_bound_is_for_the_first_variable():
    with pytest.warns(UserWarning, match="only the first 1 of 2"):
        assert_allclose(quadprog(np.eye(2), [1, 1], lb=0).x, [0, -1])


def test_an_infinite_limit_is_no_constraint():
    assert_allclose(quadprog(np.eye(2), [-2, -2], np.eye(2), [1, np.inf]).x, [1, 2])


def test_quadprog_says_what_to_write():
    for call, message in [
        (lambda: quadprog(H, f, lb=[0, np.nan, 0]), "lb holds NaN"),
        (lambda: quadprog(H, f, ub=np.ones(4)), "4 entries"),
        (lambda: quadprog(H, f * np.nan), "f holds NaN"),
        (lambda: quadprog(H, f, A, [np.nan, 1]), "b holds NaN"),
        (lambda: quadprog(f, H), "H has shape"),
        (lambda: quadprog(H, f, x0=[0, 0]), "x0 has 2"),
        (lambda: quadprog(H, f, [], [], [], [], o, e, optimset()), "tenth"),
        (lambda: optimset("MaxItr", 5), "no option"),
        (lambda: optimoptions("linprog"), "for quadprog"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_zscore_along_a_dimension(octave):
    M = [[1, 2, 4], [3, 9, 4]]
    found = {
        "row": zscore([[1, 2, 3]]),
        "rows": zscore(M, 0, 2),
        "columns": zscore(M, 1, 1),
        "empty_flag": zscore(M, [], 2),
        "one_row": zscore([[1, 2, 3]], 0, 1),
    }
    for name, expected in octave["zscore"].items():
        assert_allclose(found[name].squeeze(), expected, atol=1e-9)
    assert_allclose(zscore(M, 0, "all").ravel(), zscore(np.ravel(M)))
    with pytest.raises(ValueError, match="counts from 1"):
        zscore(M, 0, 0)
    with pytest.raises(ValueError, match=r"zscore\(X, 0, 2\)"):
        zscore(M, 2)


def test_normr_of_a_vector():
    assert_allclose(normr([3, 4]), [0.6, 0.8])


@pytest.mark.parametrize(
    ("arguments", "shape", "symmetric"),
    [
        ((3,), (3, 3), True),
        ((3, 3), (3, 3), True),
        ((3, 3, "full"), (3, 3), False),
        ((2, 3), (2, 3), False),
        ((3, 1), (3,), False),
        ((1, 3), (3,), False),
    ],
)
def test_the_nearest_point_shows_each_kind_of_sdpvar(arguments, shape, symmetric):
    V, T = sdpvar(*arguments), np.random.default_rng(0).normal(size=shape)
    assert np.isnan(value(V)).all()
    assert optimize([], cp.sum_squares(V - T)).problem == 0
    assert_allclose(value(V), (T + T.T) / 2 if symmetric else T, atol=1e-5)


def test_a_single_constraint_and_its_dual():
    t = sdpvar(1)
    above = t * np.eye(3) >> H
    assert optimize(above, t, sdpsettings("verbose", 0, "scs.eps", 1e-9)).problem == 0
    values, vectors = np.linalg.eigh(H)
    assert value(t) == pytest.approx(values[-1], abs=1e-7)
    assert_allclose(dual(above), np.outer(vectors[:, -1], vectors[:, -1]), atol=1e-6)
    assert value(trace(t * H)) == pytest.approx(values[-1] * trace(H))
    assert optimize(above, t, sdpsettings("scs.max_iters", 2)).problem == 3


def test_without_constraints():
    x = sdpvar(3, 1)
    assert optimize([], cp.quad_form(x, H) / 2 + f @ x).problem == 0
    assert_allclose(value(x), -np.linalg.solve(H, f), atol=1e-5)
    assert optimize([], f @ x).problem == 2


def test_without_an_objective_any_feasible_point_will_do():
    P, stable = sdpvar(2), np.array([[-1, 2], [0, -3]])
    assert optimize([[P >> np.eye(2)], stable.T @ P + P @ stable << 0]).problem == 0
    assert np.linalg.eigvalsh(value(P))[0] > 1 - 1e-4
    assert np.linalg.eigvalsh(value(stable.T @ P + P @ stable))[-1] < 1e-4


def test_optimize_says_what_to_write():
    C, x, full = sdpvar(2), sdpvar(2, 1), sdpvar(2, 2, "full")
    for call, message in [
        (lambda: optimize(C >= 0, trace(C)), "Write C >> 0"),
        (lambda: optimize(full + full.T <= np.eye(2)), "Write C >> 0"),
        (lambda: optimize(trace(C), [C >> 0]), "constraints first"),
        (lambda: optimize(x >= 0, x @ x), "quad_form"),
        (lambda: sdpvar(2, 3, "symmetric"), "square"),
        (lambda: sdpsettings("verbos", 0), "no option"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()
    assert optimize([C.flatten("F") >= 1, full >= 2], C.sum() + full.sum()).problem == 0
    assert_allclose(value(C + full), 3, atol=1e-4)


@pytest.mark.parametrize(
    "script", [pytest.param("grid_search", marks=same_folds), "svm_dual", "kernel_learning_sedumi"]
)
def test_the_chapters_translations_give_octaves_numbers(octave, script):
    cell = re.search(rf":tags: \[{script}\]\n(.*?)```", CHAPTER.read_text("utf-8"), re.DOTALL)
    names = {name: getattr(matlab, name) for name in matlab.__all__}
    names |= {"np": np, "cp": cp, "cdist": cdist, "wine": WINE}
    exec(cell[1], names)
    result = names[re.findall(r"^(\w+) = \[", cell[1], re.MULTILINE)[-1]]
    assert_allclose(result, octave["examples"][script], rtol=1e-5, atol=2e-5)
