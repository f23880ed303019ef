"""`evaluate` and its command, as a researcher with a method of their own calls them."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from support import need
from transduct import __version__
from transduct.baselines import SVM, TCA, HarmonicFunction
from transduct.cli import main
from transduct.datasets import DataUnavailable, hide_labels, load_task
from transduct.experiments import (
    CrossValidated,
    Method,
    Protocol,
    Split,
    Task,
    evaluate,
    load_protocol,
    protocol_names,
)

DIGITS = "bundled_digits"


def run(methods, protocol, **options):
    return evaluate(methods, protocol, progress=False, **options)


def blobs(spread, convert=np.asarray):
    def split(seed):
        X, y = make_blobs(
            90, centers=[[0, 0], [3, 0], [0, 3]], cluster_std=spread, random_state=seed
        )
        return Split(convert(X), np.array(["ash", "elm", "oak"])[y], np.arange(90) < 24)

    return split


TOY = Protocol("toy", [Task(f"spread {s}", blobs(s), n_splits=2) for s in (0.3, 1.0, 1.5)])
SEEN = []


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, k=1):
        self.k = k

    def fit(self, X, y, sample_domain=None):
        SEEN.append((y.copy(), sample_domain))
        self.model_ = KNeighborsClassifier(self.k).fit(X[y >= 0], y[y >= 0])
        X[:] = 0  # no other run may notice this
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Fragile(KNeighborsClassifier):
    def fit(self, X, y):
        if X.std() > 1.9:
            raise ArithmeticError("too wide")
        return super().fit(X, y)


def test_one_neighbour_has_the_published_mean_on_office_caltech():
    need("office_caltech_surf")
    result = run({"Mine": KNeighborsClassifier(1)}, "office_caltech_surf")
    table = result.table(published=True)
    assert table["Mine"].mean() == pytest.approx(31.37, abs=0.005)
    assert table["1-NN (Long 2013), published"].mean() == pytest.approx(31.37, abs=0.005)
    assert {"TCA", "JDA", "DAESVM", "JTELM"} <= set(result.ranks().index)
    assert result.tests().loc["1-NN", "ties"] == 12


@pytest.mark.parametrize(
    ("protocol", "task", "estimator"),
    [
        ("yang2025", "BCI", SVM(C=1, gamma="mean")),
        ("azimifar_toy", "two Gaussians", SVM()),
    ],
)
def test_recorded_methods_share_the_splits(protocol, task, estimator):
    result = run({"SVM": estimator}, protocol, tasks=[task], seeds=3)
    scores = result.frame().pivot(index="seed", columns="method", values="score")
    assert list(scores.index) == [0, 1, 2] and scores["SVM"].std() > 0
    np.testing.assert_allclose(scores["SVM"], scores["SVM (recorded)"])


def test_every_named_protocol_loads():
    names = protocol_names()
    assert {"reuters", "yang2025", "singla2021", "azimifar", "liu2020"} <= set(names)
    assert all(load_protocol(name).tasks for name in names)
    assert len(load_protocol("yang2025").tasks) == 14


def test_each_convention_gets_what_a_direct_fit_would():
    X, y, source = load_task(DIGITS, "sharp->blurred")
    marked, spreading = np.where(source, y, -1), LabelSpreading("knn")
    training = SelfTrainingClassifier(KNeighborsClassifier(5), threshold=0.99)
    plain = make_pipeline(StandardScaler(), KNeighborsClassifier(3))
    ours = make_pipeline(StandardScaler(), TCA(10))
    methods = {"plain": plain, "spreading": spreading, "training": training, "ours": ours}
    scores = run(methods | {"class": GaussianNB}, DIGITS, recorded=False).table().iloc[0]
    assert not hasattr(spreading, "transduction_")
    expected = {
        "plain": plain.fit(X[source], y[source]).predict(X),
        "spreading": spreading.fit(X, marked).transduction_,
        "training": training.fit(X, marked).predict(X),
        "ours": ours.fit(X, hide_labels(y, source))[-1].transduction_,
        "class": GaussianNB().fit(X[source], y[source]).predict(X),
    }
    for name, labels in expected.items():
        assert scores[name] == pytest.approx(100 * np.mean((labels == y)[~source])), name


def test_skada_pipelines_get_the_domains():
    with config_context():  # importing skada switches metadata routing on
        skada = pytest.importorskip("skada")
        X, y, source = load_task(DIGITS, "sharp->blurred")
        domains = np.where(source, 1, -2)
        model = skada.make_da_pipeline(skada.CORALAdapter(), KNeighborsClassifier(1))
        with config_context(enable_metadata_routing=True):
            model.fit(X, np.where(source, y, -1), sample_domain=domains)
            expected = model.score(X[~source], y[~source], sample_domain=domains[~source])
    assert run({"m": model}, DIGITS, recorded=False).table().iloc[0, 0] == pytest.approx(
        100 * expected
    )


def test_sparse_rows_and_text_labels_change_nothing():
    methods = {"dense only": GaussianNB(), "ours": HarmonicFunction(), "any": LogisticRegression()}
    dense, thin = (
        run(methods, Protocol("p", [Task("t", blobs(1.0, convert))])).table()
        for convert in (np.asarray, sparse.csr_array)
    )
    pd.testing.assert_frame_equal(dense, thin)
    assert dense.min(axis=None) > 70


@pytest.mark.parametrize("choose", [None, "cross-validation", "test labels"])
def test_no_fit_sees_a_test_label(choose):
    SEEN.clear()
    result = run({"spy": Spy()}, TOY, grid={"k": [1, 5]}, choose=choose)
    assert SEEN and all((y[24:] == -1).all() and (d[24:] < 0).all() for y, d in SEEN)
    texts = [result.to_latex(), result.to_markdown(), result.to_csv(), str(result)]
    assert {"chosen on test labels" in text for text in texts} == {choose == "test labels"}
    swept = pd.DataFrame(result.swept).pivot(
        index=["task", "seed"], columns="value", values="score"
    )
    scores = result.frame().set_index(["task", "seed"])["score"]
    if choose != "cross-validation":
        np.testing.assert_allclose(scores, swept.max(axis=1) if choose else swept[1])
    assert list(result.sensitivity("k").iloc[0]) == pytest.approx(list(swept.mean()))


def test_folds_are_averaged_and_tuned_apart():
    folds = [blobs(1.5)(seed) for seed in range(3)]
    method = Method("m", KNeighborsClassifier(), tuning=CrossValidated({"n_neighbors": [1, 7]}, 3))
    whole = run(method, Protocol("p", [Task("t", lambda _: folds)])).frame().iloc[0]
    each = run(method, Protocol("p", [Task("t", folds.__getitem__, n_splits=3)])).frame()
    assert whole["score"] == pytest.approx(each["score"].mean())
    assert whole["n_neighbors"] == list(each["n_neighbors"])


def test_a_failing_method_is_reported_and_the_rest_go_on():
    methods = {"fragile": Fragile(), "never": KNeighborsClassifier(500), "sound": GaussianNB()}
    with pytest.warns(UserWarning, match="failed on"):
        result = run(methods, TOY)
    table = result.table()
    assert table["sound"].notna().all() and table["never"].isna().all()
    assert list(table["fragile"].isna()) == [False, False, True]
    assert "too wide" in result.to_markdown() and "too wide" in str(result)
    assert set(result.ranks().index) == {"fragile", "sound"}
    assert result.tests().loc["sound", ["wins", "ties", "losses"]].sum() == 2


def test_stored_runs_are_reused_until_a_parameter_changes(tmp_path):
    counts = []
    for k in (1, 1, 3, 3):
        before = len(SEEN)
        run({"spy": Spy(k)}, TOY, out=tmp_path)
        counts.append(len(SEEN) - before)
    assert counts == [6, 0, 6, 0]


NOTEBOOK = """
import numpy as np
from sklearn.base import BaseEstimator
ANSWER = {}
def guess(n):
    return np.full(n, ANSWER)
