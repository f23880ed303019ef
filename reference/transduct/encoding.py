"""Turn a table of numbers, words, dates and free text, with gaps, into a matrix."""

import re
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from transduct._types import Array, Matrix
from transduct.text import TermWeights, count_runs, count_words

#: A column of words gives at most this many features. Its rarest values share the last.
MOST_CATEGORIES = 100
#: A column of text gives at most this many words, and as many runs of characters.
_MOST_TERMS = 20_000
#: Medians, categories and vocabularies are learnt from at most this many rows, evenly spaced.
_MOST_ROWS = 20_000
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|index|rownames)$|^unnamed: \d+$)|[a-z]I[Dd]$")


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a DataFrame as numbers. It uses no labels.

    * **Numbers** keep their units. A gap gets the median, and is marked in a column of its own.
      An ordered categorical counts as its rank.
    * **Dates** give the time in days, the month, the day of the week and the hour.
    * **Categories** give a column of 0 and 1 each. A gap is one more, and an unseen value is
      0 in all.
    * **Text** gives the TF-IDF weights of its words and of its runs of 1 to 4 characters.
    * **Identifiers**, and columns with no values, are left out.

    Beside text, the other columns are scaled so that together they weigh as much as one text.

    Parameters
    ----------
    embed : str, optional
        The name or folder of a sentence-transformers model, to encode text in place of TF-IDF.
        It needs ``pip install ".[text]"``.
    kinds : dict, optional
        For some columns, one of ``"number"``, ``"date"``, ``"category"``, ``"text"`` and
        ``"identifier"``. The other columns' kinds follow from their types and values.

    Attributes
    ----------
    kinds_ : dict
        The kind of each column. ``"empty"`` is a column with no values.
    n_text_features_ : int
        How many of the last columns of the output come from text.
    n_unscaled_features_ : int
        How many of the first columns are numbers or parts of dates in their own units.
    """

    def __init__(self, embed: str | None = None, kinds: dict[Any, str] | None = None) -> None:
        self.embed = embed
        self.kinds = kinds

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Find each column's kind, and learn the medians, categories and vocabularies."""
        if X.columns.has_duplicates:
            raise ValueError(f"Two columns are called {X.columns[X.columns.duplicated()][0]!r}.")
        sample = evenly_spaced(X)
        given = self.kinds or {}
        self.kinds_ = {name: given.get(name) or column_kind(sample[name]) for name in X.columns}
        if not {*self.kinds_.values()} - {"identifier", "empty"}:  # such as a column of surnames
            self.kinds_ |= dict.fromkeys(self.columns("identifier"), "text")
        if not {*self.kinds_.values()} - {"empty"}:
            raise ValueError("The table has no column with values to learn from.")
        self._ranks = {name: _ranks(X[name]) for name in self.columns("number")}
        self._formats = {name: date_format(sample[name]) for name in self.columns("date")}

        numbers, words = self._numbers(sample), self._words(sample, "category")
        self._imputer = SimpleImputer(
            strategy="median", add_indicator=True, keep_empty_features=True
        )
        self._one_hot = OneHotEncoder(
            handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False
        )
        if numbers.size:
            self._imputer.set_output(transform="default").fit(numbers)
        if words.size:
            self._one_hot.set_output(transform="default").fit(words)

        self.n_text_features_, self.n_unscaled_features_ = 0, numbers.shape[1]
        if texts := self.columns("text"):
            encoders = [(str(j), self._text_encoder(), j) for j in range(len(texts))]
            self._text = ColumnTransformer(encoders, sparse_threshold=1.0)
            self._text.fit(self._words(sample, "text"))
            self.n_text_features_ = self._text.transform(self._words(sample[:1], "text")).shape[1]
            table, self.n_unscaled_features_ = self._table(sample), 0
            spread = StandardScaler().fit(table).scale_ if table.size else np.ones(0)
            self._floor, self._unit = table.min(axis=0), spread * np.sqrt(len(spread))
        return self

    def transform(self, X: pd.DataFrame) -> Matrix:
        """Return the numbers, dates, categories and text in that order; with TF-IDF, as sparse."""
        table = self._table(X)
        if not self.n_text_features_:
            return table
        parts = (table - self._floor) / self._unit, self._text.transform(self._words(X, "text"))
        if not sparse.issparse(parts[1]):
            return np.hstack(parts)
        return sparse.csr_array(sparse.hstack([sparse.csr_array(part) for part in parts]))

    def columns(self, kind: str) -> list[Any]:
        """Return the names of the columns of one kind."""
        return [name for name, own in self.kinds_.items() if own == kind]

    def _table(self, X: pd.DataFrame) -> Array:
        numbers, words = self._numbers(X), self._words(X, "category")
        if numbers.size:
            numbers = self._imputer.transform(numbers)
        return np.hstack([numbers, self._one_hot.transform(words)]) if words.size else numbers

    def _numbers(self, X: pd.DataFrame) -> Array:
        columns = [_as_numbers(X[name], ranks) for name, ranks in self._ranks.items()]
        for name, form in self._formats.items():
            columns += _date_parts(X[name], form)
        return np.column_stack(columns) if columns else np.empty((len(X), 0))

    def _words(self, X: pd.DataFrame, kind: str) -> Array:
        columns = [_as_words(X[name]) for name in self.columns(kind)]
        return np.column_stack(columns) if columns else np.empty((len(X), 0))

    def _text_encoder(self) -> Any:
        if self.embed:
            return FunctionTransformer(_embed, kw_args={"model": self.embed})
        words, characters = (TermWeights(count, _MOST_TERMS) for count in (count_words, count_runs))
        return make_pipeline(make_union(words, characters), FunctionTransformer(_unit_length))


