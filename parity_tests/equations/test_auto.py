"""AutoClassifier's parts against brute force, and its decisions on shifts that we construct."""

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit, softmax
from sklearn.datasets import load_wine, make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from support import blobs
from transduct import AutoClassifier
from transduct.blocks.graphs import knn_graph, laplacian
from transduct.datasets import hide_labels, load_sslbook, load_task
from transduct.experiments.protocols.auto.families import FAMILIES
from transduct.experiments.protocols.auto.runs import plain_svm
from transduct.selection.auto import alignment, ensemble
from transduct.selection.auto import estimator as auto
from transduct.selection.auto.kernel_models import class_targets, ridge, svms
from transduct.selection.auto.shift import reweigh, target_proportions, unexplained_gap, whole_gap
from transduct.selection.auto.views import View

pytestmark = pytest.mark.paper("auto")


def gaussians(shares, n, seed, d=4, apart=2.0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n, p=shares)
    return apart * np.eye(len(shares), d)[y] + rng.normal(size=(n, d)), y


def joined(source, target):
    X, y = map(np.concatenate, zip(source, target, strict=True))
    return X, y, np.arange(len(y)) < len(source[1])


def fitted(X, y, labeled):
    """Return the model, its accuracy, and that of the better plain SVM."""
    model = AutoClassifier().fit(X, hide_labels(y, labeled))
    plain = [plain_svm(X[labeled], y[labeled], X[~labeled], scale) for scale in (False, True)]
    ours, *theirs = (
        100 * np.mean(p == y[~labeled]) for p in [model.transduction_[~labeled], *plain]
    )
    return model, ours, max(theirs)


