"""Maximum mean discrepancy embedding (Pan, Kwok and Yang 2008)."""

from typing import Any

from transduct.blocks.mmd import marginal_vector
from transduct.inputs import TrainingSet
from transduct.papers.space_adjustment.equations import Terms
from transduct.papers.space_adjustment.estimator import SpaceAdjustment


class MMDE(SpaceAdjustment):
    r"""Maximum mean discrepancy embedding: :class:`~transduct.SpaceAdjustment` without labels.

    .. math:: \min_{C \succeq 0} \operatorname{tr}\, C (L - \beta I) \quad \text{subject to} \quad
              C\mathbf 1 = 0, \quad C_{ii} + C_{jj} - 2C_{ij} = d_{ij}^2 \text{ for neighbours}

    The programme sees no labels, and ``shrinkage="auto"`` sees only the source's. ``as_printed()``
    gives the learned kernel alone, with the settings of Azimifar et al. A relative ``beta`` is a
    multiple of :math:`L`'s one nonzero eigenvalue, :math:`1/s + 1/t`. The other parameters and the
    attributes are the parent's.
    """

    def __init__(
        self,
        beta: float = 0.1,
        *,
        beta_scale: str = "relative",
        n_neighbors: int = 1,
        epsilon: float = 0.0,
        shrinkage: float | str = "auto",
        n_components: int | str | None = None,
        whiten: bool = False,
        normalize_input: bool = False,
        C: float = 3.0,
        gamma: float | str = "labeled",
        n_harmonic: int = 5,
        solver: str = "auto",
        tol: float = 1e-3,
        max_unlabeled: int | None = 20_000,
        max_iter: int = 20_000,
        random_state: int | None = 0,
        unlabeled: Any = "auto",
    ) -> None:
        self.beta = beta
        self.beta_scale = beta_scale
        self.n_neighbors = n_neighbors
        self.epsilon = epsilon
        self.shrinkage = shrinkage
        self.n_components = n_components
        self.whiten = whiten
        self.normalize_input = normalize_input
        self.C = C
        self.gamma = gamma
        self.n_harmonic = n_harmonic
        self.max_unlabeled = max_unlabeled
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.unlabeled = unlabeled

    def _terms(self, data: TrainingSet) -> Terms:
        v = marginal_vector(data.source)
        unit = (v @ v or 1.0) if self.beta_scale == "relative" else 1.0
        return Terms(data.source, data.y, 1.0, 0.0, float(self.beta * unit))
