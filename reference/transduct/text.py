"""The TF-IDF weights of a text's words and of its runs of characters."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer

from transduct._types import Array, Matrix

_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")
_LONGEST_RUN = 4

#: How often each text (a row) has each term (a column), and those terms.
Counts = tuple[Matrix, Array]


def _count_sequences(lists: Iterable[Sequence[str]], longest: int, glue: str = "") -> Counts:
    """Count in each list every sequence of 1 to ``longest`` pieces, which ``glue`` joins.

    Pieces are numbered, and a sequence's number follows from those of its start and its last piece.
    So a string is made only for each distinct sequence.
    """
    lists = list(lists)
    numbers = {piece: i for i, piece in enumerate(dict.fromkeys(chain.from_iterable(lists)))}
    piece_at = np.fromiter(map(numbers.__getitem__, chain.from_iterable(lists)), int)
    pieces, lengths = np.array([*numbers], object), np.fromiter(map(len, lists), int)
    list_at, ends = np.repeat(np.arange(len(lists)), lengths), np.cumsum(lengths)

    counts, terms, last, sequence = [], [pieces], np.arange(len(piece_at)), piece_at
    for size in range(1, longest + 1):
        if size > 1:
            has_room = last + 1 < ends[list_at[last]]
            last = last[has_room] + 1
            sequence, keys = pd.factorize(sequence[has_room] * len(pieces) + piece_at[last])
            terms.append(terms[-1][keys // len(pieces)] + glue + pieces[keys % len(pieces)])
        entries = np.ones(len(last)), (list_at[last], sequence)
        counts.append(sparse.csr_array(entries, shape=(len(lists), len(terms[-1]))))
    return sparse.hstack(counts, "csr"), np.concatenate(terms)


def count_words(texts: Array) -> Counts:
    """Count the words and signs, and each pair of them that stands side by side."""
    return _count_sequences((_WORD_OR_SIGN.findall(text.lower()) for text in texts), 2, " ")


def count_runs(texts: Array) -> Counts:
    """Count the runs of characters within words. Each distinct word is cut up only once."""
    of_words, words = _count_sequences((text.lower().split() for text in texts), 1)
    in_words, runs = _count_sequences((f" {word} " for word in words), _LONGEST_RUN)
    return of_words @ in_words, runs


class TermWeights(TransformerMixin, BaseEstimator):
    """The sublinear TF-IDF weights of the ``most`` commonest terms that ``count`` finds.

    The result is that of scikit-learn's ``TfidfVectorizer``, in a fraction of the time. The terms
    are in alphabetical order, which also settles a tie for the last place.
    """

    def __init__(self, count: Callable[[Array], Counts], most: int) -> None:
        self.count = count
        self.most = most

    def fit(self, X: Array, y: Any = None) -> Self:
        """Learn the terms and their weights from an array of texts."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Array, y: Any = None) -> Matrix:
        """Learn from the texts, and return their weights."""
        counts, terms = self.count(X)
        if not len(terms):
            raise ValueError("A column of text is blank in every row. Leave it out.")
        totals = counts.sum(axis=0)
        kept = np.flatnonzero(totals >= np.sort(totals)[-self.most :][0])
        kept = np.array(sorted(kept, key=terms.__getitem__))
        kept = kept[np.sort(np.argsort(-totals[kept], kind="stable")[: self.most])]
        self.terms_ = pd.Index(terms[kept], dtype=object)
        self._weigh = TfidfTransformer(sublinear_tf=True)
        return self._weigh.fit_transform(counts[:, kept])

    def transform(self, X: Array) -> Matrix:
        """Return a row of length 1 for each text, or of zeros if it has no known term."""
        counts, terms = self.count(X)
        places = self.terms_.get_indexer(pd.Index(terms, dtype=object))
        known = counts[:, places >= 0]
        columns = places[places >= 0][known.indices]
        shape = len(X), len(self.terms_)
        return self._weigh.transform(sparse.csr_array((known.data, columns, known.indptr), shape))
