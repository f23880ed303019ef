"""With its defaults, every estimator gets 90% on data on which ``SVC()`` gets 99%."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from estimators.profiles import all_profiles
from support import hidden


def separate_classes(rng, sizes, n_columns):
    """Draw Gaussian classes of unit spread, whose centres lie far apart."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    while True:
        centres = rng.uniform(-10, 10, (len(sizes), n_columns))
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
        if gaps[np.triu_indices(len(sizes), 1)].min() > 12:
            return centres[y] + rng.normal(size=(len(y), n_columns)), y


def size_carries_the_class(rng):
    y = np.repeat(np.arange(3), 50)
    return (y[:, None] + 1) * [10, 20] * (1 + 0.04 * rng.normal(size=(len(y), 2))), y


def far_cluster(rng):
    """Add to two classes a cluster that has no class, and is not scored."""
    X, y = separate_classes(rng, [60, 60], 5)
    return np.vstack([X, 100 + rng.normal(size=(60, 5))]), np.append(y, [-1] * 60)


#: How to draw each problem, and how many rows of each class have a label.
PROBLEMS = {
    "2 classes": (lambda rng: separate_classes(rng, [80, 80], 5), 5),
    "10 classes": (lambda rng: separate_classes(rng, [25] * 10, 20), 5),
    "50 classes": (lambda rng: separate_classes(rng, [10] * 50, 20), 5),
    "95 to 5": (lambda rng: separate_classes(rng, [285, 15], 5), 5),
    "size carries the class": (size_carries_the_class, 5),
    "far cluster": (far_cluster, 3),
}


@cache
def problem(name, seed=0):
    """Return shuffled rows, their classes, and the masks of labelled and of scored rows."""
    draw, n_labels = PROBLEMS[name]
    rng = np.random.default_rng(seed)
    X, y = draw(rng)
    order = rng.permutation(len(y))
    X, y, labeled = X[order], y[order], np.zeros(len(y), dtype=bool)
    for label in range(y.max() + 1):
        labeled[np.flatnonzero(y == label)[:n_labels]] = True
    return X, y, labeled, ~labeled & (y >= 0)


def cases():
    """Pair each estimator with each problem. A profile exempts one as ``"easy: <problem>"``."""
    profiles = all_profiles()
    exempt = {(p.name, key): reason for p in profiles for key, reason in p.exempt.items()}
    for profile in {p.name: p for p in profiles}.values():
        for name in PROBLEMS:
            marks = list(profile.as_parameter().marks)
            if reason := exempt.get((profile.name, f"easy: {name}")):
                marks.append(pytest.mark.xfail(reason=reason))
            yield pytest.param(profile, name, marks=marks, id=f"{profile.name}-{name}")


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_problem_is_easy(name):
    X, y, labeled, scored = problem(name)
    assert SVC().fit(X[labeled], y[labeled]).score(X[scored], y[scored]) >= 0.99


@pytest.mark.parametrize(("profile", "name"), list(cases()))
def test_the_defaults_solve_it(profile, name):
    X, y, labeled, scored = problem(name)
    predicted = type(profile())().fit(X, hidden(y, labeled)).transduction_[scored]
    assert np.mean(predicted == y[scored]) >= 0.9
    assert balanced_accuracy_score(y[scored], predicted) >= 0.9


def test_the_papers_and_the_automatic_classifier_have_no_exemption():
    strict = {"AutoClassifier", "DAESVM", "JTELM", "ManifoldMKL", "PinTSVM", "SpaceAdjustment"}
    keys = [key for p in all_profiles() if p.name in strict for key in p.exempt]
    assert not [key for key in keys if key.startswith("easy")]
