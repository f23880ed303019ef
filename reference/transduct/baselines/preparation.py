"""What the adaptation methods do first: settle the domains, scale the rows and guess labels."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.blocks.diagnosis import length_tells_classes_apart, only_shares_differ
from transduct.blocks.distances import column_means, total_variance
from transduct.inputs import TrainingSet
from transduct.matlab.stats import normr
from transduct.scale.search import search_neighbors


def domains_to_match(model: Any, data: TrainingSet) -> TrainingSet:
    """Return the rows as a method that matches the domains should see them.

    Such a method takes any difference between the domains for a shift. If the classes have stayed
    in place and :func:`~transduct.blocks.diagnosis.only_shares_differ`, matching would move one
    class onto another. With ``adapt="auto"`` all rows then count as one domain, which leaves
    nothing to match, and ``model.adapted_`` is set to false. ``"always"`` is the original method.
    """
    y = source_labels(data)
    model.adapted_ = model.adapt == "always" or not only_shares_differ(data.X, y, data.target)
    return data if model.adapted_ else replace(data, y=y, target=np.zeros(len(y), dtype=bool))


class RowScaling(NamedTuple):
    """Scales each row to length 1 or, given a ``divisor``, moves and scales all rows alike."""

    origin: Array | None = None
    divisor: float | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.divisor is None:
            return normr(X)
        if self.origin is None:
            return X
        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        return (X - ones @ sparse.csr_array(self.origin[None])) / self.divisor


def scale_rows(data: TrainingSet, X: Matrix, normalize: bool | str) -> tuple[Matrix, RowScaling]:
    """Scale the training rows ``X`` to length 1 if ``normalize``. Return them, and their scaling.

    ``"auto"`` does so unless :func:`~transduct.blocks.diagnosis.length_tells_classes_apart` among
    the source's labelled rows. Then it centres the rows and gives them a total variance of 1, for
    which the same parameters are about right. Columns that hold zeros keep them.
    """
    if normalize == "auto" and length_tells_classes_apart(X, source_labels(data)):
        full = (X != 0).sum(axis=0) == X.shape[0]
        scaling = RowScaling(column_means(X) * full, np.sqrt(total_variance(X)))
        return scaling(X), scaling
    scaling = RowScaling(divisor=None if normalize else 1.0)
    U = scaling(X)
    if normalize and 1e-28 < total_variance(U) < 1e-12:
        raise ValueError(
            "This method scales each row to length 1, and these rows then agree to six digits. "
            "A column with a large offset, such as a date, does that. Standardise the columns."
        )
    return U, scaling


def source_labels(data: TrainingSet) -> Array:
    """Return the class numbers that an unsupervised adaptation may see: -1 on every target row."""
    return np.where(data.source, data.y, -1)


def pseudo_labels(data: TrainingSet, Z: Matrix) -> Array:
    """Return the source labels, and for each target row that of the nearest source row in ``Z``."""
    y = source_labels(data)
    if data.target.any():
        nearest = search_neighbors(Z[data.target], 1, among=Z[y >= 0])[0][:, 0]
        y[data.target] = y[y >= 0][nearest]
    return y
