"""A classifier that chooses its own method, with no target labels and nothing to tune."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.scale.memory import batches, dense
from transduct.selection.auto.alignment import Alignment, align
from transduct.selection.auto.ensemble import combine, list_candidates
from transduct.selection.auto.plan import Plan, for_like_rows, for_unlike_rows
from transduct.selection.auto.sampling import Sampler
from transduct.selection.auto.shift import find_offset, unexplained_gap, whole_gap
from transduct.selection.auto.views import column_views, is_mostly_zero, within_reach
from transduct.targets import apply_by_target

#: The most rows of each kind that each step looks at.
_VALIDATED, _IN_GRAPH, _TESTED, _ALIGNED = 800, 2000, 600, 2500
#: A small sample favours models that are too smooth for all the labels. Without a shift that costs.
_VALIDATED_IF_ALIKE = 2000


class AutoClassifier(Classifier):
    """Combine supervised, semi-supervised and adaptive models, using only what ``fit`` is given.

    1. Test whether the target rows differ from the source by more than their class proportions.
    2. Validate some 25 models on the labelled rows, the plain SVM among them, and average the best.
    3. If only the proportions differ, correct for them. If the rows differ, align the domains.

    Give it unscaled numbers: it tries raw, standardised and square-rooted columns itself. The
    result depends on no seed and on no order of the rows.

    Parameters
    ----------
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    label_distributions_ : ndarray of shape (n, n_classes)
        The probability of each class, for every row given to ``fit``. Under a shift of the
        features no label checks them, and they tend to be too confident.
    choice_ : str
        The kind of model with the most weight, such as ``"kernel ridge"`` or ``"alignment"``.
    shift_ : {"none", "proportions", "offset", "features"}
        How the target was found to differ.
    explanation_ : str
        What was chosen and why, in plain sentences.
    candidates_ : DataFrame
        Each candidate's held-out accuracy, log loss and weight, the heaviest first.
    """

    _keeps_sparse = True
    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}

    def __init__(self, *, unlabeled: Any = "auto") -> None:
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Diagnose the shift, weigh the candidates, and plan for the target."""
        data = self._read(X, y, sample_domain)
        self._sparse = is_mostly_zero(data.X)
        X, y, labeled = self._stored(data.X), data.y, data.labeled
        draw = Sampler(X, y)
        source, target = draw(labeled & data.source, _TESTED), draw(data.target, _TESTED)

        self._offset = find_offset(X[source], y[source], X[target])
        X = self._moved(X, data.target)
        validated = draw(labeled, _VALIDATED)
        rows = np.append(validated, draw(~labeled, _IN_GRAPH - len(validated)))
        others = len(rows) - len(validated)
        rows = rows[within_reach(X[rows], X[validated])]
        views = column_views(X[rows])
        unlike = any(unexplained_gap(v(X[source]), y[source], v(X[target])).real for v in views)
        if not unlike:
            unlabeled, validated = rows[len(validated) :], draw(labeled, _VALIDATED_IF_ALIKE)
            rows = np.append(validated, unlabeled)

        everyone = draw(labeled)
        candidates = list_candidates(views, X[rows], y[rows], len(everyone), unlike)
        self._ensemble = combine(candidates, y[validated], X[everyone], y[everyone], unlike)
        P = np.vstack([self._ensemble(X[part]) for part in self._batches(X)])

        def aligned(proportions: Array) -> Alignment:
            known, unknown = draw(labeled, _ALIGNED), draw(data.target, _ALIGNED)
            return align(X[known], y[known], data.target[known], X[unknown], proportions)

        P_target = P[data.target & ~labeled]
        if not len(P_target):
            self._plan = Plan("none", "There was no unlabelled target row to adapt to.")
        elif unlike:
            self._plan = for_unlike_rows(self._ensemble, P_target, X.shape[1], aligned)
        else:
            differ = any(whole_gap(view(X[source]), view(X[target])).z > 1 for view in views)
            self._plan = for_like_rows(self._ensemble, P_target, differ)
        for part in self._batches(X):
            P[part] = self._adapted(P[part], X[part], data.target[part])

        if len(validated) + others < len(y):
            self.approximation_ = (
                f"The models were chosen on {len(validated):,} labelled and "
                f"{len(rows) - len(validated):,} unlabelled rows, then fitted to every label."
            )
        self.label_distributions_ = P
        self._explain()
        return self._finish(data, P)

    def predict_proba(self, X: Any, sample_domain: Any = None) -> Array:
        """Return the probability of each class, in the order of ``classes_``.

        Rows are taken as target rows unless ``sample_domain`` says otherwise.
        """
        rows, target = self._read_queries(X, sample_domain)
        with config_context(transform_output="default"):
            P = np.vstack([self._scores(rows[part], target[part]) for part in self._batches(rows)])
        return apply_by_target(self, "predict_proba", X, sample_domain, pooled=P)

    def _scores(self, X: Matrix, target: Array) -> Array:
        X = self._moved(self._stored(X), target)
        return self._adapted(self._ensemble(X), X, target)

    def _batches(self, X: Matrix) -> Iterator[slice]:
        pairs_of_classes = len(self.classes_) ** 2 // 2
        return batches(X.shape[0], max(1024 if self._sparse else X.shape[1], pairs_of_classes))

    def _stored(self, X: Matrix) -> Matrix:
        """Let the values decide between sparse and dense, so that the container cannot matter."""
        return sparse.csr_array(X) if self._sparse else dense(X)

    def _moved(self, X: Matrix, target: Array) -> Matrix:
        return X if self._offset is None else X - np.outer(target, self._offset)

    def _adapted(self, P: Array, X: Matrix, target: Array) -> Array:
        if target.any():
            P[target] = self._plan(P[target], X[target])
        return P

    def _explain(self) -> None:
        table = pd.DataFrame(self._ensemble.report)
        table = table.sort_values(["weight", "log_loss"], ascending=[False, True])
        self.candidates_ = table.reset_index(drop=True)
        heaviest = str(table.groupby("kind")["weight"].sum().idxmax())
        self.choice_ = "alignment" if self._plan.share >= 0.5 else heaviest
        self.shift_ = self._plan.shift if self._offset is None else "offset"
        first, plain = table.iloc[0], table.query("kind == 'plain SVM'")["accuracy"].max()
        sentences = [
            f"It validated {len(table)} models on {len(self._ensemble.held_out):,} labelled rows "
            f"and kept {np.count_nonzero(table['weight'])}. The most weight, "
            f"{first['weight']:.0%}, went to {first['candidate']}. What it kept gets "
            f"{self._ensemble.accuracy:.0%} of the held-out labels right, and the plain SVM "
            f"{plain:.0%}; the same labels made the choice, so the gap flatters it.",
            self._plan.reason,
        ]
        if len(self._ensemble.held_out) == len(self.classes_):
            sentences[0] = "With one label for each class, nothing could be validated."
        if self._offset is not None:
            sentences.insert(
                0, "The target lies apart but has the same shape, so it was moved back."
            )
        self.explanation_ = " ".join(sentences)
