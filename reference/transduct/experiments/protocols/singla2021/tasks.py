"""The data of each task, and how it is split and spoilt."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from joblib import Memory
from PIL import Image
from scipy import sparse
from sklearn.datasets import fetch_covtype
from sklearn.decomposition import PCA
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import normalize

from transduct._types import Array, Matrix
from transduct.datasets import draw_labeled, flip_labels, load_images, load_table
from transduct.datasets.catalogue import cache_folder
from transduct.experiments.experiment import Outcome
from transduct.experiments.protocol import Fit, Protocol, Split, Task, accuracy
from transduct.images.features import ImageFeatures
from transduct.images.files import read_pixels
from transduct.matlab.stats import zscore

#: The paper's names, with the catalogue's.
_SMALL = ("Sonar", "Cleveland", "Haberman", "WDBC", "Australian", "Pima", "CMC", "Spambase")
SMALL = {name: name.lower() for name in _SMALL}
LARGE = {
    "Banana": "banana",
    "Page Blocks": "page_blocks",
    "Musk": "musk2",
    "MNIST (portion)": "mnist",
    "Cover Type (portion)": "covertype",
}
PHOTOGRAPHS = {"Cats vs Dogs (portion)": "cats_vs_dogs", "CIFAR-10 (portion)": "cifar10"}
X_RAYS = {"without PCA": "chest_xray", "with PCA": "chest_xray"}
FULL_COVER_TYPE = "Cover Type"

LABELED_SHARE = 0.55
NOISE, SYNTHETIC_NOISE = (0, 15, 30), (10, 15, 20, 25)
#: The recorded runs use this network: the paper's VGG19 could not be downloaded for them.
NETWORK = "microsoft/resnet-50"
#: Principal components kept: for the X-rays, and to keep the runs on photographs quick.
N_COMPONENTS = {"with PCA": 32, **dict.fromkeys(PHOTOGRAPHS, 200)}
#: Each question about the X-rays, with the classes that it uses. The first is against the rest.
QUESTIONS = {
    "COVID-19 or not": ("covid", "normal", "bacterial"),
    "bacterial or normal": ("bacterial", "normal"),
}
DATA_SETS = SMALL | LARGE | PHOTOGRAPHS | X_RAYS | dict.fromkeys(QUESTIONS, "chest_xray")
#: What the classifier may see of an X-ray, and whether that goes through the network.
VIEWS = {"whole image": True, "centre blanked": True, "outermost pixels": False, "size": False}


def synthetic(seed: int) -> tuple[Array, Array]:
    """Draw 50 rows of each class, from unit Gaussians at (1, 1) and (-1, -1)."""
    y = np.repeat([0, 1], 50)
    return np.random.default_rng([seed, 2]).normal(size=(100, 2)) + (2 * y - 1)[:, None], y


def _extract(name: str, network: str, size: int, blank: bool) -> Array:
    pixels = read_pixels(load_images(name)[0], size)
    if blank:  # the middle 80% of the height and of the width
        pixels[:, size // 10 : -(size // 10), size // 10 : -(size // 10)] = 0
    return ImageFeatures(network, size=size).transform(pixels)


def network_features(name: str, blank: bool = False) -> Array:
    """Return an image set's features, scaled to length 1. They are kept in the user's cache."""
    extract = Memory(cache_folder() / "features", verbose=0).cache(_extract)
    return normalize(extract(name, NETWORK, 64 if name == "cifar10" else 224, blank).astype(float))


@cache
def load(task: str) -> tuple[Matrix, Array]:
    """Return a task's rows, ready for a linear kernel, and their true classes."""
    if task == FULL_COVER_TYPE:
        X, y = fetch_covtype(return_X_y=True)
        return zscore(X), y
    name = DATA_SETS[task]
    if name == "mnist":
        pixels, y = load_images(name)
        return sparse.csr_array(normalize(pixels.reshape(len(y), -1))), y
    if task in PHOTOGRAPHS | X_RAYS:
        X, y = network_features(name), load_images(name)[1]
        if task in N_COMPONENTS:
            X = PCA(N_COMPONENTS[task], svd_solver="randomized", random_state=0).fit_transform(X)
        return np.ascontiguousarray(X), y
    X, y = load_table(name)
    return zscore(X), np.minimum(y, 1) if name == "cleveland" else y


@cache
def load_thumbnails(task: str) -> tuple[Array, Array]:
    """Return an image task at 32 x 32 pixels, for the CNN."""
    images, y = load_images(DATA_SETS[task])
    return read_pixels(images, 32), y


@cache
def load_view(view: str) -> Array:
    """Return one of the ``VIEWS`` of the X-rays."""
    paths, _ = load_images("chest_xray")
    if VIEWS[view]:
        return network_features("chest_xray", blank=view == "centre blanked")
    if view == "size":
        return zscore(np.log([Image.open(path).size for path in paths]))
    ring = np.pad(np.zeros((30, 30), dtype=bool), 1, constant_values=True)
    return read_pixels(paths, 32)[:, ring, 0] / 255


def load_question(question: str) -> tuple[Array, Array]:
    """Return the numbers of the X-rays that a question is about, and its answer for each."""
    y, classes = load_images("chest_xray")[1], QUESTIONS[question]
    rows = np.flatnonzero(np.isin(y, classes))
    return rows, (y[rows] == classes[0]).astype(int)


def spoil(y: Array, percent: int, seed: int) -> tuple[Array, Array]:
    """Label 55% of the rows and flip ``percent`` of those; return the labels and that mask."""
    labeled = draw_labeled(y, round(LABELED_SHARE * len(y)), seed)
    return flip_labels(y, labeled, percent / 100, seed), labeled


def _split(loader: Callable[[str], Any], task: str, percent: int, seed: int) -> Split:
    X, y = synthetic(seed) if task == "two Gaussians" else loader(task)
    return Split(X, *spoil(y, percent, seed))


def _measure(split: Split, fit: Fit) -> Outcome:
    """Precision and recall are means over the classes."""
    truth, guess = split.y[split.scored], fit.labels[split.scored]
    p, r, *_ = precision_recall_fscore_support(truth, guess, average="macro", zero_division=0)
    return accuracy(split, fit) | {"precision": round(100 * p, 2), "recall": round(100 * r, 2)}


def _noisy(
    name: str, names: Iterable[str], n_splits: int, noise: Iterable[int] = NOISE, loader: Any = load
) -> Protocol:
    tasks = []
    for task, percent in product(names, noise):
        split = partial(_split, loader, task, percent)
        needs = (DATA_SETS[task],) if task in DATA_SETS else ()
        extra = "transformers" if loader is load and task in PHOTOGRAPHS | X_RAYS else ""
        tasks.append(Task(task, split, f"{percent}% flipped", n_splits, needs, extra))
    return Protocol(name, tasks, _measure)


SYNTHETIC = _noisy("singla2021_synthetic", ["two Gaussians"], 30, SYNTHETIC_NOISE)
SMALL_SETS = _noisy("singla2021", SMALL, 10)
LARGE_SETS = _noisy("singla2021_large", LARGE, 2)
PHOTOGRAPH_SETS = _noisy("singla2021_photographs", PHOTOGRAPHS, 2)
X_RAY_SETS = _noisy("singla2021_x_rays", X_RAYS, 20)
THUMBNAILS = _noisy("thumbnails", ["MNIST (portion)", *PHOTOGRAPHS], 2, loader=load_thumbnails)
CONFOUND = _noisy("questions", QUESTIONS, 20, [0], load_question)
ALL_OF_COVER_TYPE = _noisy("all of Cover Type", [FULL_COVER_TYPE], 1)
