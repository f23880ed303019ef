"""Files of named arrays: MATLAB's ``.mat`` through SciPy, and NumPy's ``.npz``."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from transduct._types import Array, Matrix
from transduct.files.cells import Cell, listing, quote, text
from transduct.files.contents import Answers, Samples
from transduct.files.options import Options
from transduct.scale.memory import dense

#: The usual names of features and labels, for one set of samples and for a source and its target.
_FEATURES = ("fts", "feas", "fea", "features", "X", "data")
_LABELS = ("labels", "label", "gnd", "y", "target")
_DOMAINS = (
    (("X_src", "Y_src"), ("X_tar", "Y_tar")),
    (("Xs", "Ys"), ("Xt", "Yt")),
    (("X_source", "Y_source"), ("X_target", "Y_target")),
)


@dataclass(frozen=True)
class Variables:
    """Everything in the file, the labels' name in it, and whether the samples are its columns."""

    content: dict[str, Any]
    label_name: str
    transposed: bool


def read_arrays(path: Path, options: Options, source: Samples | None) -> list[Samples]:
    """Return the file's samples or, if it holds both, its source and its target."""
    content = _load(path)
    for (X_s, y_s), (X_t, y_t) in _DOMAINS if options.features is None else ():
        features, target = _find(content, [X_s]), _find(content, [X_t])
        target_labels = _find(content, [y_t]) or y_t
        if target and source:
            return [_samples(path, content, target, target_labels, options, source)]
        named = options.label_column if options.label_column != target_labels else None
        if features and (labels := _find(content, [named or y_s])):
            first = _samples(path, content, features, labels, options, source)
            if not target:
                return [first]
            return [first, _samples(path, content, target, target_labels, options, first)]

    labels = _find(content, [options.label_column] if options.label_column else _LABELS)
    if labels is None and source is None:
        raise _not_found(path, content, "labels", options.label_column, "--label-column")
    matrices = [k for k, v in content.items() if k != labels and min(np.shape(v), default=0) > 1]
    matrices = [name for name in matrices if content[name].ndim == 2]
    features = _find(content, [options.features] if options.features else _FEATURES)
    if features is None and not options.features and len(matrices) == 1:
        features = matrices[0]
    if features is None:
        raise _not_found(path, content, "features", options.features, "--features")
    labels = labels or options.label_column or "labels"
    return [_samples(path, content, features, labels, options, source)]


