"""The unsupervised counterpart of supervised partitioning."""

from lmtl.learners.lifelong.supervised_partition import SupervisedPartition


class KMeansPartition(SupervisedPartition):
    """`SupervisedPartition`, but a task goes to the side whose mean slopes are nearer its own.

    It takes the same parameters.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-2, -3, 2, 3], [0, 0, 0, 0], [2, 3, -2, -3]]
    >>> KMeansPartition(scale=False).fit(X, Y).task_regions_
    array([2, 2, 3, 3])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = KMeansPartition().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7228

    References
    ----------
    Mishra (2015), PhD thesis, University of Kansas, chapter 7.
    """

    _is_supervised = False
