"""Two small networks on feature vectors. PyTorch trains them; NumPy alone predicts."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.baselines.preparation import domains_to_match
from transduct.blocks.diagnosis import without_far_rows
from transduct.blocks.distances import column_means, squared_norms, total_variance
from transduct.inputs import TrainingSet
from transduct.parameters import COUNT, NON_NEGATIVE, POSITIVE, Rule
from transduct.scale.memory import batches, dense, require_memory

#: A tensor while training, a NumPy array afterwards.
Tensor = Any
#: The weights and the biases of one layer.
Layer = tuple[Tensor, Tensor]

_RULES = {"n_hidden": COUNT, "n_steps": COUNT, "batch_size": COUNT, "learning_rate": POSITIVE}


def affine(X: Tensor, layer: Layer) -> Tensor:
    """Return :math:`XW + b`."""
    return X @ layer[0] + layer[1]


def rectified(X: Tensor, layer: Layer) -> Tensor:
    """Return :math:`[XW + b]_+`."""
    return affine(X, layer).clip(min=0)


def confusion_loss(source: Tensor, target: Tensor) -> Tensor:
    """Return the squared MMD of two batches of features: the squared distance of their means."""
    return ((source.mean(0) - target.mean(0)) ** 2).sum()


def sparse_coding_loss(X: Tensor, codes: Tensor, dictionary: Tensor, sparsity: float) -> Tensor:
    r"""Return the mean over rows of :math:`\|x - zD\|^2 + \lambda \|z\|_1`, for unit rows of D."""
    D = dictionary / (dictionary**2).sum(1)[:, None] ** 0.5
    return (((X - codes @ D) ** 2).sum() + sparsity * abs(codes).sum()) / len(X)


def interpolating_path(source: Array, target: Array, n_domains: int) -> list[Array]:
    """List the rows of each domain on the path, as target rows take the place of source rows."""
    return [
        np.concatenate([source[round(p * len(source)) :], target[: round(p * len(target))]])
        for p in np.linspace(0, 1, n_domains)
    ]


class _Trainer:
    """Seeded layers, batches and Adam steps on one training set. It leaves PyTorch's seed alone."""

    def __init__(self, model: "_Network", data: TrainingSet) -> None:
        try:
            import torch
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f'{type(model).__name__} needs PyTorch: pip install ".[images]"', name="torch"
            ) from error
        self.torch, self.model = torch, model
        self.rng = np.random.default_rng(check_random_state(model.random_state).randint(2**31))
        X, lengths = np.empty(data.X.shape, dtype=np.float32), np.empty(len(data.y))
        for rows in batches(*X.shape):
            X[rows] = part = model._standardize(data.X[rows])
            lengths[rows] = squared_norms(part)
        self.X, self.y = torch.from_numpy(X), torch.tensor(data.y)
        # Shuffling from the order of length makes the draws independent of the caller's order.
        order = self.rng.permutation(np.argsort(lengths, kind="stable"))
        self.labeled, self.source, self.target = (
            order[mask[order]] for mask in (data.labeled, data.source, data.target)
        )

    def layer(self, n_in: int, n_out: int) -> Layer:
        W = self.rng.uniform(-1, 1, (n_in, n_out)) / np.sqrt(n_in)
        weights = self.torch.tensor(W, dtype=self.X.dtype, requires_grad=True)
        return weights, self.torch.zeros(n_out, dtype=self.X.dtype, requires_grad=True)

    def batch(self, rows: Array) -> Array:
        size = self.model.batch_size
        return rows if len(rows) <= size else self.rng.choice(rows, size, replace=False)

    def classification_loss(self, scores: Callable[[Tensor], Tensor]) -> Tensor:
        rows = self.batch(self.labeled)
        return self.torch.nn.functional.cross_entropy(scores(self.X[rows]), self.y[rows])

    def minimize(self, loss: Callable[[], Tensor], layers: list[Layer]) -> None:
        n_steps, rate = self.model.n_steps, self.model.learning_rate
        adam = self.torch.optim.Adam([part for layer in layers for part in layer], fused=True)
        with self.torch.enable_grad():
            for step in range(n_steps):
                adam.param_groups[0]["lr"] = rate * (1 - step / n_steps)
                adam.zero_grad()
                loss().backward()
                adam.step()


class _Network(Classifier):
    """What the two networks share: the scaling of the input, and prediction without PyTorch."""

    _learns_from = "target"
    _keeps_sparse = True
    n_steps: int
    batch_size: int
    learning_rate: float
    random_state: Any

    def _start(self, data: TrainingSet) -> _Trainer:
        n, d = data.X.shape
        require_memory(n * d / 2, f"A network on {n:,} x {d:,} values", "Use fewer columns.")
        X = without_far_rows(data.X, data.y)
        self._mean, self._scale = column_means(X), np.sqrt(total_variance(X) / d)
        return _Trainer(self, data)

    def _standardize(self, X: Matrix) -> Array:
        return (dense(X) - self._mean) / self._scale

    def _keep(self, data: TrainingSet, layers: list[Layer]) -> Self:
        self.layers_ = [
            (W.detach().double().numpy(), b.detach().double().numpy()) for W, b in layers
        ]
        return self._finish(data, self._scores(data.X, data.target))

    @staticmethod
    def _forward(X: Tensor, layers: list[Layer]) -> Tensor:
        raise NotImplementedError

    def _scores(self, X: Matrix, target: Array) -> Array:
        parts = (self._standardize(X[rows]) for rows in batches(*X.shape))
        return np.vstack([self._forward(part, self.layers_) for part in parts])


