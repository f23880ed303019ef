"""Choosing parameters and methods when labels are few, or the target has none."""

from transduct._lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "label_errors": ["check_labels"],
        "splitters": ["LabeledKFold"],
        "validation": ["CircularScorer", "ImportanceWeightedScorer"],
    },
)