def evenly_spaced(rows: Any) -> Any:
    """Return the rows that an encoder learns from."""
    return rows[:: len(rows) // _MOST_ROWS + 1]


def column_kind(column: pd.Series) -> str:
    """Say what a column holds, from its type or, if that is text, from its values."""
    given = column.dropna().infer_objects()
    if not types.is_numeric_dtype(given):
        given = given[_as_words(given) != ""]
    if given.empty:
        return "empty"
    if isinstance(given.dtype, pd.CategoricalDtype):
        return "number" if given.cat.ordered else "category"
    if types.infer_dtype(given) in ("datetime64", "datetime", "date", "period"):
        return "date"
    if types.is_numeric_dtype(given) or types.is_timedelta64_dtype(given):
        serial = types.is_integer_dtype(given) and given.is_unique
        return "identifier" if serial and _IDENTIFIER.search(str(column.name)) else "number"

    words = pd.Series(_as_words(given))
    distinct = words.drop_duplicates()
    if len(distinct) > 10 and pd.to_numeric(distinct, errors="coerce").notna().mean() > 0.9:
        return "identifier" if _IDENTIFIER.search(str(column.name)) else "number"
    if date_format(words):
        return "date"
    mostly_distinct = len(distinct) > max(len(words) / 2, 10)
    # Some scripts put no spaces between words, so length in bytes is a sign of text too.
    wordy = (
        distinct.str.count(r"\s+").mean() >= 1 or distinct.str.encode("utf-8").str.len().mean() > 40
    )
    if wordy and (mostly_distinct or len(distinct) > MOST_CATEGORIES):
        return "text"
    return "identifier" if mostly_distinct else "category"


def _ranks(column: pd.Series) -> dict[Any, int] | None:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return {value: rank for rank, value in enumerate(column.cat.categories)}
    return None


def _as_numbers(column: pd.Series, ranks: dict[Any, int] | None) -> Array:
    """Return a column as floats. A stray word, such as "?", is a gap."""
    column = column.infer_objects() if ranks is None else column.astype(object).map(ranks)
    if types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if types.is_complex_dtype(column):
        raise ValueError(f"Column {column.name!r} is complex. Pass its real and imaginary parts.")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isinf(numbers).any():
        raise ValueError(
            f"Column {column.name!r} contains infinity. Write NaN for a missing value."
        )
    return numbers


def _as_words(column: pd.Series) -> Array:
    """Return a column as strings, with "" for a gap. The numbers 3 and 3.0 are one word."""
    codes, values = pd.factorize(column)
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist())
    return np.array([*(str(value).strip() for value in whole), ""], dtype=object)[codes]


def date_format(column: pd.Series) -> str | None:
    """Return a format that reads every value as a date. If both do, the month comes first."""
    values = [value for value in pd.unique(column) if isinstance(value, str) and value.strip()]
    for form in _possible_formats(values[0].strip()) if values else ():
        if as_dates(pd.Series(values), form).notna().all():
            return form
    return None


def _possible_formats(example: str) -> Iterator[str]:
    if re.match(r"\d{4}-\d\d", example):
        yield "ISO8601"
    for dayfirst in (False, True):
        with warnings.catch_warnings(action="ignore"):  # pandas warns if it overrules dayfirst
            form = guess_datetime_format(example, dayfirst=dayfirst)
        if form and "%d" in form:  # a year alone is a number, and a month's name a category
            yield form


def as_dates(column: pd.Series, form: str | None) -> pd.Series:
    """Read a column by a :func:`date_format`. What does not fit it is a gap."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    return pd.to_datetime(column, format=form, errors="coerce", utc=True)


def _date_parts(column: pd.Series, form: str | None) -> list[Array]:
    dates = as_dates(column, form)
    days = (dates - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
    parts = days, dates.dt.month, dates.dt.day_of_week, dates.dt.hour
    return [part.to_numpy(float, na_value=np.nan) for part in parts]


def _unit_length(words_and_characters: Matrix) -> Matrix:
    return words_and_characters / np.sqrt(2)


def _embed(texts: Array, model: str) -> Array:
    return _embeddings(tuple(texts), model).copy()


@lru_cache(maxsize=4)  # fit, transform and each fold of a comparison ask for the same texts
def _embeddings(texts: tuple[str, ...], model: str) -> Array:
    return _sentence_model(model).encode(list(texts), normalize_embeddings=True).astype(float)


@cache
def _sentence_model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ImportError('A pretrained text encoder needs `pip install ".[text]"`.') from None
    return SentenceTransformer(name)
