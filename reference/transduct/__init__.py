"""Learning with few labels or a shifted domain: five MATLAB papers, ported and checked."""

from transduct._lazy import lazy_names

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "papers.manifold_mkl.estimator": ["ManifoldMKL"],
        "papers.pin_tsvm.estimator": ["PinTSVM"],
        "papers.jtelm.estimator": ["JTELM"],
        "papers.daesvm.estimator": ["DAESVM"],
        "papers.space_adjustment.estimator": ["SpaceAdjustment"],
        "selection.auto.estimator": ["AutoClassifier"],
    },
)
