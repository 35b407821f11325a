"""Twenty tasks that each tell a comp.* newsgroup from a talk.* one, with a random sign."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
lazy from sklearn.feature_extraction.text import CountVectorizer

from lmtl.data_loaders.corpus import archive_texts, pack_counts, unpack_counts
from lmtl.data_loaders.fetching import digests, fetch
from lmtl.data_loaders.parse_cache import Arrays, parse_once
from lmtl.data_loaders.tf_idf import TextFeatures, preprocessor_for
from lmtl.errors import InputError
from lmtl.parameters import CountOrZero, Range
from lmtl.task_data import TaskData


def newsgroups(
    *,
    seed: CountOrZero = 0,
    train_per_task: Annotated[int, Range(2, ends="[)")] = 100,
    features: TextFeatures = "counts",
) -> TaskData:
    """No two tasks share a training post. A task is tested on both its groups' later posts."""
    files = fetch("newsgroups")
    arrays = parse_once(_newsgroup_posts, files)
    posts = TaskData(
        unpack_counts(arrays),
        np.char.startswith(arrays["groups"], "comp.").astype(np.float64),
        arrays["groups"],
        held_out=arrays["is_test"],
        preprocessor=preprocessor_for(features),
        sources=digests(files),
    )
    return _draw_pairs(posts, train_per_task, seed)


def _draw_pairs(posts: TaskData, train_per_task: int, seed: int) -> TaskData:
    """`posts` has each post once, with its newsgroup as its task and y = 1 for comp.*."""
    assert posts.held_out is not None
    rng = np.random.default_rng(seed)
    groups = [str(name) for name in posts.task_names]
    comp, talk = ([name for name in groups if name.startswith(top)] for top in ("comp", "talk"))
    pairs = list(product(comp, talk))
    signs = rng.choice([-1.0, 1.0], len(pairs))
    n_uses = Counter(group for pair in pairs for group in pair)
    train, test = {}, {}
    for code, group in enumerate(groups):
        in_group = posts.task_codes == code
        test[group] = np.flatnonzero(in_group & posts.held_out)
        earlier = rng.permutation(np.flatnonzero(in_group & ~posts.held_out))
        n_each = (train_per_task + (group in comp)) // 2
        if n_each * n_uses[group] > len(earlier):
            raise InputError(
                f"train_per_task={train_per_task} needs {n_each * n_uses[group]} training posts "
                f"of {group}, which has {len(earlier)}"
            )
        train[group] = iter(earlier[: n_each * n_uses[group]].reshape(n_uses[group], n_each))
    rows = [np.concatenate([next(train[a]), next(train[b]), test[a], test[b]]) for a, b in pairs]
    sizes = [len(each) for each in rows]
    names = tuple(f"{a} vs {b}" for a, b in pairs)
    drawn = posts.take(np.concatenate(rows))
    return replace(
        drawn,
        y=np.where(np.repeat(signs, sizes) > 0, drawn.y, 1 - drawn.y),
        tasks=np.repeat(np.array(names, dtype=object), sizes),
        task_names=names,
        redraw=partial(_draw_pairs, posts, train_per_task),
        truth={"relations": np.outer(signs, signs)},
    )


def _newsgroup_posts(paths: Sequence[Path]) -> Arrays:
    archive, vocabulary = paths
    pattern = r"20news-bydate-(train|test)/((?:comp|talk)\.[^/]+)/(\d+)"
    # Sorted, so that the order of the archive's members does not change the draws.
    names, texts = zip(*sorted(archive_texts(archive, pattern)), strict=True)
    bodies = (text.replace("\r\n", "\n").partition("\n\n")[2] for text in texts)
    words = vocabulary.read_text("latin-1").split()
    counts = CountVectorizer(token_pattern="[a-z]{2,}", vocabulary=words).fit_transform(bodies)
    return pack_counts(counts) | {
        "groups": np.array([group for _, group, _ in names]),
        "is_test": np.array([part == "test" for part, _, _ in names]),
    }
