"""Warnings that point at the user's line, however deep in the package they arise."""

import inspect
import traceback
import warnings


def warn(message: str, category: type[Warning]) -> None:
    """Issue a warning from the line that called into the package."""
    frames = traceback.walk_stack(inspect.currentframe())
    packages = [frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames]
    depth = len(packages) - packages[::-1].index("transduct")
    while depth < len(packages) and packages[depth] in ("sklearn", "joblib"):
        depth += 1  # a pipeline or a search called on the user's behalf
    warnings.warn(message, category, stacklevel=depth + 1)
