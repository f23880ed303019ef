"""Files of named arrays: MATLAB's ``.mat`` and NumPy's ``.npz``."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.files import matfiles
from transduct.files.cells import Cell, listing, quote, text
from transduct.files.contents import Answers, Samples, added_names, find_added, is_marked
from transduct.files.options import Options
from transduct.scale.memory import dense

#: The arrays in which ``scipy.sparse.save_npz`` stores one matrix, here called X.
_SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format", "_is_array")
#: The usual names of features and labels, for one set of samples and for a source and its target.
_FEATURES = ("fts", "feas", "fea", "features", "X", "data")
_LABELS = ("labels", "label", "gnd", "y", "target")
_DOMAINS = (
    (("X_src", "Y_src"), ("X_tar", "Y_tar")),
    (("Xs", "Ys"), ("Xt", "Yt")),
    (("X_source", "Y_source"), ("X_target", "Y_target")),
)


class _File:
    """A file's variables, each read only when it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path, self.matlab = path, path.suffix.lower() == ".mat"
        with self._reading():
            self.shapes = matfiles.list_variables(path) if self.matlab else _npz_shapes(path)
        self.is_sparse = not self.matlab and {"format", "indptr"} <= self.shapes.keys()
        if self.is_sparse:
            others = {k: shape for k, shape in self.shapes.items() if k not in _SPARSE_PARTS}
            self.shapes = others | {"X": tuple(self["shape"])}

    def __getitem__(self, name: str) -> Any:
        with self._reading():
            if self.matlab:
                return matfiles.load_variables(self.path, [name])[name]
            if self.is_sparse and name == "X":
                X = sparse.load_npz(self.path)
                X.check_format()
                return X
            with np.load(self.path, allow_pickle=False) as arrays:
                return arrays[name]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # these readers fail on a damaged file in many ways
            cause = str(error).rstrip(".")
            if "allow_pickle" in cause:
                cause = "it holds Python objects, which are never unpickled. Save numbers or text"
            raise ValueError(f"Cannot read {self.path.name}: {cause}.") from None


def _npz_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    shapes, npy = {}, np.lib.format
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(name) as file:
                is_first = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shapes[name.removesuffix(".npy")] = read_header(file)[0]
    return shapes


@dataclass(frozen=True)
class Variables:
    """The file, the names of the labels and of what is added to them, and where the samples are."""

    file: _File
    label_name: str
    added_names: list[str]
    transposed: bool


def read_arrays(path: Path, options: Options, source: Samples | None) -> list[Samples]:
    """Return the file's samples or, if it holds both, its source and its target."""
    file = _File(path)
    for (X_s, y_s), (X_t, y_t) in _DOMAINS if options.features is None else ():
        features, target = _find(file, [X_s]), _find(file, [X_t])
        target_labels = _find(file, [y_t]) or y_t
        if target and source:
            return [_samples(file, target, target_labels, options, source)]
        named = options.label_column if options.label_column != target_labels else None
        if features and (labels := _find(file, [named or y_s])):
            first = _samples(file, features, labels, options, source)
            if not target:
                return [first]
            return [first, _samples(file, target, target_labels, options, first)]

    labels = _find(file, [options.label_column] if options.label_column else _LABELS)
    if labels is None and source is None:
        raise _not_found(file, "labels", options.label_column, "--label-column")
    matrices = [k for k, s in file.shapes.items() if k != labels and len(s) == 2 and min(s) > 1]
    matrices = [name for name in matrices if name != f"{labels}_probabilities"]
    features = _find(file, [options.features] if options.features else _FEATURES)
    if features is None and not options.features and len(matrices) == 1:
        features = matrices[0]
    if features is None:
        raise _not_found(file, "features", options.features, "--features")
    labels = labels or options.label_column or "labels"
    return [_samples(file, features, labels, options, source)]


def _find(file: _File, names: Sequence[str]) -> str | None:
    spellings = {key.casefold(): key for key in file.shapes}
    found = (n if n in file.shapes else spellings.get(n.strip().casefold()) for n in names)
    return next(filter(None, found), None)


def _not_found(file: _File, what: str, name: str | None, option: str) -> ValueError:
    shapes = (f"{quote(k)} ({' x '.join(map(str, shape))})" for k, shape in file.shapes.items())
    problem = f"has no variable {quote(name)}" if name else f"does not show which are its {what}"
    return ValueError(
        f"{file.path.name} {problem}. It holds {listing(shapes) or 'nothing'}. Name the {what} "
        f"with {option}. Save what is in a MATLAB table or struct as variables of its own first."
    )


