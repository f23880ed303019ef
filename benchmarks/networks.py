"""Compare pretrained networks as ``transduct label FOLDER`` uses them, and record the accuracies.

Each image set gives about 100 images, with its classes in equal numbers. Five images of each class
are labelled, or three if there are ten classes, and the accuracy is the mean of four such draws.
"""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from harness import DATA
from transduct import AutoClassifier
from transduct.datasets.images import IMAGE_SETS, load_images
from transduct.images import ImageFeatures

NETWORKS = ("facebook/dinov2-small", "microsoft/resnet-50")


def draw(y, n_of_each, seed):
    rng = np.random.default_rng(seed)
    classes = (np.flatnonzero(y == c) for c in np.unique(y))
    return np.concatenate([rng.choice(rows, n_of_each, replace=False) for rows in classes])


def accuracy(network, name):
    images, labels = load_images(name)
    n_classes = len(np.unique(labels))
    rows = draw(labels, 100 // n_classes, 0)
    X = normalize(ImageFeatures(network).transform([images[i] for i in rows]).astype(float))
    truth, scores = labels[rows].astype(str), []
    for seed in range(4):
        labeled = np.isin(np.arange(len(rows)), draw(truth, 3 if n_classes > 3 else 5, seed))
        found = AutoClassifier().fit(X, np.where(labeled, truth, None)).transduction_
        scores.append(np.mean((found == truth)[~labeled]))
    return round(100 * np.mean(scores), 1)


if __name__ == "__main__":
    table = {
        network: {name: accuracy(network, name) for name in IMAGE_SETS} for network in NETWORKS
    }
    pd.DataFrame(table).to_csv(DATA / "networks.csv", index_label="images")
