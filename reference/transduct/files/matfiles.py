"""MATLAB's ``.mat`` files of any version, of which only the variables in use are decoded."""

import io
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.io import savemat
from scipy.io.matlab import varmats_from_mat

#: A file of version 5 to 7 starts with text, the position of its objects' data, and its version.
_OBJECTS_AT, _VERSION, _HEADER_SIZE = slice(116, 124), slice(124, 128), 128
_VERSION_5, _VERSION_7_3 = b"\0\1IM", b"\0\2IM"


def _matio() -> Any:
    """Import mat-io, which is slow to import and would change an option of pandas for good."""
    option = "future.infer_string"
    with warnings.catch_warnings(action="ignore"), pd.option_context(option, pd.get_option(option)):
        import matio
    return matio


def list_variables(path: Path) -> dict[str, tuple[int, ...]]:
    """Return the shape of each variable."""
    return {name: shape for name, (shape, _) in _matio().whosmat(path).items()}


def load_variables(path: Path, names: list[str]) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # of objects that are not asked for
        return _matio().load_from_mat(path, variable_names=list(names), spmatrix=False)


def copy_with(path: Path, changed: dict[str, Any], out: Path) -> None:
    """Write the variables of ``path`` to ``out``, with the ``changed`` ones added or replaced."""
    names = list(list_variables(path))
    with path.open("rb") as file:
        header = file.read(_HEADER_SIZE)
        stored = varmats_from_mat(file) if header[_VERSION] == _VERSION_5 else []
    has_objects = bool(header[_OBJECTS_AT].strip(b"\0 "))
    if not stored or len(stored) != len(names) + has_objects:
        try:
            others = load_variables(path, [name for name in names if name not in changed])
            version = "v7.3" if header[_VERSION] == _VERSION_7_3 else "v7"
            _matio().save_to_mat(out, others | changed, version=version)
            return
        except OSError:
            raise
        except Exception as error:  # a variable that was not needed can fail in many ways
            raise ValueError(f"Cannot copy {path.name}: {error}. Write a .csv file.") from None

    # The other variables are copied byte for byte, whatever they are. Objects' data comes last.
    parts = [part.getvalue()[_HEADER_SIZE:] for _, part in stored]
    savemat(new := io.BytesIO(), changed)
    kept = [part for name, part in zip(names, parts, strict=False) if name not in changed]
    content = bytearray().join([header, *kept, new.getvalue()[_HEADER_SIZE:]])
    if has_objects:
        content[_OBJECTS_AT] = len(content).to_bytes(8, "little")
        content += parts[-1]
    out.write_bytes(content)
