"""From a user's file, and perhaps a target, to the arguments of ``fit``."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from transduct._types import Array, Matrix
from transduct.files.cells import Cell, listing, quote
from transduct.files.columns import read_columns
from transduct.files.contents import Answers, Samples, Table
from transduct.files.encoding import encode
from transduct.files.formats import check_output, read_file, write_file
from transduct.files.labels import check_classes, hide, read_labels
from transduct.files.options import Options


@dataclass(frozen=True)
class Problem:
    """A user's rows, followed by their target's, ready for ``fit(X, y, sample_domain)``.

    Attributes
    ----------
    features : DataFrame, array or sparse matrix
        A table's useful columns, as floats or categories with NaN for gaps, or a file's matrix.
    X : array or sparse matrix of shape (n, d)
        The numbers in the file's own units, unless ``scale="standard"``, and then the categories.
        This is for ``AutoClassifier``, which tries several scales itself.
    X_scaled : array or sparse matrix of shape (n, d)
        The same with the numbers on one scale, for every other estimator.
    scaling : str
        What was done to ``X_scaled``, if anything.
    y : ndarray of shape (n,)
        The classes as text, with None for an unlabelled row.
    sample_domain : ndarray of shape (n,) or None
        1 for the first file's rows and -1 for the target's, if there is a target.
    written : ndarray of shape (n,)
        As ``y``, but with any target labels that ``hide_target_labels`` hid.
    wanted : ndarray of int
        The rows to label: the unlabelled ones, and only the target's if there is a target.
    notes : list of str
        What was read, and everything that was left out, filled in or joined.
    options : Options
        How the files were read.
    """

    features: pd.DataFrame | Matrix
    X: Matrix
    X_scaled: Matrix
    scaling: str
    y: Array
    sample_domain: Array | None
    written: Array
    wanted: Array
    notes: list[str]
    options: Options
    _contents: list[Any]
    _cells: dict[str, Cell]

    @property
    def last(self) -> Table | Samples:
        """What was read from the file that gets the labels."""
        return self._contents[-1]

    @property
    def paths(self) -> list[Path]:
        """The file, and its target if that is another file."""
        return list(dict.fromkeys(content.path for content in self._contents))

    def write(self, out: str | Path, labels: Array, confidence: Array) -> list[str]:
        """Write the user's file with a label and a confidence for each of the ``wanted`` rows."""
        check_output(Path(out), self.paths)
        samples = self.wanted - (len(self.y) - len(self.last.labels))
        cells = [self._cells[name] for name in labels]
        label_name = self.options.label_column or "label"
        answers = Answers(samples, cells, np.asarray(confidence, float), label_name)
        return write_file(self.last, answers, Path(out))


def read_problem(
    path: str | Path, target: str | Path | None = None, options: Options | None = None
) -> Problem:
    """Read a file, and perhaps its target, as ``transduct label`` and ``compare`` do.

    Parameters
    ----------
    path : str or Path
        CSV, TSV, Excel, ARFF, LIBSVM text, ``.mat`` or ``.npz``.
    target : str or Path, optional
        Rows from another domain, with the same features.
    options : Options, optional
        A table needs at least ``Options(label_column=...)``.
    """
    options = options or Options()
    contents = read_file(Path(path), options)[: 2 if target is None else 1]
    if target is not None:
        contents += read_file(Path(target), options, contents[0])
    first, sizes = contents[0], [len(content.labels) for content in contents]
    in_target = np.arange(sum(sizes)) >= sizes[0]
    if options.hide_target_labels and len(contents) == 1:
        raise ValueError("--hide-target-labels needs a target. Name one with --target.")

    labels = read_labels(contents, options)
    y = hide(labels.names, in_target & options.hide_target_labels)
    check_classes(y[~in_target], first.path.name, labels.exact)
    features, empty, feature_notes = _features(contents, options)
    X, X_scaled, scaling, encoding_notes = encode(features, options.scale)
    feature_notes += encoding_notes
    unlabeled = ~y.astype(bool) & (in_target | (len(contents) == 1))
    if blank := np.count_nonzero(unlabeled & empty):
        feature_notes.append(f"Gave no label to {blank:,} row(s) that have no feature values.")

    parts = np.split(y, sizes[:-1])
    roles = ["Read"] if len(contents) == 1 else ["Source", "Target"]
    notes = [_census(*each) for each in zip(roles, contents, parts, strict=True)]
    notes += [note for content in contents for note in content.notes]
    if foreign := sorted(set(parts[-1]) - set(parts[0]) - {None}):
        notes.append(f"Only the target has the class(es) {listing(map(quote, foreign))}.")
    return Problem(
        features,
        X,
        X_scaled,
        scaling,
        y,
        np.where(in_target, -1, 1) if len(contents) == 2 else None,
        labels.names,
        np.flatnonzero(unlabeled & ~empty),
        notes + labels.notes + feature_notes,
        options,
        contents,
        labels.cells,
    )


def _features(
    contents: list[Any], options: Options
) -> tuple[pd.DataFrame | Matrix, Array, list[str]]:
    """Return the features, which rows have none, and notes."""
    if isinstance(contents[0], Table):
        frame, notes = read_columns(contents, options)
        return frame, frame.isna().to_numpy().all(axis=1), notes
    for name in ("drop", "keep", "categorical", "missing"):
        if getattr(options, name):
            raise ValueError(f"--{name} is for tables, and {contents[0].path.name} is a matrix.")
    X = _stack(contents)
    return X, np.zeros(X.shape[0], bool) if sparse.issparse(X) else np.isnan(X).all(axis=1), []


def _stack(contents: list[Samples]) -> Matrix:
    """Put the matrices one above the other. Sparse ones lose the columns that no row uses."""
    if not any(sparse.issparse(content.X) for content in contents):
        return np.vstack([content.X for content in contents])
    parts = [sparse.csr_array(content.X) for content in contents]
    used = np.unique(np.concatenate([part.indices for part in parts]))
    if not len(used):
        raise ValueError(f"Every feature of {contents[0].path.name} is zero.")
    narrow = [
        sparse.csr_array((p.data, used.searchsorted(p.indices), p.indptr), (p.shape[0], len(used)))
        for p in parts
    ]
    return sparse.vstack(narrow, format="csr")


def count_classes(labels: Array) -> str:
    """Say how many rows each class has."""
    counts = Counter(filter(None, labels)).most_common()
    return listing((f"{quote(name)} {count:,}" for name, count in counts), 12)


def _census(role: str, content: Table | Samples, y: Array) -> str:
    census = f"{role} {content.path.name}: {len(y):,} rows, {np.count_nonzero(y):,} labelled"
    return f"{census} ({count_classes(y)})." if np.count_nonzero(y) else f"{census}."
