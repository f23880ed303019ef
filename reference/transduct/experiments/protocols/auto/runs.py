"""The protocol: one ``AutoClassifier()`` everywhere, beside scikit-learn's default SVM."""

from functools import partial

from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from transduct._types import Array
from transduct.experiments.experiment import Outcome
from transduct.experiments.protocol import Fit, Method, Split, Table
from transduct.experiments.protocols.auto.families import FAMILIES
from transduct.selection.auto.estimator import AutoClassifier

AUTO = "AutoClassifier"
#: The plain SVM has two readings. On each family, the better one is the one to match.
PLAIN = ("SVM, raw", "SVM, standardised")


def plain_svm(X: Array, y: Array, queries: Array, standardize: bool) -> Array:
    """Predict as ``SVC()`` does. Handing it the kernel is much quicker on wide rows."""
    if standardize:
        scaler = StandardScaler().fit(X)
        X, queries = scaler.transform(X), scaler.transform(queries)
    kernel = partial(rbf_kernel, gamma=1 / (X.shape[1] * X.var()))
    return SVC(kernel=kernel).fit(X, y).predict(queries)


def _plain(standardize: bool, given: Split) -> Array:
    X, y, labeled, *_ = given
    return plain_svm(X[labeled], y[labeled], X[~labeled], standardize)


def _choices(split: Split, fit: Fit) -> Outcome:
    confidence = round(100 * fit.model.label_distributions_[split.scored].max(axis=1).mean(), 1)
    return {"choice": fit.model.choice_, "shift": fit.model.shift_, "confidence": confidence}


METHODS = [
    Method(AUTO, AutoClassifier(), details=_choices, seeded=False, slack=1.0),
    Method(PLAIN[0], partial(_plain, False), slack=1.0),
    Method(PLAIN[1], partial(_plain, True), slack=1.0),
]
#: A table is named after its family's role, and its tasks' condition is the family's name.
TABLE = {
    name: Table(
        family.role, family.protocol(), METHODS, quick=["wdbc", "wine", "g241c", "bci", "W->D"]
    )
    for name, family in FAMILIES.items()
}
TABLES = list(TABLE.values())
