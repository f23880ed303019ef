"""``transduct compare`` measures what it says, and admits what it cannot measure."""

import base64
import shlex
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading

from transduct.baselines import NearestNeighbor
from transduct.experiments.comparison import as_text, compare
from transduct.experiments.comparison.intervals import accuracy, gain
from transduct.files import Options, read_problem

RAW = Options(scale="none")


def checkerboard(n, seed=0):
    """Four by four squares, which the nearest neighbour learns and the default SVM blurs."""
    X = np.random.default_rng(seed).uniform(0, 4, size=(n, 2))
    return X, np.floor(X).sum(axis=1) % 2


def two_files(hidden, options=RAW):
    (Xs, ys), (Xt, yt) = checkerboard(200), checkerboard(80, seed=1)
    np.savez("a.npz", Xs=Xs, Ys=ys, Xt=Xt, Yt=np.where(np.arange(80) < hidden, np.nan, yt))
    return read_problem("a.npz", options=options), (Xs, ys), (Xt, yt)


@pytest.mark.parametrize(("k", "n"), [(0, 10), (7, 10), (50, 50), (300, 400)])
def test_the_interval_of_an_accuracy_is_wilsons(k, n):
    interval = accuracy(np.arange(n) < k, np.full(n, 3.0))
    assert interval[1:] == pytest.approx(binomtest(k, n).proportion_ci(method="wilson"), abs=1e-6)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_the_interval_of_a_gain_covers_the_truth_19_times_in_20(spread):
    rng, covered = np.random.default_rng(0), []
    for outcome in rng.choice(4, size=(1000, 80), p=[0.6, 0.2, 0.1, 0.1]):  # both, ours, theirs
        _, low, high = gain(outcome < 2, outcome % 2 == 0, rng.lognormal(0, spread, 80))
        covered.append(low <= 0.2 - 0.1 <= high)
    assert 0.93 < np.mean(covered) < 0.975


def test_one_file_is_cross_validated_on_its_labels():
    X, y = checkerboard(340)
    np.savez("a.npz", X=X, y=np.where(np.arange(340) < 300, y, np.nan))
    comparison = compare(read_problem("a.npz", options=RAW), ["NearestNeighbor"])
    baseline, neighbor = comparison.estimates
    folds = [(np.setdiff1d(np.arange(300), test), test) for test in comparison.trial.folds]
    found = cross_val_predict(KNeighborsClassifier(1), X[:300], y[:300], cv=folds)
    assert neighbor.accuracy.value == pytest.approx(np.mean(found == y[:300]))
    assert neighbor.gain.value == pytest.approx(neighbor.accuracy.value - baseline.accuracy.value)
    assert neighbor.differs == np.mean(neighbor.answers != baseline.answers) > 0
    assert comparison.verdict(neighbor) == "better"


def test_a_labelled_target_is_scored_but_never_shown_to_a_method():
    problem, source, (Xt, yt) = two_files(hidden=0)
    neighbor = compare(problem, ["NearestNeighbor"]).estimates[1]
    expected = KNeighborsClassifier(1).fit(*source).score(Xt, yt)
    assert neighbor.accuracy.value == pytest.approx(expected)
    assert expected < 0.95


def test_a_partly_labelled_target_is_tested_on_its_own_labels():
    comparison = compare(two_files(hidden=60)[0], ["NearestNeighbor"])
    assert sorted(comparison.trial.tested) == list(range(260, 280))
    assert "Trust: rough, from 20" in as_text(comparison)


def test_without_target_labels_no_winner_is_claimed():
    comparison = compare(two_files(hidden=80)[0], ["NearestNeighbor"], n_folds=3)
    neighbor = comparison.estimates[1]
    assert neighbor.gain.low > 0
    assert comparison.verdict(neighbor) == "not measured"
    assert 0.5 < neighbor.circular < neighbor.accuracy.value
    assert "Trust: low" in as_text(comparison)


def test_source_rows_like_the_targets_count_most():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, size=300)
    y = np.where(x < 0, rng.integers(2, size=300), x > 1.5)  # noise on the left alone
    np.savez("a.npz", Xs=x[:, None], Ys=y, Xt=rng.uniform(0.5, 3, size=(100, 1)))
    baseline = compare(read_problem("a.npz"), ["SVM"], n_folds=3).estimates[0]
    assert baseline.accuracy.value > 0.9  # with equal weights, about 0.75