def _samples(
    file: _File, features: str, label_name: str, options: Options, source: Samples | None
) -> Samples:
    X, where = file[features], f"{quote(features)} in {file.path.name}"
    is_array = isinstance(X, np.ndarray) or sparse.issparse(X)
    if not is_array or X.ndim != 2 or X.dtype.kind not in "biuf" or 0 in X.shape:
        raise ValueError(
            f"{where} is not a matrix of real numbers with a row for each sample. It must not be "
            "complex, a table or a cell array."
        )
    variable = file[label_name] if label_name in file.shapes else []
    labels = _labels(variable, f"{quote(label_name)} in {file.path.name}")
    transposed, notes = _in_columns(X, where, labels, options, source), []
    if transposed:
        X = X.T
        notes.append(f"Took the columns of {where} as its samples.")
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.array(X, float, order="C")
    labels = labels or [""] * X.shape[0]

    names = [name for name, shape in file.shapes.items() if np.prod(shape) == len(labels)]
    earlier = find_added(
        label_name, labels, names, lambda j: dense(file[names[j]]).ravel().tolist()
    )
    predicted, ours = np.zeros(len(labels), dtype=bool), [names[j] for j in earlier.values()]
    if earlier:
        predicted = is_marked(dense(file[names[earlier["predicted"]]]).ravel().tolist())
    added = added_names(label_name, [name for name in file.shapes if name not in ours])
    layout = Variables(file, label_name, added, transposed)
    declared = isinstance(variable, pd.Categorical)
    return Samples(file.path, X, labels, predicted, layout, declared, notes)


def _labels(variable: Any, where: str) -> list[Cell] | None:
    values = np.atleast_1d(np.squeeze(np.asarray(dense(variable))))
    if values.ndim > 1 or values.dtype.kind not in "biufUSTO":
        raise ValueError(
            f"{where} is not a vector of labels, one for each sample. "
            "Turn a column for each class into class numbers."
        )
    if values.dtype.kind == "O":  # a MATLAB cell array or categorical
        if any(np.size(cell) > 1 for cell in values):
            raise ValueError(f"A cell of {where} holds more than one label.")
        labels = [np.asarray(cell).item() if np.size(cell) else "" for cell in values]
    else:
        labels = (np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values).tolist()
    return ["" if pd.isna(label) else label for label in labels] or None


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
    file, name, n = samples.layout.file, samples.layout.label_name, len(samples.labels)
    old = np.asarray(dense(file[name])) if np.prod(file.shapes.get(name, 0)) else None
    labels, confidence = list(samples.labels), np.full(n, np.nan)
    confidence[answers.samples] = answers.confidence
    for sample, label in zip(answers.samples, answers.labels, strict=True):
        labels[sample] = label
    columns = (_label_array(labels, old, file.matlab), confidence, ~np.isnan(confidence))
    shape = (n, 1) if file.matlab else (n,)
    if old is not None and (old.ndim == 2 or not file.matlab):
        shape = old.shape
    names = [name, *samples.layout.added_names]
    changed: dict[str, Any] = {
        key: column.reshape(shape) for key, column in zip(names, columns, strict=True)
    }
    table, classes = (
        names[1].replace("_confidence", end) for end in ("_probabilities", "_classes")
    )
    if answers.probabilities or (table in file.shapes and names[2] in file.shapes):
        changed[table] = np.full((n, len(answers.probabilities)), np.nan)
        for k, values in enumerate(answers.probabilities.values()):
            changed[table][answers.samples, k] = values
        changed[classes] = np.array(list(answers.probabilities), object if file.matlab else str)
    if file.matlab:
        matfiles.copy_with(file.path, changed, out)
        return []
    with out.open("wb") as written:
        np.savez(written, **changed)
    with zipfile.ZipFile(file.path) as original, zipfile.ZipFile(out, "a") as copy:
        for member in original.infolist():
            if member.filename.removesuffix(".npy") not in changed:
                copy.writestr(member, original.read(member))
    return []


def _label_array(labels: list[Cell], old: Array | None, matlab: bool) -> Array:
    """Return the labels in the type that the file had, if that type can hold them."""
    if any(isinstance(label, str) for label in labels):
        return np.array(list(map(text, labels)), dtype=object if matlab else str)
    values = np.array(labels)
    if old is not None and old.dtype.kind in "biuf" and (values.astype(old.dtype) == values).all():
        return values.astype(old.dtype)
    return values
