"""Synthetic inputs of awkward shapes: half a labelled source, and half a shifted target."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize


def clusters(n, d, n_classes):
    """Three Gaussian clusters for each class in 12 hidden dimensions, seen through d noisy ones."""
    rng = np.random.default_rng(0)
    y, source = rng.integers(n_classes, size=n), np.arange(n) < n // 2
    y[:n_classes] = np.arange(n_classes)
    centres = 1.3 * rng.normal(size=(n_classes, 3, 12))
    hidden = centres[y, rng.integers(3, size=n)] + rng.normal(size=(n, 12))
    hidden[~source] += 0.5 * rng.normal(size=12)
    return (
        hidden @ rng.normal(size=(12, d)) / np.sqrt(12) + 0.5 * rng.normal(size=(n, d)),
        y,
        source,
    )


def documents(n, n_words):
    """Unit-length counts of 100 words each, whose frequencies depend on class and domain."""
    rng = np.random.default_rng(0)
    y, source = rng.integers(2, size=n), np.arange(n) < n // 2
    topic, domain = 0.3 * rng.normal(size=(2, 2, n_words))
    words = np.empty((n, 100), dtype=np.int32)
    for j, k in np.ndindex(2, 2):
        rows, p = (
            (y == j) & (source == k),
            np.exp(topic[j] + domain[k]) / np.arange(10, n_words + 10),
        )
        words[rows] = rng.choice(n_words, (rows.sum(), 100), p=p / p.sum())
    at = (np.arange(n, dtype=np.int32).repeat(100), words.ravel())
    return normalize(sparse.csr_array((np.ones(100 * n), at), shape=(n, n_words))), y, source


def few_labels(n):
    X, y, _ = clusters(n, 50, 2)
    return X, y, np.arange(n) < 200


#: Every estimator meets these.
SHAPES = {
    "200 rows": partial(clusters, 200, 50, 2),
    "2,000 rows": partial(clusters, 2000, 50, 2),
    "20,000 rows": partial(clusters, 20_000, 50, 2),
    "5,000 features": partial(clusters, 1000, 5000, 2),
    "sparse text": partial(documents, 2000, 30_000),
    "50 classes": partial(clusters, 2000, 50, 50),
}
#: The five papers' estimators and AutoClassifier meet these too.
MORE_SHAPES = {
    "6,000 rows": partial(clusters, 6000, 50, 2),
    "20,000 rows, 10 classes": partial(clusters, 20_000, 50, 10),
    "20,000 rows, 200 labels": partial(few_labels, 20_000),
}