def _load(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, warnings.catch_warnings(action="error"):
        try:
            if path.suffix.lower() == ".mat":
                content = io.loadmat(file, mat_dtype=True, spmatrix=False)
                return {k: v for k, v in content.items() if not k.startswith("__")}
            content = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            if {"format", "indptr"} <= content.keys():
                content["X"] = sparse.load_npz(path)
                content["X"].check_format()
                for part in ("data", "indices", "indptr", "shape", "format", "_is_array"):
                    content.pop(part, None)
            return content
        except NotImplementedError:
            cause = "it is in MATLAB's format 7.3. Save it again with save(name, '-v7')"
        except np.exceptions.ComplexWarning:
            cause = "it holds complex numbers. Save the real features and the labels alone"
        except MemoryError:
            raise
        except Exception as error:  # these readers fail on a damaged file in many ways
            cause = str(error).rstrip(".")
            if "allow_pickle" in cause:
                cause = "it holds Python objects, which are never unpickled. Save numbers or text"
    raise ValueError(f"Cannot read {path.name}: {cause}.")


def _find(content: dict[str, Any], names: Sequence[str]) -> str | None:
    spellings = {key.casefold(): key for key in content}
    found = (n if n in content else spellings.get(n.strip().casefold()) for n in names)
    return next(filter(None, found), None)


def _not_found(
    path: Path, content: dict[str, Any], what: str, name: str | None, option: str
) -> ValueError:
    shapes = (f"{quote(k)} ({' x '.join(map(str, np.shape(v)))})" for k, v in content.items())
    problem = f"has no variable {quote(name)}" if name else f"does not show which are its {what}"
    return ValueError(
        f"{path.name} {problem}. It holds {listing(shapes) or 'nothing'}. Name the {what} with "
        f"{option}. Save a MATLAB table, string or categorical as a matrix or a cellstr first."
    )


def _samples(
    path: Path,
    content: dict[str, Any],
    features: str,
    label_name: str,
    options: Options,
    source: Samples | None,
) -> Samples:
    X, where = content[features], f"{quote(features)} in {path.name}"
    if np.ndim(X) != 2 or X.dtype.kind not in "biuf" or 0 in X.shape:
        raise ValueError(f"{where} is not a matrix of real numbers with a row for each sample.")
    labels = _labels(content[label_name], label_name, path) if label_name in content else None
    transposed = _in_columns(X, where, labels, options, source)
    X = X.T if transposed else X
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.array(X, float, order="C")
    notes = [f"Took the columns of {where} as its samples."] * transposed
    layout = Variables(content, label_name, transposed)
    return Samples(path, X, labels or [""] * X.shape[0], layout, notes)


def _labels(variable: Matrix, name: str, path: Path) -> list[Cell] | None:
    values = np.atleast_1d(np.squeeze(dense(variable)))
    if values.ndim > 1 or values.dtype.kind not in "biufUSO":
        raise ValueError(
            f"{quote(name)} in {path.name} is not a vector of labels, one for each sample. "
            "Turn a column for each class into class numbers."
        )
    if values.dtype.kind == "O":  # a MATLAB cell array
        if any(np.size(cell) > 1 for cell in values):
            raise ValueError(f"A cell of {quote(name)} in {path.name} holds more than one label.")
        return [np.asarray(cell).item() if np.size(cell) else "" for cell in values]
    values = np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values
    return ["" if label != label else label for label in values.tolist()] or None


def _in_columns(
    X: Matrix, where: str, labels: list[Cell] | None, options: Options, source: Samples | None
) -> bool:
    """Say whether the samples are the columns, by the number of labels or the source's features."""
    ways = {"rows": [False], "columns": [True]}.get(options.samples_in or "", [False, True])
    shape = f"{where} is {X.shape[0]:,} x {X.shape[1]:,}"
    if labels is not None:
        ways = [way for way in ways if X.shape[way] == len(labels)]
        if not ways:
            raise ValueError(
                f"{shape}, which does not fit its {len(labels):,} labels. Give each sample a "
                "label, with NaN for the unlabelled ones."
            )
    if source is not None:
        ways = [way for way in ways if X.shape[not way] == source.X.shape[1]]
        if not ways:
            raise ValueError(f"{shape}, but the source has {source.X.shape[1]:,} features.")
        if len(ways) == 2 and isinstance(source.layout, Variables):
            return source.layout.transposed
    if len(ways) == 2:
        raise ValueError(f"{shape}. Say where its samples are: --samples-in rows, or columns.")
    return ways[0]


def write_arrays(samples: Samples, answers: Answers, out: Path) -> list[str]:
    """Write the file's variables with the labels filled in, and a confidence and a mark beside."""
    content, name = dict(samples.layout.content), samples.layout.label_name
    matlab, n = out.suffix.lower() == ".mat", len(samples.labels)
    old = dense(content[name]) if np.prod(np.shape(content.get(name, []))) else None
    labels, confidence = list(samples.labels), np.full(n, np.nan)
    for sample, (label, value) in answers.by_sample().items():
        labels[sample], confidence[sample] = label, value
    columns = {name: _label_array(labels, old, matlab)}
    added = answers.added_names(name, list(content))
    columns |= zip(added, (confidence, ~np.isnan(confidence)), strict=True)
    shape = (n, 1) if matlab else (n,)
    if old is not None and (old.ndim == 2 or not matlab):
        shape = old.shape
    content |= {key: column.reshape(shape) for key, column in columns.items()}

    lost = [k for k, v in content.items() if isinstance(v, io.matlab.MatlabOpaque)]
    content = {key: value for key, value in content.items() if key not in lost}
    with out.open("wb") as file:
        if matlab:
            io.savemat(file, content, long_field_names=True)
        else:
            if sparse.issparse(content.get("X")):  # as scipy.sparse.save_npz stores it
                X = content.pop("X")
                content |= {part: getattr(X, part) for part in ("data", "indices", "indptr")}
                content |= {"shape": X.shape, "format": X.format}
            np.savez(file, **content)
    return ["MATLAB objects, such as tables, are not copied to the output."] * bool(lost)


def _label_array(labels: list[Cell], old: Array | None, matlab: bool) -> Array:
    """Return the labels in the type that the file had, if that type can hold them."""
    if any(isinstance(label, str) for label in labels):
        return np.array(list(map(text, labels)), dtype=object if matlab else str)
    values = np.array(labels)
    if old is not None and old.dtype.kind in "biuf" and (values.astype(old.dtype) == values).all():
        return values.astype(old.dtype)
    return values
