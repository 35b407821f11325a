"""The loaders of text, on tiny files in the publishers' formats."""

import pickle
import shutil
import tarfile
from io import BytesIO
from itertools import product
from string import ascii_lowercase

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from lmtl import InputError
from lmtl.data_loaders import load, sentiment
from lmtl.data_loaders.catalog import DATASETS
from lmtl.data_loaders.fetching import DataUnavailable
from lmtl.data_loaders.tf_idf import LogTfIdf


def tar(members):
    with tarfile.open(fileobj=(buffer := BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, BytesIO(text.encode("latin-1")))
    return buffer.getvalue()


def test_log_tf_idf_equals_scikit_learns_on_the_training_vocabulary():
    counts = np.random.default_rng(0).poisson(0.4, (30, 12)).astype(float)
    counts[:20, 9:] = 0
    counts[-1] = [0] * 11 + [5]
    train, test = sparse.csr_array(counts[:20]), sparse.csr_array(counts[20:])
    X = LogTfIdf().fit(train).transform(test).toarray()
    expected = TfidfTransformer(sublinear_tf=True).fit(train[:, :9]).transform(test[:, :9])
    np.testing.assert_allclose(X[:, :9], expected.toarray())
    assert not X[:, 9:].any()
    assert np.array_equal(test.toarray(), counts[20:])


def test_log_tf_idf_adds_up_a_word_that_a_row_lists_twice():
    twice = sparse.csr_array(([1.0, 2.0, 2.0, 1.0], [0, 1, 0, 1], [0, 3, 4]), (2, 2))
    once = sparse.csr_array([[3.0, 2.0], [0.0, 1.0]])
    found, expected = (LogTfIdf().fit(X).transform(X).toarray() for X in (twice, once))
    np.testing.assert_allclose(found, expected)


def test_spam(publish):
    for inbox, file in enumerate(DATASETS["spam"].files):
        publish(file.name, f"1 1:2 {inbox + 2}:1\n-1 2:3\n".encode())
    for _ in ("parsed", "cached"):
        data = load("spam")
        assert data.X.shape == (30, 16)
        assert data.X[:3, :3].toarray().tolist() == [[2, 1, 0], [0, 3, 0], [2, 0, 1]]
        assert data.y.tolist() == [1, 0] * 15
        assert data.tasks[:3].tolist() == ["u00", "u00", "u01"]
    assert load("spam", features="log-tf-idf").X[[1]].data.tolist() == [1]


def test_sentiment_pools_files_and_drops_repeats_and_small_domains(publish, monkeypatch):
    contents = {
        "sentiment/baby.t4.dev": "very good\t1\nbad\u2028bad\t-1\n",
        "sentiment/baby.t4.train": "very good\t1\ngood\t1\n",
        "sentiment/dvd.t4.test": "dull\t-1\n" * 5,
    }
    for file in DATASETS["sentiment"].files:
        publish(file.name, contents.get(file.name, "").encode())
    monkeypatch.setattr(sentiment, "FEWEST_REVIEWS", 3)
    data = load("sentiment")
    assert (data.task_names, data.y.tolist()) == (("baby",), [1, 0, 1])
    # The columns are "bad", "bad bad", "good", "very" and "very good".
    assert data.X.toarray().tolist() == [[0, 0, 1, 1, 1], [2, 1, 0, 0, 0], [0, 0, 1, 0, 0]]


@pytest.fixture
def two_original_domains(publish):
    review = "<review>\n<title>\nskipped\n</title>\n<review_text>\n{}\n</review_text>\n</review>\n"
    members = {
        "sorted_data/toys_&_games/positive.review": review.format("fun &\nfun"),
        "sorted_data/toys_&_games/negative.review": review.format("cliché") * 2,
        "sorted_data/toys_&_games/unlabeled.review": review.format("skipped"),
        "sorted_data/baby/positive.review": review.format("fun"),
        "../../escaped.txt": "never written",
    }
    publish("sentiment-original/unprocessed.tar.gz", tar(members))


def test_a_part_of_sentiment_original_never_passes_for_the_whole(two_original_domains):
    with pytest.raises(DataUnavailable, match="only 2 of the 25 domains"):
        load("sentiment-original")


def test_sentiment_original_is_read_without_unpacking(two_original_domains, own_folders):
    data = load("sentiment-original", domains=["toys_&_games"])
    assert (data.task_names, data.y.tolist()) == (("toys_&_games",), [0, 1])
    assert data.X.toarray().tolist() == [[1, 0, 0], [0, 2, 1]]
    assert not list(own_folders.rglob("*.review"))
    assert not list(own_folders.parent.rglob("escaped.txt"))


@pytest.fixture
def posts(publish):
    """Each post's body is one word of its own, twice. Returns each word's part and group."""
    groups = ["comp.a", "comp.b", "comp.c", "talk.a", "talk.b", "sci.a"]
    places = list(product(["train"] * 6 + ["test"], groups))
    words = ["".join(pair) for pair in product(ascii_lowercase, repeat=2)][: len(places)]
    members = {
        f"20news-bydate-{part}/{group}/{number}": f"Subject: aa\n\n{word.upper()}1 é {word} other"
        for number, ((part, group), word) in enumerate(zip(places, words, strict=True))
    }
    publish("newsgroups/20news-bydate.tar.gz", tar(members))
    publish("newsgroups/vocabulary.txt", "\n".join(words).encode())
    return places


def test_newsgroups_pairs_groups_with_planted_signs(posts):
    data = load("newsgroups", train_per_task=4, seed=1)
    assert data.n_tasks == 6
    assert data.X.data.tolist() == [2] * 36
    parts, groups = np.array(posts)[data.X.indices].T
    assert np.array_equal(data.held_out, parts == "test")
    assert len(set(data.X.indices[~data.held_out])) == 24
    signs = []
    for name in data.task_names:
        rows = data.tasks == name
        comp, talk = name.split(" vs ")
        assert groups[rows].tolist() == [comp, comp, talk, talk, comp, talk]
        (comp_is_positive,) = set(data.y[rows] == (groups[rows] == comp))
        signs.append(1 if comp_is_positive else -1)
    assert set(signs) == {-1, 1}
    assert np.array_equal(data.truth["relations"], np.outer(signs, signs))


def test_newsgroups_redraws_without_the_disk(posts, own_folders):
    first, loaded = (load("newsgroups", train_per_task=3, seed=seed) for seed in (0, 4))
    for folder in own_folders.iterdir():
        shutil.rmtree(folder)
    redrawn = pickle.loads(pickle.dumps(first.redraw))(4)
    assert (~redrawn.held_out).sum() == 18
    assert np.array_equal(redrawn.X.indices, loaded.X.indices)
    assert np.array_equal(redrawn.y, loaded.y)
    assert not np.array_equal(first.X.indices, loaded.X.indices)


def test_newsgroups_learns_idf_from_training_posts_only(posts):
    data = load("newsgroups", train_per_task=4, features="log-tf-idf")
    assert np.array_equal(data.X.sum(axis=1), ~data.held_out)


def test_newsgroups_refuses_more_posts_than_there_are(posts):
    with pytest.raises(InputError, match=r"needs 9 training posts of talk\.a, which has 6"):
        load("newsgroups", train_per_task=6)
