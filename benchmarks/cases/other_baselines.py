"""The reconstructed baselines. No peer has them, so each stands beside its library calls."""

from functools import partial

import numpy as np

from cases.baselines import two_eigh
from harness import Case
from transduct import baselines
from transduct.datasets import hide_labels, load_task

DATA = "SURF C->A, 5% of the target labelled"


def side(classify):
    """Time ``classify(X, y, labeled, source)``, which labels the other rows or returns None."""

    def prepare():
        X, y, source = load_task("office_caltech_surf", "C->A")
        labeled = source | (np.random.default_rng(0).random(len(y)) < 0.05)

        def work():
            labels = classify(X, y, labeled, source)
            return None if labels is None else 100 * np.mean(labels == y[~labeled])

        return work

    return prepare


def ours(name, X, y, labeled, source):
    model = getattr(baselines, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(X, hide_labels(y, labeled), np.where(source, 1, -1)).transduction_[~labeled]


def nearest(Z, y, labeled):
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(1).fit(Z[labeled], y[labeled]).predict(Z[~labeled])


def sgf(X, y, labeled, source):
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.decomposition import PCA

    from transduct.blocks.subspaces import geodesic

    path = geodesic(
        *(PCA(20, random_state=0).fit(X[rows]).components_.T for rows in (source, ~source))
    )
    Z = X @ np.hstack([path.at(t) for t in np.linspace(0, 1, 10)])
    pls = PLSRegression(30, scale=False).fit(Z[source], np.eye(11)[y[source], 1:])
    return nearest(pls.transform(Z), y, labeled)


def exact_subspaces(X, y, labeled, source):
    """The two domains' exact principal directions, as in GFK's floor, and nothing more."""
    two_eigh(20)(X, X[source], X[~source])


def micbcpsd(X, y, labeled, source):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.neighbors import kneighbors_graph

    Z = PCA(100, random_state=0).fit_transform(X)
    kneighbors_graph(Z[source], 5)
    KMeans(10, n_init=1, random_state=0).fit(Z[source])
    nearest(Z, y, labeled)


def ddr(X, y, labeled, source):
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC, SVR

    K, target = rbf_kernel(X, gamma=1 / X.var(axis=0).sum()), ~source
    Kss, Kts, Ktt = K[source][:, source], K[target][:, source], K[target][:, target]
    ridge, scores = Ktt + np.eye(len(Ktt)), []
    for label in np.unique(y):
        signs = np.where(y == label, 1.0, -1.0)
        virtual = SVC(kernel="precomputed").fit(Kss, signs[source]).decision_function(Kts)
        z = np.where(labeled[target], signs[target], virtual)
        scores.append(SVR(kernel="precomputed").fit(ridge, z).predict(Ktt))
    return np.unique(y)[np.argmax(scores, axis=0)][~labeled[target]]


def kernel_products(n_basis, X, y, labeled, source):
    """Compare all rows with the labelled ones, directly and through ``n_basis`` paired rows."""
    np.exp(-1e-3 * (X @ X[labeled].T))
    Phi = np.exp(-1e-3 * (X @ X[:n_basis].T))
    Phi @ Phi[labeled].T


def torch_loops(loops, X, y, labeled, source):
    """For each (widths, rows, steps), train such layers on random batches with torch.nn."""
    import torch
    from torch import nn

    rows = torch.tensor(X, dtype=torch.float32)
    for (first, *rest), batch, steps in loops:
        layers = map(nn.Linear, [first, *rest], rest)
        net = nn.Sequential(nn.Linear(X.shape[1], first), nn.ReLU(), *layers)
        adam = torch.optim.Adam(net.parameters())
        for _ in range(steps):
            adam.zero_grad()
            net(rows[torch.randint(len(X), (batch,))]).square().mean().backward()
            adam.step()


TORCH, PRODUCTS = "the same layers and steps in torch.nn", "its kernel products, with no learning"
OTHER_SIDES = [
    ("SGF", "scikit-learn's PCA, PLS and 1-NN", sgf, 2),
    ("SGF", "bare BLAS and LAPACK", exact_subspaces, 2 / 3),
    ("MICBCPSD", "its PCA, graph, k-means and 1-NN in scikit-learn", micbcpsd, 2 / 3),
    ("DDR", "scikit-learn's SVC and SVR", ddr, 2),
    ("SymML", PRODUCTS, partial(kernel_products, 150), 2 / 3),
    ("AsymML", PRODUCTS, partial(kernel_products, 50), 2 / 3),
    ("DDC", TORCH, partial(torch_loops, [((64, 32, 10), 384, 150)]), 2 / 3),
    ("DLID", TORCH, partial(torch_loops, [*3 * [((32, 800), 64, 80)], ((96, 10), 64, 80)]), 2 / 3),
]
CASES = [
    Case(name, DATA, side(partial(ours, name)), against, side(other), goal)
    for name, against, other, goal in OTHER_SIDES
]
