import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from lmtl.arrays import as_matrix
from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor, terms
from lmtl.scaling import Scaling


def split(user, n_train):
    parts = user.data.split(np.arange(n_train), np.arange(n_train, user.data.n_rows))
    assert all(as_matrix(part.X) is part.X for part in parts)
    return [part.X for part in parts]


def test_everything_is_learned_from_the_training_rows(read_columns):
    columns = {
        "z": [1, 2, "", 7, 9, ""],
        "flag": [0, 1, 1, 1, 0, ""],
        "constant": [0.1] * 4 + [0.2, 0.1],
        "unseen": [""] * 4 + [1e9, 5],
        "colour": ["red", "blue", "red", "", "green", "Red"],
    }
    train, test = split(read_columns(columns), 4)
    z = Scaling.learn(np.array([[1.0], [2], [7]]), "auto", centre=True)
    scaled = z.apply(np.array([[1.0], [2], [2], [7], [9], [2]]))
    # flag, constant, unseen, z's gaps, and the colours "", blue and red
    rest = [[0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1, 0], [1, 0, 0, 1, 0, 0, 1]]
    rest += [[1, 0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0], [1, 0, 0, 1, 0, 0, 1]]
    np.testing.assert_allclose(np.vstack([train, test]), np.hstack([scaled, rest]), atol=1e-12)


def test_a_wild_cell_is_a_gap_and_leaves_its_column_whole():
    X = np.random.default_rng(0).normal(50, 10, (200, 1))
    wild = np.vstack([X, [[-999]] * 3])
    features = TablePreprocessor().fit(RawInputs(wild)).transform(RawInputs(wild))
    np.testing.assert_allclose(features[:200, :1], (X - X.mean()) / X.std(), atol=0.01)
    assert features[200:].tolist() == [[0, 1]] * 3 and not features[:200, 1].any()


def test_growing_leaves_the_earlier_features_where_they_were():
    def rows(numbers, *categories):
        return RawInputs(np.array(numbers), tuple(np.array([*c], object) for c in categories))

    first = TablePreprocessor().fit(rows([[0.0], [1]], "bd"))
    second = first.grown(rows([[np.nan, 0], [1, 1]], "ad"))
    third = second.grown(rows([[0.0, 0], [1, 1]], "cd", "xx"))
    # The first number, b, d; the second number, the first's gaps, a; c, x.
    assert third.transform(rows([[1, 0], [np.nan, 1], [0, 0]], "bac", "xyy")).tolist() == [
        [1, 1, 0, 0, 0, 0, 0, 1],
        [0, 0, 0, 1, 1, 1, 0, 0],
        [0, 0, 0, 0, 0, 0, 1, 0],
    ]
    assert (first.n_features, second.n_features) == (3, 6)


def test_text_equals_scikit_learns_tf_idf_of_the_training_rows(read_columns):
    texts = [
        "Good good film, " * 9,
        "a bad film",
        "",
        "not good, 1 star",
        "good new film",
        "unheard of",
    ]
    parts = split(read_columns({"s": texts}, text=["s"], drop=["z"]), 4)
    peer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True, norm=None)
    weighted = peer.fit(texts[:4]).transform(texts).toarray()
    lengths = np.linalg.norm(weighted[:, (weighted[:4] > 0).sum(axis=0) > 1], axis=1)
    assert lengths[0] > 3 > lengths[1]
    expected = sparse.csr_array(weighted / np.maximum(lengths, 3)[:, None])
    X = sparse.vstack(parts)
    assert X.shape == expected.shape
    # The columns come in another order, which leaves the rows' products as they are.
    np.testing.assert_allclose((X @ X.T).toarray(), (expected @ expected.T).toarray())


def test_text_without_spaces_shares_words(read_columns):
    train, test = split(read_columns({"s": ["很好看", "好看极了"]}, text=["s"], drop=["z"]), 1)
    assert (train.nnz, test.nnz) == (5, 3)


def test_only_the_commonest_terms_are_kept(read_columns, monkeypatch):
    monkeypatch.setattr(terms, "MOST_TERMS", 1)
    user = read_columns({"s": ["one film", "two", "film three"]}, text=["s"], drop=["z"])
    assert np.sign(user.data.X.toarray()).tolist() == [[1], [0], [1]]


@pytest.mark.parametrize(("n_categories", "is_sparse"), [(200, False), (201, True)])
def test_many_categories_are_sparse(read_columns, n_categories, is_sparse):
    train, _ = split(read_columns({"x": [f"c{n}" for n in range(n_categories)] * 3}), 500)
    assert (train.shape[1], sparse.issparse(train)) == (1 + n_categories, is_sparse)


def test_sparse_numbers_are_coded_as_dense_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(5, 2, (80, 4)) * (rng.random((80, 4)) < [1, 0.7, 0.2, 0])
    X[3, 1], X[5, 0], X[70, 3] = np.nan, -999, 1
    dense, thin = (
        TablePreprocessor().fit(each[:60]).grown(each[60:]).transform(each)
        for each in (RawInputs(X), RawInputs(sparse.csr_array(X)))
    )
    assert dense.shape == (80, 6) and dense[70, 3] == 1
    np.testing.assert_allclose(thin.toarray(), dense, atol=1e-12)
