"""The papers' experiments, the parity ledger, and ``evaluate`` for your own methods."""

from transduct._lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "evaluation.running": ["evaluate"],
        "evaluation.result": ["Evaluation"],
        "evaluation.recorded": ["load_protocol", "protocol_names"],
        "protocol": ["Method", "Protocol", "Split", "Task"],
        "tuning": ["BestOnTestLabels", "CrossValidated"],
    },
)