def test_a_method_that_cannot_run_is_reported(monkeypatch):
    def fit(*arguments, **keywords):
        raise MemoryError("It needs 99 GB.")

    monkeypatch.setattr(NearestNeighbor, "fit", fit)
    comparison = compare(two_files(hidden=0)[0], ["NearestNeighbor"])
    assert [estimate.method for estimate in comparison.estimates] == ["SVM"]
    assert "NearestNeighbor could not run: It needs 99 GB." in as_text(comparison)


def test_weights_that_are_worth_a_few_rows_give_no_figure():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    np.savez("a.npz", Xs=x, Ys=x[:, 0] > 0, Xt=rng.normal(size=(100, 2)) + 5)
    comparison = compare(read_problem("a.npz"), ["SVM"], n_folds=2)
    assert np.isnan(comparison.estimates[0].accuracy).all()
    assert "No accuracy is given" in as_text(comparison)
    assert "nan" not in as_text(comparison)


def test_models_that_give_one_answer_are_not_recommended():
    X = np.random.default_rng(0).normal(size=(200, 2))
    np.savez("a.npz", X=X, y=np.arange(200) < 12)
    comparison = compare(read_problem("a.npz"), ["SVM"])
    assert comparison.commonest.accuracy.value == pytest.approx(0.94)
    assert as_text(comparison).startswith("No method clearly beats always answering")
    assert "Trust: good" not in as_text(comparison)


def test_a_class_that_may_be_a_mark_heads_the_report(run, clusters):
    X, y, labeled = clusters
    np.savez("a.npz", X=X, y=np.where(labeled, y, -1))
    assert "--unlabeled -1" in " ".join(run("compare a.npz --method SVM").split()[:20])


@pytest.mark.parametrize("hidden", [0, 60, 80])
def test_a_scikit_learn_classifier_is_judged_as_its_twin_of_ours_is(hidden):
    methods = [NearestNeighbor(), KNeighborsClassifier(1), LabelSpreading(), LogisticRegression()]
    _, ours, theirs, *others = compare(two_files(hidden)[0], methods, n_folds=2).estimates
    assert (theirs.accuracy, theirs.circular) == (ours.accuracy, ours.circular)
    assert theirs.answers.tolist() == ours.answers.tolist()
    assert [other.method for other in others] == ["LabelSpreading", "LogisticRegression"]


@pytest.mark.parametrize("method", ["RandomForest", "my_methods:make"])
def test_the_recommended_command_runs(run, save, method):
    save("my_methods.py", "import sklearn.neighbors as n\nmake = n.KNeighborsClassifier(1)\n")
    X, y = checkerboard(340)
    np.savez("a b.npz", X=X, y=np.where(np.arange(340) < 300, y + 1, -1))
    printed = run(f"compare --unlabeled -1 --folds 2 --method {method}", "a b.npz")
    assert printed.startswith(f"Use {method}.")
    run("label", *shlex.split(printed.split("\n\n")[1])[2:])
    assert np.mean(np.load("a b_labelled.npz")["y"][300:] == y[300:] + 1) > 0.7


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_shows_markup_as_text(run, save, clusters):
    X, y, labeled = clusters
    kinds = np.array(["", "<script>a()</script>", r"$\犬{$ & <b>"])
    rows = [[*x, i, kind] for i, (x, kind) in enumerate(zip(X, kinds[y * labeled], strict=True))]
    save("a&b.csv", [["a", "b", "c", "<iframe>", "kind"], *rows])
    printed = run("compare a&b.csv --label-column kind --method NearestNeighbor")
    page = Page("transduct-comparison.html")
    assert page.tags.isdisjoint({"script", "b", "iframe", "link"})
    for expected in (kinds[1], "<iframe>", "a&b.csv", "100.0 (76 to 100)", "unclear"):
        assert expected in page.text
        assert expected in printed
    starts, pictures = zip(*(address.split(",") for address in page.addresses), strict=True)
    assert starts == ("data:image/svg+xml;base64",) * 3
    assert kinds[1] in "".join(ElementTree.fromstring(base64.b64decode(pictures[1])).itertext())


@pytest.mark.parametrize("files", ["a.npz", "a.npz --target b.npz"])
def test_the_usual_methods_all_run(run, clusters, files):
    X, y, labeled = clusters
    np.savez("a.npz", X=X, y=np.where(labeled, y, np.nan))
    np.savez("b.npz", X=X + 0.5)
    printed = run(f"compare {files} --folds 2 -o report.html")
    assert "AutoClassifier" in printed
    assert "could not run" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("-o a.csv", ".html"), ("--folds 1", "at least 2"), ("", "only one label")],
)
def test_bad_input_gets_one_line(refused, save, arguments, message):
    save("a.csv", "x,kind\n1,cat\n9,dog\n2,\n")
    assert message in refused(f"compare a.csv --label-column kind {arguments}")
