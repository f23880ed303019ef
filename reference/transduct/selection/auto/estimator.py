"""A classifier that chooses its own method, with no target labels and nothing to tune."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from transduct._types import Array, Matrix
from transduct.base import Classifier, fitting
from transduct.encoding import TableEncoder
from transduct.inputs import TrainingSet, check_features
from transduct.parameters import POSITIVE, Rule, one_of
from transduct.scale.memory import batches, dense
from transduct.selection.auto import assessment, roster
from transduct.selection.auto.alignment import Alignment, align, can_align
from transduct.selection.auto.ensemble import Ensemble, combine
from transduct.selection.auto.plan import Plan, for_like_rows, for_unlike_rows, for_unlike_table
from transduct.selection.auto.sampling import Sampler
from transduct.selection.auto.shift import find_offset, reweigh, unexplained_gap, whole_gap
from transduct.selection.auto.views import View, is_mostly_zero, within_reach
from transduct.targets import apply_by_target

#: The most rows of a domain that the test for a shift looks at, and that the alignment does.
_TESTED, _ALIGNED = 600, 2500
#: The most rows in a graph, labelled or not.
_IN_GRAPH = 2000
#: The most labelled rows that validate the models. Under a shift they say less, so fewer do.
_VALIDATED, _VALIDATED_IF_SHIFTED = 2000, 800
#: Past this many labels, whole kernels are too slow. The models then train on at most as many
#: rows, and are validated on others.
_MANY_LABELS = 3000
#: Past this many, SVMs are too slow as well, and the few validated rows are not missed in training.
_VERY_MANY_LABELS = 20_000

_WEIGHTS = Rule(
    "a dict of positive numbers",
    lambda v: isinstance(v, Mapping) and all(map(POSITIVE.accepts, v.values())),
)


class AutoClassifier(Classifier):
    """Combine supervised, semi-supervised and adaptive models, using only what ``fit`` is given.

    1. Test whether the target rows differ from the source by more than their class proportions.
    2. Validate some 30 models on the labelled rows, from forests to graphs, and pool the best.
    3. If only the proportions differ, correct for them. If the rows differ, align the domains.

    Give it unscaled numbers, or a DataFrame as it is, with words, dates, free text and gaps. The
    result depends on no seed and on no order of the rows.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        By default every row counts alike, so a rare class may be given up. ``"balanced"`` makes
        every class count alike. A dict gives some classes a weight other than 1.
    encoder : TableEncoder, optional
        Encodes a DataFrame. Pass one to name a column's kind or a pretrained model for text.
    unlabeled : object
        The marker of unlabelled rows in ``y``.

    Attributes
    ----------
    label_distributions_ : ndarray of shape (n, n_classes)
        The probability of each class, for every row given to ``fit``, times any class weight.
    accuracy_estimate_ : named tuple (accuracy, low, high), or None
        The share of the predicted labels that is expected to be right, with a 95% interval. It
        is None if the features have shifted, or fewer than ten labels could be held out.
    recall_ : Series
        For each class, the share of its held-out labelled rows that were predicted as that class.
    held_out_ : DataFrame
        The probabilities of the validated rows, under their row numbers, from fits without them.
    choice_ : str
        The kind of model with the most weight, such as ``"forest"`` or ``"alignment"``.
    shift_ : {"none", "proportions", "offset", "features"}
        How the target was found to differ.
    explanation_ : str
        What was chosen and why, in plain sentences.
    candidates_ : DataFrame
        Each candidate's held-out accuracy, log loss and weight, the heaviest first.
    encoder_ : TableEncoder or None
        The fitted encoder, if ``X`` was a DataFrame.
    """

    _keeps_sparse = True
    _rules: ClassVar = {
        "class_weight": one_of("balanced", None) | _WEIGHTS,
        "encoder": Rule("a TableEncoder", lambda v: isinstance(v, TableEncoder)) | one_of(None),
    }
    __metadata_request__predict_proba: ClassVar = {"sample_domain": True}

    def __init__(
        self,
        *,
        class_weight: str | dict[Any, float] | None = None,
        encoder: TableEncoder | None = None,
        unlabeled: Any = "auto",
    ) -> None:
        self.class_weight = class_weight
        self.encoder = encoder
        self.unlabeled = unlabeled

    @fitting
    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Diagnose the shift, weigh the candidates, and plan for the target."""
        data = self._read(X, y, sample_domain)
        self._class_weights = self._given_weights()
        self._sparse = is_mostly_zero(data.X)
        X, y, labeled = self._stored(data.X), data.y, data.labeled
        draw = Sampler(X, y)

        # Step 1: what kind of shift?
        source, target = draw(labeled & data.source, _TESTED), draw(data.target, _TESTED)
        self._offset = find_offset(X[source], y[source], X[target])
        X = self._moved(X, data.target)
        known = draw(labeled, _VALIDATED_IF_SHIFTED)
        unknown = draw(~labeled, _IN_GRAPH - len(known))
        unknown = unknown[within_reach(X[unknown], X[known])]
        n_text = self.encoder_.n_text_features_ if self.encoder_ else 0
        views, texts = roster.views_of(X[np.append(known, unknown)], n_text)
        pairs = [(view(X[source]), view(X[target])) for view in views + texts]
        shifted = any(unexplained_gap(S, y[source], T).real for S, T in pairs)
        self._aligns = shifted and can_align(X[known], n_text)

        # Step 2: weigh the candidates.
        validated, self._ensemble = self._choose_models(X, y, draw, unknown, views, texts, shifted)
        P = np.vstack([self._ensemble(X[part]) for part in self._batches(X)])

        # Step 3: adapt as far as the evidence goes.
        def aligned(proportions: Array) -> Alignment:
            rows, others = draw(labeled, _ALIGNED), draw(data.target, _ALIGNED)
            return align(X[rows], y[rows], data.target[rows], X[others], proportions)

        P_target = P[data.target & ~labeled]
        if not len(P_target):
            self._plan = Plan("none", "There was no unlabelled target row to adapt to.")
        elif self._aligns:
            self._plan = for_unlike_rows(
                self._ensemble, X[draw(data.target & ~labeled, _ALIGNED)], aligned
            )
        elif shifted:
            self._plan = for_unlike_table()
        else:
            differ = any(whole_gap(S, T).z > 1 for S, T in pairs)
            self._plan = for_like_rows(self._ensemble, P_target, differ)
        self._proportions = np.bincount(y[labeled]) / labeled.sum()
        for part in self._batches(X):
            P[part] = self._adapted(P[part], X[part], data.target[part])

        self.label_distributions_ = P
        self._assess(data, validated)
        return self._finish(data, P)

    def predict_proba(self, X: Any, sample_domain: Any = None) -> Array:
        """Return the probability of each class, in the order of ``classes_``.

        Rows are taken as target rows unless ``sample_domain`` says otherwise.
        """
        rows, target = self._read_queries(X, sample_domain)
        with config_context(transform_output="default"):
            P = np.vstack([self._scores(rows[part], target[part]) for part in self._batches(rows)])
        return apply_by_target(self, "predict_proba", X, sample_domain, pooled=P)

    def _predict_folds(self, X: Any, y: Array, folds: list[Array]) -> Iterator[Array]:
        """Yield the probabilities of each fold of fitted rows, from models that lack its labels.

        ``y`` holds the fitted class codes. The choice of models, which is the slow part, is kept.
        """
        hidden = [np.where(np.isin(np.arange(len(y)), fold), -1, y) for fold in folds]
        if np.sum(y >= 0) > _VERY_MANY_LABELS:  # such models are trained only as they are chosen
            for fold, given in zip(folds, hidden, strict=True):
                yield clone(self).fit(X, given, sample_domain=1).label_distributions_[fold]
            return
        X = self._stored(self._read_features(X, reset=False))
        for fold, given in zip(folds, hidden, strict=True):
            trained = Sampler(X, given)(given >= 0)
            ensemble, unseen = self._ensemble.refit(X[trained], given[trained]), X[fold]
            yield np.vstack([ensemble(unseen[part]) for part in self._batches(unseen)])

    def _read_features(self, X: Any, reset: bool) -> Matrix:
        if reset:
            self.encoder_ = None
            if isinstance(X, pd.DataFrame):
                self.encoder_ = clone(self.encoder or TableEncoder()).fit(X)
        if self.encoder_ is None:
            return super()._read_features(X, reset)
        validate_data(self, X, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(X if isinstance(X, pd.DataFrame) else dense(X))
        encoded = self.encoder_.transform(frame.set_axis(list(self.encoder_.kinds_), axis=1))
        return check_features(encoded, keep_sparse=True)

    def _choose_models(
        self,
        X: Matrix,
        y: Array,
        draw: Sampler,
        unknown: Array,
        views: list[View],
        texts: list[View],
        shifted: bool,
    ) -> tuple[Array, Ensemble]:
        """Validate the candidates; return the rows that validated them, and the ensemble."""
        labeled = draw(y >= 0)
        if len(labeled) > _VERY_MANY_LABELS:
            trained, validated = np.split(labeled, [-_VALIDATED])
            found = roster.very_many_label_candidates(
                views, texts, X[trained], y[trained], X[validated]
            )
        elif len(labeled) > _MANY_LABELS:
            n_validated = min(_VALIDATED, len(labeled) // 3)
            trained, validated = labeled[:-n_validated][:_MANY_LABELS], labeled[-n_validated:]
            found = roster.many_label_candidates(views, texts, X[trained], y[trained], X[validated])
        else:
            validated = draw(y >= 0, _VALIDATED_IF_SHIFTED if shifted else _VALIDATED)
            rows = np.append(validated, unknown)
            # Unlabelled rows mislead if they are shifted, and add little to very many labels.
            use_unlabeled = not shifted and len(validated) == len(labeled) < len(rows)
            found = roster.few_label_candidates(
                views, texts, X[rows], y[rows], use_unlabeled, not self._aligns
            )
        if len(validated) < len(labeled) or len(y) > _IN_GRAPH:
            self.approximation_ = (
                f"The models were chosen on {len(validated):,} labelled and {len(unknown):,} "
                "unlabelled rows."
            )
        return validated, combine(
            list(found), y[validated], X[labeled], y[labeled], hedge=self._aligns
        )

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
        """Apply the plan to the target rows, and the class weights to all."""
        if target.any():
            P[target] = self._plan(P[target], X[target])
            P[target] = self._weighted(P[target], self._plan.ratios)
        P[~target] = self._weighted(P[~target], None)
        return P

    def _given_weights(self) -> Array:
        weights = self.class_weight if isinstance(self.class_weight, Mapping) else {}
        if unknown := set(weights) - set(self.classes_.tolist()):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a class of y.")
        return np.array([weights.get(label, 1.0) for label in self.classes_.tolist()])

    def _weighted(self, P: Array, ratios: Array | None) -> Array:
        """Weigh the classes of ``P``, which assumes ``ratios`` times the labelled proportions."""
        if self.class_weight != "balanced":
            return reweigh(P, self._class_weights)
        return reweigh(P, 1 / self._proportions / (1 if ratios is None else ratios))

    def _assess(self, data: TrainingSet, validated: Array) -> None:
        """Set the attributes that tell the user what was done, and how far to trust it."""
        plan, table = self._plan, pd.DataFrame(self._ensemble.report)
        table = table.sort_values(["weight", "log_loss"], ascending=[False, True])
        self.candidates_ = table.reset_index(drop=True)
        heaviest = str(table.groupby("kind")["weight"].sum().idxmax())
        self.choice_ = "alignment" if plan.share >= 0.5 else heaviest
        self.shift_ = plan.shift if self._offset is None else "offset"

        tested = np.bincount(data.y[data.labeled])[data.y[validated]] > 1
        P, y = self._ensemble.held_out[tested], data.y[validated[tested]]
        self.held_out_ = pd.DataFrame(P, validated[tested], self.classes_).sort_index()
        ratios = np.ones(data.n_classes) if plan.ratios is None else plan.ratios
        right = self._weighted(reweigh(P, ratios), ratios).argmax(axis=1) == y
        recall = pd.Series(right, dtype=float).groupby(y).mean().reindex(range(data.n_classes))
        self.recall_ = recall.set_axis(self.classes_)
        estimate = assessment.estimate_accuracy(right, ratios[y])
        self.accuracy_estimate_ = None if plan.shift == "features" else estimate

        sentences = [
            assessment.describe_choice(self.candidates_, len(y)),
            plan.reason,
            assessment.describe_estimate(self.accuracy_estimate_, plan.shift),
        ]
        if self._offset is not None:
            sentences.insert(
                0, "The target lies apart but has the same shape, so it was moved back."
            )
        self.explanation_ = " ".join(sentences)
