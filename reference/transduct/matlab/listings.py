"""The project's own MATLAB files: the twins of the five methods, and the worked examples."""

from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]

#: The folder of MATLAB files: inside the package in a wheel, beside it in a checkout.
MATLAB_FILES = (
    _PACKAGE / "_matlab" if (_PACKAGE / "_matlab").is_dir() else _PACKAGE.parent / "matlab"
)


def listing(name: str) -> Any:
    """Return one of the MATLAB files, such as ``"pin_tsvm.m"``, for a notebook to show.

    Parameters
    ----------
    name : str
        The path of the file within ``MATLAB_FILES``.
    """
    from IPython.display import Markdown

    return Markdown(f"```matlab\n{(MATLAB_FILES / name).read_text(encoding='utf-8')}```")