def test_ridge_leaves_each_row_out():
    X, y = gaussians([0.3, 0.3, 0.4], 25, 0)
    K, Y = rbf_kernel(X), class_targets(y)
    oracle = KernelRidge(alpha=0.3, kernel="precomputed")
    A, held_out = ridge(K, Y, 0.3)
    np.testing.assert_allclose(A, oracle.fit(K, Y).dual_coef_, atol=1e-10)
    np.testing.assert_allclose(
        held_out, cross_val_predict(oracle, K, Y, cv=LeaveOneOut()), atol=1e-10
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_plain_candidate_is_the_plain_svm(n_classes):
    X, y = gaussians([1 / n_classes] * n_classes, 300, 1, apart=3)
    (candidate,) = svms(View("raw columns"), X, y, (1,))
    expected = SVC(gamma=1 / X.var(axis=0).sum()).fit(X, y).predict(X)
    assert np.mean(candidate.fit(X, y)(X).argmax(axis=1) == expected) >= 0.99
    assert 0.85 < np.mean(candidate.held_out.argmax(axis=1) == y) < np.mean(expected == y)


def test_the_experiments_baseline_is_scikit_learns():
    X, y = load_wine(return_X_y=True)
    for scale, model in enumerate([SVC(), make_pipeline(StandardScaler(), SVC())]):
        expected = model.fit(X[::3], y[::3]).predict(X)
        np.testing.assert_array_equal(plain_svm(X[::3], y[::3], X, scale), expected)


def test_calibration_finds_the_true_factor():
    rng = np.random.default_rng(0)
    f = rng.normal(size=4000) / 10
    y = (rng.random(4000) < expit(2 * 12 * f)).astype(int)
    assert ensemble.calibrate(np.column_stack([-f, f]), y)[0] == pytest.approx(12, rel=0.15)


def test_whole_gap_is_the_unbiased_mmd():
    S, T = gaussians([1], 30, 0)[0], gaussians([1], 40, 1)[0] + 0.5
    K = rbf_kernel(X := np.vstack([S, T]), gamma=1 / X.var(axis=0).sum())
    within_s, within_t = (K[:30, :30].sum() - 30) / (30 * 29), (K[30:, 30:].sum() - 40) / (40 * 39)
    variance = (29 * (1 - within_s) + 39 * (1 - within_t)) / 68
    expected = (within_s + within_t - 2 * K[:30, 30:].mean()) / variance
    assert whole_gap(S, T).size == pytest.approx(expected)


def test_with_no_shift_the_gap_is_in_standard_errors():
    z = [whole_gap(gaussians([1], 50, s)[0], gaussians([1], 80, 999 - s)[0]).z for s in range(200)]
    assert abs(np.mean(z)) < 0.2
    assert 0.8 < np.std(z) < 1.2


def test_proportions_explain_a_change_of_proportions_only():
    (S, y), (T, _) = gaussians([0.4, 0.3, 0.3], 300, 0), gaussians([0.05, 0.15, 0.8], 300, 1)
    assert whole_gap(S, T).real
    assert abs(unexplained_gap(S, y, T).z) < 2
    assert unexplained_gap(S, y, T + np.array([0, 0, 0, 1])).real


def test_em_maximises_the_penalised_likelihood():
    X, _ = gaussians([0.85, 0.15], 2000, 0)
    prior = np.array([0.4, 0.6])
    P = softmax(2 * X[:, :2] + np.log(prior), axis=1)  # the exact posterior under that prior
    assert target_proportions(P, prior, 0)[0] == pytest.approx(0.85, abs=0.02)

    def loss(share):
        pi = np.array([share, 1 - share])
        return -np.log(P @ (pi / prior)).mean() - 0.3 * prior @ np.log(pi)

    best = optimize.minimize_scalar(loss, bounds=(0.01, 0.99)).x
    assert target_proportions(P, prior, 0.3)[0] == pytest.approx(best, abs=1e-4)


def test_balance_runs_from_none_to_exact():
    P, prior = softmax(gaussians([0.8, 0.1, 0.1], 200, 0, d=3)[0], axis=1), np.full(3, 1 / 3)
    none, some, exact = (reweigh(P, alignment.soft_balance(P, prior, s)) for s in (0, 0.6, 1))
    np.testing.assert_allclose(none, P)
    np.testing.assert_allclose(exact.mean(axis=0), prior, atol=1e-4)
    assert 0.35 < some[:, 0].mean() < P[:, 0].mean() - 0.1


def test_matching_ends_at_a_stationary_point_of_its_objective(monkeypatch):
    monkeypatch.setattr(alignment, "_ROUNDS", 60)
    (S, y), (T, _) = gaussians([0.3, 0.3, 0.4], 60, 0), gaussians([0.3, 0.3, 0.4], 90, 1)
    T, W = T + 0.4, knn_graph(T, 5, "binary")
    B, smoothed, factors = alignment.match_classes(S, y, T, W, np.full(3, 1 / 3), 0.5, 2.0)
    P = reweigh(softmax(smoothed, axis=1), factors)
    L = laplacian(W, normalized=True)
    gaps = [S[y == j].mean(axis=0) - np.average(T, axis=0, weights=P[:, j]) for j in range(3)]

    def objective(flat):
        B = flat.reshape(4, 3)
        fit = np.sum((S @ B - class_targets(y)) ** 2) + 0.5 * np.sum(B**2)
        graph = 2.0 * 60 / 90 * np.sum(T @ B * (L @ T @ B))
        return fit + graph + 60 / 3 * np.sum((gaps @ B) ** 2)

    best = optimize.minimize(objective, np.zeros(12)).x
    np.testing.assert_allclose(
        B.ravel() / np.linalg.norm(B), best / np.linalg.norm(best), atol=1e-4
    )


def test_no_shift_gives_calibrated_probabilities():
    X, y, labeled = joined(gaussians([0.5, 0.5], 200, 0), gaussians([0.5, 0.5], 600, 1))
    model, ours, plain = fitted(X, y, labeled)
    assert model.shift_ == "none" and ours >= plain - 1
    assert np.abs(model.label_distributions_ - softmax(2 * X[:, :2], axis=1)).mean() < 0.05
    np.testing.assert_allclose(model.predict_proba(X[200:]), model.label_distributions_[200:])
    assert model.candidates_["weight"].sum() == pytest.approx(1)
    assert (model.candidates_["kind"] == "plain SVM").sum() == 2
    assert model.candidates_["candidate"][0] in model.explanation_


def test_shifted_proportions_are_corrected_in_the_target_alone():
    source, target = (
        gaussians([0.5, 0.5], 300, 0, apart=1.3),
        gaussians([0.9, 0.1], 500, 1, apart=1.3),
    )
    model, ours, plain = fitted(*joined(source, target))
    assert model.shift_ == "proportions" and ours > plain + 5
    as_source = model.predict_proba(target[0], sample_domain=1)
    assert (model.predict_proba(target[0])[:, 0] > as_source[:, 0]).all()


def test_many_small_classes_are_not_taken_for_a_shift():
    X, y = make_classification(
        1200, 50, n_informative=10, n_classes=50, class_sep=2.5, random_state=2
    )
    model, ours, plain = fitted(X, y, np.arange(1200) < 300)
    assert model.shift_ == "none" and ours > plain


def test_an_offset_is_removed():
    source, (T, y) = gaussians([0.5, 0.5], 150, 0), gaussians([0.5, 0.5], 150, 1)
    model, ours, plain = fitted(*joined(source, (T + np.array([5, 0, 3, 0]), y)))
    assert model.shift_ == "offset" and ours > 85 > plain + 20


@pytest.mark.parametrize("seed", [0, 1])
def test_alignment_gains_although_the_proportions_shift(seed):
    family = FAMILIES["domains and proportions"]
    model, ours, plain = fitted(*family.make("bundled_digits sharp->blurred", seed))
    assert (model.shift_, model.choice_) == ("features", "alignment") and ours > plain + 2


def test_labelled_target_rows_and_unlabelled_source_rows():
    X, y, source = load_task("bundled_digits", "sharp->blurred")
    labeled = source ^ (np.arange(len(y)) % 10 == 0)
    model = AutoClassifier().fit(X, hide_labels(y, labeled), sample_domain=np.where(source, 1, -1))
    assert model.choice_ == "alignment"
    for rows in (source, ~source):
        assert np.mean((model.transduction_ == y)[rows & ~labeled]) > 0.9


@pytest.mark.parametrize(
    ("name", "choice"), [("g241n", "principal components"), ("digit1", "graph")]
)
def test_unlabelled_rows_are_used_where_they_help(name, choice):
    model, ours, plain = fitted(*load_sslbook(name))
    assert model.choice_ == choice and ours > max(plain + 2, 90)


def test_sparse_text_with_a_new_vocabulary():
    rng = np.random.default_rng(0)
    y, source = np.arange(400) % 2, np.arange(400) < 200
    rates = np.full((400, 800), 0.01)
    for j in (0, 1):
        rates[y == j, 20 * j : 20 * j + 20] = 0.08
        for k, domain in enumerate((source, ~source)):
            rates[(y == j) & domain, 100 + 100 * k + 50 * j : 150 + 100 * k + 50 * j] = 0.2
    X = rng.poisson(rates).astype(float)
    model, ours, plain = fitted(X, y, source)
    assert model.choice_ == "alignment" and ours > plain + 5
    again = AutoClassifier().fit(sparse.csr_matrix(X), hide_labels(y, source))
    np.testing.assert_allclose(again.label_distributions_, model.label_distributions_)


@pytest.mark.parametrize("n_labeled", [100, 700])
def test_samples_cost_at_most_a_point(monkeypatch, n_labeled):
    X, y = make_classification(2000, 20, n_informative=8, class_sep=1.5, random_state=0)
    labeled = np.arange(2000) < n_labeled
    whole, expected, _ = fitted(X, y, labeled)
    monkeypatch.setattr(auto, "_VALIDATED_IF_SHIFTED", 200)
    monkeypatch.setattr(auto, "_VALIDATED", 300)
    monkeypatch.setattr(auto, "_IN_GRAPH", 1000)
    monkeypatch.setattr(auto, "_MANY_LABELS", 500)
    sampled, ours, _ = fitted(X, y, labeled)
    assert whole.approximation_ is None and "chosen on" in sampled.approximation_
    assert ours >= expected - 1


def test_one_label_a_class_is_not_passed_off_as_validation():
    X, y, _ = blobs(3)
    model = AutoClassifier().fit(X, hide_labels(y, np.arange(len(y)) < 3))
    assert "nothing could be validated" in model.explanation_ and model.accuracy_estimate_ is None


def test_a_code_in_one_unlabelled_row_does_not_set_the_scale():
    X, y = load_wine(return_X_y=True)
    labeled = np.arange(len(y)) % 3 == 0
    _, clean, _ = fitted(X, y, labeled)
    X[1] = 999_999
    assert fitted(X, y, labeled)[1] >= clean - 2


def test_an_unsure_ensemble_does_not_spread_one_class_over_all():
    X, y, source = load_task("bundled_digits", "sharp->blurred")
    rows = source | (y == 8)
    assert fitted(X[rows], y[rows], source[rows])[1] > 50