class DDC(_Network):
    r"""Deep domain confusion (Tzeng et al. 2014), reconstructed for feature vectors.

    .. math:: \min \; \text{cross-entropy on the labelled rows}
              + \lambda\, \|\bar\phi_{\rm source} - \bar\phi_{\rm target}\|^2

    Here :math:`\phi` is a narrow, linear adaptation layer just before the classifier. We had the
    paper's abstract and introduction alone. One rectified layer stands where it has a pretrained
    convolutional network; the sizes and the optimiser are ours. It needs the ``images`` extra.

    Parameters
    ----------
    confusion : float
        The weight :math:`\lambda`.
    n_hidden, n_components : int
        The widths of the rectified layer and of the adaptation layer.
    n_steps, batch_size : int
        The number of Adam steps, and the rows in each of a step's batches.
    learning_rate : float
        Adam's first step size. It falls linearly to 0.
    random_state : int, RandomState or None
    unlabeled : object
        The marker of unlabelled rows in ``y``.
    adapt : {"auto", "always"}
        See :func:`~transduct.baselines.preparation.domains_to_match`.

    Attributes
    ----------
    layers_ : list of (weights, biases)
        The rectified layer, the adaptation layer and the classifier, for standardised rows.
    """

    _rules: ClassVar = {**_RULES, "confusion": NON_NEGATIVE}

    def __init__(
        self,
        confusion: float = 0.25,
        *,
        n_hidden: int = 64,
        n_components: int = 32,
        n_steps: int = 150,
        batch_size: int = 128,
        learning_rate: float = 0.003,
        random_state: Any = 0,
        unlabeled: Any = "auto",
        adapt: str = "auto",
    ) -> None:
        self.confusion = confusion
        self.n_hidden = n_hidden
        self.n_components = n_components
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.unlabeled = unlabeled
        self.adapt = adapt

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Train for both losses at once."""
        data = self._read(X, y, sample_domain)
        train = self._start(data)
        confuse = domains_to_match(self, data).target.any()
        widths = [data.X.shape[1], self.n_hidden, self.n_components, data.n_classes]
        layers = [train.layer(*widths[i : i + 2]) for i in range(3)]

        def loss() -> Tensor:
            total = train.classification_loss(lambda X: self._forward(X, layers))
            if confuse:
                Xs, Xt = train.X[train.batch(train.source)], train.X[train.batch(train.target)]
                total += self.confusion * confusion_loss(self.phi(Xs, layers), self.phi(Xt, layers))
            return total

        train.minimize(loss, layers)
        return self._keep(data, layers)

    @staticmethod
    def phi(X: Tensor, layers: list[Layer]) -> Tensor:
        """Return the adaptation layer's output for standardised rows."""
        return affine(rectified(X, layers[0]), layers[1])

    @staticmethod
    def _forward(X: Tensor, layers: list[Layer]) -> Tensor:
        return affine(DDC.phi(X, layers), layers[2])


class DLID(_Network):
    """Deep learning by interpolating between domains (Chopra et al. 2013), reconstructed.

    Domains on a path from the source to the target mix the two in changing shares. Each trains an
    encoder without labels. A classifier reads all their codes, and the labelled rows then train
    the whole. We had the paper's abstract alone: the encoders, one-layer sparse autoencoders on
    feature vectors, are ours, as are the sizes and the optimiser. It needs the ``images`` extra.

    Parameters
    ----------
    n_domains : int
        The domains on the path, its two ends included.
    n_hidden : int
        The width of each encoder.
    sparsity : float
        The weight of the codes' 1-norm.
    n_steps, batch_size : int
        The number of Adam steps in each of the two stages, and the rows in a batch.
    learning_rate : float
        Adam's first step size. It falls linearly to 0.
    random_state : int, RandomState or None
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    layers_ : list of (weights, biases)
        The encoders side by side, the source's first, and the classifier, for standardised rows.
    """

    _rules: ClassVar = {
        **_RULES,
        "n_domains": Rule("a whole number of at least 2", lambda v: COUNT.accepts(v) and v >= 2),
        "sparsity": NON_NEGATIVE,
    }

    def __init__(
        self,
        n_domains: int = 3,
        *,
        n_hidden: int = 32,
        sparsity: float = 0.5,
        n_steps: int = 80,
        batch_size: int = 64,
        learning_rate: float = 0.02,
        random_state: Any = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.n_domains = n_domains
        self.n_hidden = n_hidden
        self.sparsity = sparsity
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Train an encoder on each domain of the path, then all of them with a classifier."""
        data = self._read(X, y, sample_domain)
        train = self._start(data)
        target = train.target if len(train.target) else train.source
        path = interpolating_path(train.source, target, self.n_domains)
        encoders = [self._pretrain(train, rows) for rows in path]

        W, b = (train.torch.cat(parts, -1).detach() for parts in zip(*encoders, strict=True))
        layers = [(W.requires_grad_(), b.requires_grad_()), train.layer(len(b), data.n_classes)]
        train.minimize(
            lambda: train.classification_loss(lambda X: self._forward(X, layers)), layers
        )
        return self._keep(data, layers)

    def _pretrain(self, train: _Trainer, rows: Array) -> Layer:
        d = train.X.shape[1]
        encoder, (dictionary, centre) = train.layer(d, self.n_hidden), train.layer(self.n_hidden, d)

        def loss() -> Tensor:
            X = train.X[train.batch(rows)]
            return sparse_coding_loss(X - centre, rectified(X, encoder), dictionary, self.sparsity)

        train.minimize(loss, [encoder, (dictionary, centre)])
        return encoder

    @staticmethod
    def _forward(X: Tensor, layers: list[Layer]) -> Tensor:
        return affine(rectified(X, layers[0]), layers[1])