class Mine(BaseEstimator):
    def fit(self, X, y):
        return self
    def predict(self, X):
        return guess(len(X)) {}
"""


def test_a_class_that_is_edited_in_a_notebook_is_run_again(tmp_path):
    def score(*edits, n_jobs=1):
        exec(NOTEBOOK.format(*edits), cell := {"__name__": "__main__"})
        result = run(cell["Mine"], TOY, tasks="spread 1.0", out=tmp_path, n_jobs=n_jobs)
        return result.table().iloc[0, 0], (tmp_path / "evaluate-toy.csv").read_text().count("\n")

    first, again, constant, body = (
        score(0, "", n_jobs=2),
        score(0, ""),
        score(1, ""),
        score(0, "+ 1"),
    )
    assert again == first and constant[1] == first[1] + 2 and body[1] == first[1] + 4
    assert body[0] == constant[0] != first[0]


def test_absent_data_sets_are_left_out_and_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TRANSDUCT_DATA", "")
    monkeypatch.setenv("TRANSDUCT_CACHE", str(tmp_path))
    with pytest.warns(UserWarning, match="Left out: Pima.*--download pima"):
        result = run(GaussianNB, "yang2025", tasks=["Pima", "Wdbc"], seeds=1)
    assert set(result.frame()["task"]) == {"Wdbc"} == set(result.published.index)
    with pytest.raises(DataUnavailable, match="--download coil20"):
        run(GaussianNB, "coil20")


def test_names_stay_text_in_every_table():
    name = r"=a_b & 5% #1 $x^{ \q|<i>"
    result = run({name: GaussianNB(), "k": KNeighborsClassifier()}, TOY)
    escaped = r"=a\_b \& 5\% \#1 \$x\textasciicircum{}\{ \textbackslash{}q\textbar{}\textless{}i"
    assert escaped in result.to_latex()
    assert (
        len({line.replace(r"\|", "").count("|") for line in result.to_markdown().split("\n")[:4]})
        == 1
    )
    assert list(pd.read_csv(io.StringIO(result.to_csv()))) == ["task", f"'{name}", "k"]
    result.plot().savefig(io.BytesIO())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"protocol": "nope"}, "office_caltech_surf"),
        ({"tasks": ["nope"]}, "sharp->blurred"),
        ({"recorded": ["nope"]}, "DAESVM"),
        ({"grid": {"nope": [1]}}, "nope"),
        ({"choose": "test labels"}, "needs a grid"),
        ({"methods": {"nope": 3}}, "no fit"),
    ],
)
def test_bad_input_is_refused_before_any_run(options, words):
    with pytest.raises(ValueError, match=words):
        run(**{"methods": Spy(), "protocol": DIGITS} | options)


def test_the_command_resumes_and_notices_an_edited_helper(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import helper\nfrom sklearn.neighbors import KNeighborsClassifier\n"
        "class Mine(KNeighborsClassifier):\n"
        "    def fit(self, X, y):\n        return super().fit(helper.prepare(X), y)\n"
    )
    command = [sys.executable, "-B", "-m", "transduct", "evaluate", "mine:Mine", "--jobs", "1"]
    command += ["--protocol", DIGITS, "--grid", "n_neighbors=1,3"]
    out, lines = tmp_path / "transduct-results", []
    for expression in ("X", "X", "X[:, ::-1]"):
        (tmp_path / "helper.py").write_text(f"def prepare(X):\n    return {expression}\n")
        done = subprocess.run(command, cwd=tmp_path, env=os.environ, capture_output=True)
        assert done.returncode == 0 and b"DAESVM" in done.stdout, done.stderr
        lines.append((out / f"evaluate-{DIGITS}.csv").read_text().count("\n"))
    assert lines == [4, 4, 7]
    endings = {path.name.removeprefix(f"evaluate-{DIGITS}-") for path in out.iterdir()}
    assert {"table.tex", "table.md", "table.csv", "ranks.png", "sensitivity.png"} <= endings


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"transduct {__version__}\n"
