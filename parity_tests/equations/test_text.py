"""The weights of words and of runs of characters are those of scikit-learn's vectoriser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from transduct.text import TermWeights, count_runs, count_words

LIBRARY = {
    count_words: {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2)},
    count_runs: {"analyzer": "char_wb", "ngram_range": (1, 4)},
}
texts = st.lists(st.text("abAé語1!' \t\n", max_size=20), min_size=1, max_size=8)


@pytest.mark.parametrize("count", LIBRARY)
@given(known=texts, unseen=texts)
def test_it_agrees_with_the_library(count, known, unseen):
    known = [*known, "A word."]
    ours, theirs = TermWeights(count, 10**6), TfidfVectorizer(sublinear_tf=True, **LIBRARY[count])
    np.testing.assert_allclose(
        ours.fit_transform(known).toarray(), theirs.fit_transform(known).toarray()
    )
    assert ours.terms_.tolist() == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(ours.transform(unseen).toarray(), theirs.transform(unseen).toarray())


def test_the_commonest_terms_are_kept_and_the_alphabet_settles_a_tie():
    known = ["z", "z", "z", "c", "c", "b", "b", "a"]
    for order in (known, known[::-1]):
        assert TermWeights(count_words, 2).fit(order).terms_.tolist() == ["b", "z"]


def test_blank_text_is_refused():
    with pytest.raises(ValueError, match="blank in every row"):
        TermWeights(count_runs, 10).fit(["", " "])
