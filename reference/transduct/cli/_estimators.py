"""Load a user's own estimator from the command line."""

import os
import pkgutil
import sys
from typing import Any


def load_estimator(reference: str) -> Any:
    """Return the estimator that ``module:Name`` stands for, looking in the current folder too.

    ``Name`` is an estimator, a class of estimators, or a function that makes one.
    """
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise ValueError(f"Name an estimator as module:Name, not as {reference!r}.")
    folder, module = os.path.split(module.removesuffix(".py"))
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
        is_factory = isinstance(found, type) or (callable(found) and not hasattr(found, "fit"))
        estimator = found() if is_factory else found
    except Exception as error:  # the user's module may raise anything
        raise ValueError(f"Cannot load {reference}: {type(error).__name__}: {error}") from error
    if not hasattr(estimator, "fit"):
        raise ValueError(f"{reference} is not an estimator: it has no fit method.")
    return estimator
