"""The default learner."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.posterior import classify, regress
from lmtl.learners.auto.text_rows import TextRows
from lmtl.learners.auto.training import Training
from lmtl.learners.auto.validation import choose_classifier
from lmtl.learners.base import Learner
from lmtl.learners.restored import require_arrays
from lmtl.parameters import ProblemChoice, Seed, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling
from lmtl.targets.units import TargetUnits

_COMPONENTS = "own", "shared", "inputs", "labels"


@parameters
class Auto(Learner):
    """A multitask Gaussian process that tunes itself on its training data.

    Two examples covary by Ω[t, t′]·k(x, x′) plus intercept terms. The task covariance Ω mixes
    independence, pooling, and relations read from the inputs and from the labels; the kernel k
    mixes linear and RBF views of the columns. The marginal likelihood sets all the weights.

    Parameters
    ----------
    problem : "auto", "classification" or "regression"
    random_state : int or None
        Seeds the tuning sample, the held-out folds and the landmarks.

    Attributes
    ----------
    task_covariance_, task_relations_ : array, tasks by tasks
        Ω, and its correlation form.
    component_weights_ : dict
        The weights in Ω of "own", "shared", "inputs" and "labels".
    view_weights_, view_gammas_ : dict
        The weight in k of each view that is in use, and the width of each RBF view.
    noise_variance_ : float or None
        For regression, in the squared units that most tasks' targets have.

    Examples
    --------
    Two tasks with opposite slopes help each other:

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, tasks = rng.normal(size=(200, 3)), np.arange(200) % 2
    >>> y = X[:, 0] * (1 - 2 * tasks) + 0.1 * rng.normal(size=200)
    >>> model = Auto().fit(X, y, tasks)
    >>> model.task_relations_.round(1)
    array([[ 1., -1.],
           [-1.,  1.]])
    >>> model.predict([[1.0, 0.0, 0.0]]).round(1)
    array([[ 1., -1.]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Auto().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7521

    References
    ----------
    The design is lmtl's own; docs/learners/auto.md describes it in full.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = True

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    @property
    def task_covariance_(self) -> FloatArray:
        self._check_fitted()
        return self._covariance_.matrix()

    @property
    def task_relations_(self) -> FloatArray:
        covariance = self.task_covariance_
        spread = np.sqrt(covariance.diagonal())
        return np.asarray(np.clip(covariance / np.outer(spread, spread), -1, 1))

    def _fit(self, samples: Samples) -> None:
        scaling = Scaling.learn(samples.X, "auto", centre=True)
        self.fence_ = scaling.fence
        scale: Scale = "auto" if self.classes_ is None else False
        self.target_units_, samples = TargetUnits.learn(samples, scale, centre=True)
        X, examples = Examples.gather(replace(samples, X=scaling.tamed(samples.X)))
        self._text_rows_ = TextRows.find(X)
        X = self._with_even_text(X)
        y, offset = examples.y, None
        if self.classes_ is None:
            span = np.ptp(y)
            self._shift_ = float(y.mean() if span else y[0])
            self._slope_ = float(span * np.std((y - self._shift_) / (span or 1)))
            examples = replace(examples, y=(y - self._shift_) / (self._slope_ or 1))
        else:
            offset = float(ndtri((np.sum(y > 0) + 0.5) / (len(y) + 1)))
        training = Training(X, examples, offset, np.random.default_rng(self.random_state))
        chosen, everything = training.tune(), np.ones(len(y), bool)
        by_labels = training.relate(everything)
        if offset is None:
            assert chosen.noise_variance is not None
            route, prior = training.route(chosen), training.prior(chosen, by_labels)
            self.converged_ = regress(route, prior, examples.y, chosen.noise_variance)
        else:
            best = choose_classifier(training, chosen, offset)
            chosen, route = best.hyperparameters, best.route
            self._slope_, self._shift_ = best.calibration.slope, best.calibration.shift
            prior = training.prior(chosen, by_labels)
            _, self.converged_ = classify(route, prior, y, offset, everything)
        self._predictor_ = route.predictor(prior)
        self._covariance_ = prior.slopes
        weights = chosen.task_weights * [True, True, True, by_labels.any()]
        self.component_weights_ = dict(zip(_COMPONENTS, weights.tolist(), strict=True))
        self.view_weights_ = {view.name: view.weight for view in chosen.used_views}
        self.view_gammas_ = {view.name: view.gamma for view in chosen.used_views if view.gamma}
        unit = self._slope_ * self.target_units_.unit
        self.noise_variance_ = chosen.noise_variance and chosen.noise_variance * unit**2

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            n_tasks, d = len(self.task_index_), self.n_features_in_
            self._predictor_.check(n_tasks, d)
            require_arrays(self._covariance_, factor=(n_tasks, self._covariance_.factor.shape[1]))
            if self._text_rows_:
                require_arrays(self._text_rows_, np.bool_, is_word=(d,), is_repeated=(d,))

    def _tamed(self, X: Matrix) -> Matrix:
        return self.fence_.tamed(X) if self.fence_ else X

    def _with_even_text(self, X: Matrix) -> Matrix:
        return self._text_rows_.apply(X) if self._text_rows_ else X

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        scores = self._predictor_.scores(self._with_even_text(X), tasks)
        return self.target_units_.in_user_units(self._slope_ * scores + self._shift_, tasks)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(ndtr(self._scores(X, tasks)))
