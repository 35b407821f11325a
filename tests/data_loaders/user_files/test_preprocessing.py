import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from lmtl.arrays import as_matrix
from lmtl.data_loaders.user_files import preprocessing


def split(user, n_train):
    parts = user.data.split(np.arange(n_train), np.arange(n_train, user.data.n_rows))
    assert all(as_matrix(part.X) is part.X for part in parts)
    return [part.X for part in parts]


def test_everything_is_learned_from_the_training_rows(read_columns):
    columns = {
        "z": [1, 2, "", 7, 1000, ""],
        "flag": [0, 1, 1, 1, 0, ""],
        "constant": [0.1] * 4 + [0.2, 0.1],
        "unseen": [""] * 4 + [1e9, 5],
        "colour": ["red", "blue", "red", "", "green", "Red"],
    }
    train, test = split(read_columns(columns), 4)
    std = np.std([1, 2, 2, 7])
    np.testing.assert_allclose(train[:, 0], np.array([-2, -1, -1, 4]) / std)
    assert train[:, 4:].tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 1], [1, 0, 0]]
    expected = [[997 / std, 0, 1, 0, 0, 0, 0], [-1 / std, 1, 0, 0, 0, 0, 1]]
    np.testing.assert_allclose(test, expected, atol=1e-12)


def test_text_equals_scikit_learns_tf_idf_of_the_training_rows(read_columns):
    texts = ["Good good film", "a bad film", "", "not good, 1 star", "good new film", "unheard of"]
    parts = split(read_columns({"s": texts}, text=["s"], drop=["z"]), 4)
    peer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True)
    expected = peer.fit(texts[:4]).transform(texts)
    X = sparse.vstack(parts)
    assert X.shape == expected.shape
    # The columns come in another order, which leaves the rows' products as they are.
    np.testing.assert_allclose((X @ X.T).toarray(), (expected @ expected.T).toarray())


def test_text_without_spaces_shares_words(read_columns):
    train, test = split(read_columns({"s": ["很好看", "好看极了"]}, text=["s"], drop=["z"]), 1)
    assert (train.nnz, test.nnz) == (5, 3)


def test_only_the_commonest_terms_are_kept(read_columns, monkeypatch):
    monkeypatch.setattr(preprocessing, "MOST_TERMS", 1)
    user = read_columns({"s": ["one film", "two", "film three"]}, text=["s"], drop=["z"])
    assert user.data.X.toarray().tolist() == [[1], [0], [1]]


@pytest.mark.parametrize(("n_categories", "is_sparse"), [(200, False), (201, True)])
def test_many_categories_are_sparse(read_columns, n_categories, is_sparse):
    train, _ = split(read_columns({"x": [f"c{n}" for n in range(n_categories)] * 3}), 500)
    assert (train.shape[1], sparse.issparse(train)) == (1 + n_categories, is_sparse)


def test_sparse_numbers_are_scaled_by_the_training_rows(read):
    train, test = split(read("1 qid:1 1:-8 2:0.5\n0 qid:1 1:nan\n1 qid:1 1:16 3:5\n"), 2)
    assert train.toarray().tolist() == [[-1, 0.5, 0], [0, 0, 0]]
    assert test.toarray().tolist() == [[2, 0, 5]]
