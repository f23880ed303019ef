"""From a user's file, and perhaps a target, to the arguments of ``fit``."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer

from transduct._types import Array, Matrix
from transduct.encoding import TableEncoder
from transduct.files.cells import Cell, Column, listing, quote
from transduct.files.columns import read_columns
from transduct.files.contents import Answers, Samples, Table
from transduct.files.formats import check_output, read_file, write_file
from transduct.files.labels import check_classes, hide, read_labels
from transduct.files.options import Options
from transduct.files.scaling import rescale


@dataclass(frozen=True)
class Problem:
    """A user's rows, followed by their target's, ready for ``fit(X, y, sample_domain)``.

    Attributes
    ----------
    features : DataFrame, array or sparse matrix
        A table's useful columns, as floats, dates, categories or text, or a file's matrix.
    encoder : TableEncoder or None
        Knows the kind of each of a table's ``features``. Give both to ``AutoClassifier``.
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
    contents : list
        What was read from the file, and from its target.
    """

    features: pd.DataFrame | Matrix
    encoder: TableEncoder | None
    y: Array
    sample_domain: Array | None
    written: Array
    wanted: Array
    notes: list[str]
    options: Options
    contents: list[Any]
    _cells: dict[str, Cell]

    @cached_property
    def _encoded(self) -> tuple[Matrix, int]:
        """The features as a matrix, and how many of its first columns are still to be scaled."""
        if self.encoder is None:
            return self.features, self.features.shape[1]
        encoder = clone(self.encoder).fit(self.features)
        return encoder.transform(self.features), encoder.n_unscaled_features_

    @cached_property
    def _scaled(self) -> tuple[Matrix, str]:
        X, n_numbers = self._encoded
        return rescale(X, n_numbers or X.shape[1], self.options.scale if n_numbers else "none")

    @property
    def X(self) -> Matrix:
        """The encoded features, with numbers in their own units unless ``scale="standard"``."""
        return self._encoded[0] if self.options.scale == "auto" else self.X_scaled

    @property
    def X_scaled(self) -> Matrix:
        """The same with the numbers on one scale, for every estimator but ``AutoClassifier``."""
        return self._scaled[0]

    @property
    def scaling(self) -> str:
        """What was done to ``X_scaled``, if anything."""
        return self._scaled[1]

    @property
    def last(self) -> Table | Samples:
        """What was read from the file that gets the labels."""
        return self.contents[-1]

    @property
    def paths(self) -> list[Path]:
        """The file, and its target if that is another file."""
        return list(dict.fromkeys(content.path for content in self.contents))

    def write(
        self,
        out: str | Path,
        labels: Array,
        confidence: Array,
        probabilities: Mapping[str, Array] | None = None,
    ) -> list[str]:
        """Write the user's file with a label and a confidence for each of the ``wanted`` rows.

        ``probabilities`` may give, under the name of each class, its probability for those rows.
        """
        check_output(Path(out), self.paths)
        answers = Answers(
            self.wanted - (len(self.y) - len(self.last.labels)),
            Column.of(labels).map(self._cells.__getitem__),
            np.asarray(confidence, float).round(3),
            self.options.label_column or "label",
            {name: np.asarray(p, float).round(3) for name, p in (probabilities or {}).items()},
        )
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
    return make_problem(contents, options)


def make_problem(
    contents: list[Any], options: Options, measure: Callable[[], Matrix] | None = None
) -> Problem:
    """Join a source and any target. ``measure`` gives the features of rows that hold none."""
    first, sizes = contents[0], [len(content.labels) for content in contents]
    in_target = np.arange(sum(sizes)) >= sizes[0]
    if options.hide_target_labels and len(contents) == 1:
        raise ValueError("--hide-target-labels needs a target. Name one with --target.")

    labels = read_labels(contents, options)
    y = hide(labels.names, in_target & options.hide_target_labels)
    check_classes(y[~in_target], first.path.name, labels.exact)
    encoder = None
    if isinstance(first, Table) and measure is None:
        features, kinds, feature_notes = read_columns(contents, options)
        encoder, gaps = TableEncoder(options.embed, kinds), features.isna()
        empty = gaps.to_numpy().all(axis=1)
        counts = {quote(k): n for k, n in gaps.sum().items() if kinds[k] in ("number", "date")}
    else:
        for name in ("drop", "keep", "categorical", "text", "missing"):
            if getattr(options, name):
                raise ValueError(f"--{name} is for tables, and {first.path.name} is not one.")
        features, empty, counts = _without_gaps(measure() if measure else _stack(contents))
        kinds, feature_notes = {}, []
    if options.embed and measure is None and "text" not in kinds.values():
        raise ValueError(f"--embed needs free text, and {first.path.name} has none. See --text.")
    if where := listing(f"{name} ({n:,})" for name, n in counts.items() if n):
        feature_notes.append(f"Filled missing values with the column's median: {where}.")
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
        encoder,
        y,
        np.where(in_target, -1, 1) if len(contents) == 2 else None,
        labels.names,
        np.flatnonzero(unlabeled & ~empty),
        notes + labels.notes + feature_notes,
        options,
        contents,
        labels.cells,
    )


def _without_gaps(X: Matrix) -> tuple[Matrix, Array, dict[str, int]]:
    """Return ``X`` with medians in its gaps, which rows were empty, and the gaps of each column."""
    values = X.data if sparse.issparse(X) else X
    if np.isinf(values).any():
        raise ValueError("The features hold infinity. Write NaN for a missing value.")
    gaps = np.isnan(values)
    if not gaps.any():
        return X, np.zeros(X.shape[0], bool), {}
    counts = np.bincount(X.indices[gaps]) if sparse.issparse(X) else gaps.sum(axis=0)
    empty = np.zeros(X.shape[0], bool) if sparse.issparse(X) else gaps.all(axis=1)
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    X = imputer.set_output(transform="default").fit_transform(X)
    return X, empty, {f"feature {j + 1}": counts[j] for j in np.flatnonzero(counts)}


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
