"""AutoClassifier on what people bring: raw tables, text, rare classes, and very few labels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score
from sklearn.preprocessing import scale

from transduct import AutoClassifier
from transduct.datasets import hide_labels
from transduct.encoding import TableEncoder, column_kind
from transduct.selection import check_labels
from transduct.selection.auto import estimator as auto

pytestmark = pytest.mark.paper("auto")


def accuracy(X, y, labeled, **parameters):
    model = AutoClassifier(**parameters).fit(X, hide_labels(y, labeled))
    return np.mean(model.transduction_[~labeled] == y[~labeled])


def first_of_each(y, counts):
    rows = [np.flatnonzero(y == label)[:count] for label, count in enumerate(counts)]
    return np.isin(np.arange(len(y)), np.concatenate(rows))


def customers(n=240, seed=0):
    """A raw table. Each of its columns of words, dates and text decides a class of its own."""
    rng = np.random.default_rng(seed)
    filler = ["the", "parcel", "came", "today", "and", "it", "was", "quite", "really", "so"]
    frame = pd.DataFrame({"customer_id": np.arange(n), "age": rng.normal(40, 10, n)})
    frame["city"] = rng.choice(["Oslo", "Lima", "Pune", None], n)
    frame["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    mood = rng.choice(["wonderful", "dreadful"], n)
    frame["review"] = [" ".join([*rng.choice(filler, 5), word]) for word in mood]
    frame.loc[rng.random(n) < 0.1, "age"] = np.nan
    classes = {
        "city": frame["city"].isin(["Oslo", "Lima"]),
        "joined": frame["joined"].dt.day_of_week >= 4,
        "review": mood == "wonderful",
        "age": frame["age"].isna(),
    }
    return frame, {name: np.asarray(y, dtype=int) for name, y in classes.items()}


@pytest.mark.parametrize("column", ["city", "joined", "review", "age"])
def test_any_kind_of_column_can_decide_the_class(column):
    (frame, classes), (unseen, truth) = customers(), customers(seed=1)
    model = AutoClassifier().fit(frame, hide_labels(classes[column], frame.index < 100))
    restored = pickle.loads(pickle.dumps(model))
    assert np.mean(restored.predict(unseen) == truth[column]) >= 0.97
    one_row = restored.predict_proba(unseen[5:6])
    np.testing.assert_allclose(one_row, model.predict_proba(unseen)[5:6], atol=1e-9)


def test_unseen_categories_and_new_gaps_are_predicted():
    frame, classes = customers()
    model = AutoClassifier().fit(frame, hide_labels(classes["review"], frame.index < 100))
    strange = frame.assign(city="Atlantis", joined=None, age=None)
    assert np.mean(model.predict(strange) == classes["review"]) >= 0.97
    with pytest.raises(ValueError, match="city"):
        model.predict(frame.drop(columns="city"))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (pd.array([1, None, 3], dtype="Int64"), "number"),
        ([True, None, False], "number"),
        ([f"{i}.5" for i in range(30)] + ["?"], "number"),
        (pd.Categorical(["low", "high"], ["low", "high"], ordered=True), "number"),
        (pd.to_timedelta([1, 2], "h"), "number"),
        (["2021-03-04", "2021-03-05 10:00", None], "date"),
        (["01/02/2021", "25/02/2021"], "date"),
        (pd.date_range("2020", periods=3, tz="Asia/Tokyo"), "date"),
        (pd.period_range("2020-01", periods=3, freq="M"), "date"),
        (["May", "June", "May"], "category"),
        (["New York", "San Juan"] * 20, "category"),
        ([f"A{i:04}" for i in range(30)], "identifier"),
        ([f"order {i} was late" for i in range(30)], "text"),
        ([None, " "], "empty"),
    ],
)
def test_kinds_of_column(values, kind):
    frame = pd.DataFrame({"x": values, "other": 1.0})
    assert column_kind(frame["x"]) == kind
    assert np.isfinite(TableEncoder().fit_transform(frame).sum())


def test_a_day_first_date_is_read_as_such():
    encoded = TableEncoder().fit_transform(pd.DataFrame({"day": ["01/02/1970", "25/02/1970"]}))
    np.testing.assert_array_equal(encoded[:, :2], [[31, 2], [55, 2]])


def test_one_column_of_many_decides_also_under_a_shift():
    rng = np.random.default_rng(0)
    X, labeled = rng.normal(size=(500, 30)), np.arange(500) < 150
    X[~labeled, 1:6] *= 3
    y = np.digitize(X[:, 0], [-0.5, 0.5])
    model = AutoClassifier().fit(X, hide_labels(y, labeled))
    assert np.mean(model.transduction_ == y) >= 0.95
    assert model.accuracy_estimate_ is None and "No estimate" in model.explanation_


def test_the_interval_holds_the_accuracy():
    X, y = make_blobs(900, centers=[[0, 0], [2, 0]], random_state=0)
    model = AutoClassifier().fit(X, hide_labels(y, np.arange(900) < 200))
    _, low, high = model.accuracy_estimate_
    assert low < np.mean(model.transduction_[200:] == y[200:]) < high < low + 0.15


def test_balanced_classes_find_the_rare_one():
    X, y = make_blobs([950, 50], centers=[[0, 0], [2, 0]], random_state=0)
    labels = hide_labels(y, np.arange(1000) < 400)
    plain, balanced, named = (
        AutoClassifier(class_weight=weights).fit(X, labels)
        for weights in (None, "balanced", {1: 19})
    )
    scores = [balanced_accuracy_score(y, m.fitted_labels_) for m in (plain, balanced, named)]
    assert min(scores[1:]) > max(scores[0] + 0.05, 0.8)  # Bayes' rule gets 0.84
    assert balanced.recall_[1] > plain.recall_[1]
    with pytest.raises(ValueError, match="not a class"):
        AutoClassifier(class_weight={2: 1}).fit(X, labels)


@pytest.mark.parametrize("digit", [0, 8])
def test_one_more_label_causes_no_collapse(digit):
    X, y = (values[:500] for values in load_digits(return_X_y=True))
    before = accuracy(X, y, first_of_each(y, [1] * 10))
    assert accuracy(X, y, first_of_each(y, 1 + (np.arange(10) == digit))) >= before - 0.04


def test_a_class_with_one_label_is_not_given_up():
    X, y = make_blobs([380, 20], centers=[[0, 0], [8, 8]], random_state=0)
    model = AutoClassifier().fit(X, hide_labels(y, first_of_each(y, [19, 1])))
    assert balanced_accuracy_score(y, model.transduction_) >= 0.97


def test_with_up_to_three_labels_a_class_it_keeps_up_with_logistic_regression():
    rng, leads = np.random.default_rng(0), []
    for load in (load_iris, load_wine, load_breast_cancer, load_digits):
        X, y = load(return_X_y=True)
        for _ in range(3):
            rows = rng.permutation(len(y))[:300]
            labeled = first_of_each(y[rows], rng.integers(1, 4, y.max() + 1))
            Z, truth = scale(X[rows]), y[rows]
            rival = LogisticRegression().fit(Z[labeled], truth[labeled])
            leads.append(
                accuracy(X[rows], truth, labeled) - rival.score(Z[~labeled], truth[~labeled])
            )
    assert np.mean(leads) >= 0 and min(leads) > -0.1


@pytest.mark.parametrize("most_validated", [2000, 60])
def test_flipped_labels_come_first(monkeypatch, most_validated):
    monkeypatch.setattr(auto, "_VALIDATED", most_validated)
    X, y = load_wine(return_X_y=True)
    flipped, names = np.arange(len(y)) % 10 == 0, np.array(["a", "b", "c"])
    ranked = check_labels(X, names[(y + flipped) % 3])
    assert average_precision_score(flipped[ranked.index], ranked["doubt"]) > 0.9
    assert np.mean(ranked["suggested"] == names[y[ranked.index]]) > 0.95


@pytest.mark.parametrize("limit", ["_VALIDATED", "_MANY_LABELS", "_VERY_MANY_LABELS"])
def test_among_many_labels_none_is_judged_by_a_model_that_saw_it(monkeypatch, limit):
    monkeypatch.setattr(auto, "_VALIDATED", 50)
    monkeypatch.setattr(auto, limit, 90)
    rng = np.random.default_rng(0)
    ranked = check_labels(rng.normal(size=(240, 30)), rng.integers(2, size=240))
    assert np.mean(ranked["suggested"] == ranked["given"]) < 0.65  # the labels are pure noise


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_that_loses_suspects_stays_in_every_fold(monkeypatch, seed):
    monkeypatch.setattr(auto, "_VALIDATED", 50)
    rng, y = np.random.default_rng(seed), np.repeat([0, 1, 2], [60, 60, 7])
    X = rng.normal(size=(127, 3)) + 9 * np.eye(3)[y]
    X[123:] = rng.normal(size=(4, 3)) + 9 * np.eye(3)[[0, 0, 1, 1]]
    assert set(check_labels(X, y).index[:4]) == {123, 124, 125, 126}


def test_a_lone_label_is_not_judged():
    X, y = load_iris(return_X_y=True)
    ranked = check_labels(X, hide_labels(y, first_of_each(y, [10, 10, 1])))
    assert len(ranked) == 21 and ranked.index[-1] == 100 and np.isnan(ranked["doubt"][100])


@pytest.mark.parametrize("limit", ["_MANY_LABELS", "_VERY_MANY_LABELS"])
def test_the_routes_for_many_labels_take_a_raw_table_with_a_lone_class(monkeypatch, limit):
    monkeypatch.setattr(auto, limit, 150)
    monkeypatch.setattr(auto, "_VALIDATED", 50)
    frame, classes = customers(300)
    y = np.where(frame.index == 0, 2, classes["city"])
    assert accuracy(frame, y, frame.index < 200) >= 0.97


def test_a_pretrained_encoder_knows_words_that_no_label_has():
    pytest.importorskip("sentence_transformers", reason='needs `pip install ".[text]"`')
    texts = ["a dog barks", "a cat sleeps", "a car stops", "a bus leaves", "the puppy", "the truck"]
    encoder = TableEncoder("sentence-transformers/all-MiniLM-L6-v2", kinds={"text": "text"})
    model = AutoClassifier(encoder=encoder).fit(pd.DataFrame({"text": texts}), [1, 1, 2, 2, -1, -1])
    assert model.transduction_[4:].tolist() == [1, 2]
