"""AutoClassifier, beside what a user would otherwise run: a search among scikit-learn's models."""

from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from harness import Case, fitting
from transduct import AutoClassifier
from transduct.selection import check_labels

FOUR_RIVALS = "choosing among forest, boosting, logistic regression and SVC by five folds"


def table(n_rows, n_labeled):
    X, y = make_classification(n_rows, 40, n_informative=12, n_classes=3, random_state=1)
    return X, y, np.arange(n_rows) < n_labeled


def real_table(name, n_labeled, n_rows):
    from tables import draw

    return draw(name, n_labeled, seed=0, most_rows=n_rows)


def grid_search(load):
    def side():
        X, y, labeled = load()
        grid = {"svc__C": [0.1, 1, 10, 100, 1000], "svc__gamma": np.geomspace(0.1, 10, 5) / 40}
        search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid)
        return lambda: 100 * search.fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])

    return side


def beside_a_search(n_rows, n_labeled):
    load, data = partial(table, n_rows, n_labeled), f"{n_rows:,} rows, {n_labeled:,} labelled"
    against = "GridSearchCV over 25 SVCs"
    return Case(
        "AutoClassifier", data, fitting(AutoClassifier, load), against, grid_search(load), 2
    )


def beside_four_rivals(name, n_rows=3000):
    load = partial(real_table, name, n_rows // 10, n_rows)

    def side():
        from tables import RIVALS, for_rivals

        frame, y, labeled = load()

        def work():
            X = for_rivals(frame)
            best = max(
                RIVALS.values(), key=lambda m: cross_val_score(m, X[labeled], y[labeled]).mean()
            )
            return 100 * clone(best).fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])

        return work

    data = f"the raw table {name}, {n_rows:,} rows, {n_rows // 10:,} labelled"
    return Case("AutoClassifier", data, fitting(AutoClassifier, load), FOUR_RIVALS, side, 2)


def on_text(name, words, n_rows, n_labeled):
    load = partial(real_table, name, n_labeled, n_rows)

    def side():
        frame, y, labeled = load()

        def work():
            X = TfidfVectorizer().fit_transform(frame.iloc[:, -1])
            search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1, 10, 100, 1000]})
            return 100 * search.fit(X[labeled], y[labeled]).score(X[~labeled], y[~labeled])

        return work

    against = "TF-IDF of words, and a search over five logistic regressions"
    return Case(
        "AutoClassifier",
        f"{n_rows:,} {words}, {n_labeled:,} labelled",
        fitting(AutoClassifier, load),
        against,
        side,
        2,
    )


def on_flipped_labels(n_rows):
    """In place of an accuracy, both sides return the average precision of their ranking."""

    def sides(doubt):
        X, y, _ = table(n_rows, n_rows)
        flipped = np.arange(n_rows) % 10 == 0
        return lambda: 100 * average_precision_score(flipped, doubt(X, (y + flipped) % 3))

    def ours(X, y):
        return check_labels(X, y)["doubt"].sort_index()

    def theirs(X, y):
        from cleanlab.rank import get_label_quality_scores

        from tables import RIVALS

        P = cross_val_predict(RIVALS["forest"], X, y, method="predict_proba")
        return -get_label_quality_scores(y, P)

    data, against = f"{n_rows:,} rows, a tenth flipped", "cleanlab with a forest"
    return Case("check_labels", data, partial(sides, ours), against, partial(sides, theirs), 2)


CASES = [
    beside_a_search(2000, 200),
    beside_a_search(2000, 1000),
    *map(beside_four_rivals, ("modeldata/wa_churn", "ISLR/Wage", "AER/HealthInsurance")),
    beside_four_rivals("ggplot2/diamonds", 50_000),
    on_text("modeldata/training_data", "reviews", 3000, 200),
    on_text("dslabs/trump_tweets", "tweets", 15_000, 1000),
    *map(on_flipped_labels, (500, 5000)),
    Case(
        "AutoClassifier",
        "20,000 rows, 10,000 labelled",
        fitting(AutoClassifier, partial(table, 20_000, 10_000)),
        memory_goal=4,
    ),
]
