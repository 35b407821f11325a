"""Learners by name. Nothing is imported until a learner is made, so listing them is instant."""

from typing import Any, NamedTuple
lazy from importlib.metadata import EntryPoint, entry_points
lazy from pkgutil import resolve_name

from lmtl.errors import unknown_name
lazy from lmtl.learners.base import Learner


class Entry(NamedTuple):
    path: str  # "module:Class", under lmtl.learners
    problems: tuple[str, ...]
    summary: str

    @property
    def family(self) -> str:
        return self.path.partition(".")[0]

    @property
    def class_name(self) -> str:
        return self.path.partition(":")[2]

    def load(self) -> type[Learner]:
        cls: type[Learner] = resolve_name(f"lmtl.learners.{self.path}")
        return cls


_CLASSES = ("classification",)
_NUMBERS = ("regression",)
_BOTH = _CLASSES + _NUMBERS

LEARNERS = {
    "ep-stl": Entry("ep.stl:EPSTL", _CLASSES, "Probit regression, one model a task"),
    "ep-stlf": Entry(
        "ep.stlf:EPSTLF", _CLASSES, "Probit regression that selects features for each task alone"
    ),
    "mtlf": Entry("ep.mtlf:MTLF", _CLASSES, "All tasks select one set of features"),
    "mtlc": Entry(
        "ep.mtlc:MTLC", _CLASSES, "Clusters of tasks share feature inclusion rates (also MNEP)"
    ),
    "mtlc0": Entry("ep.mtlc0:MTLC0", _CLASSES, "Each group of tasks selects one set of features"),
    "kang": Entry("batch.kang:Kang", _BOTH, "Groups of tasks, each with low-rank weights"),
    "ccmtl": Entry("batch.ccmtl:CCMTL", _BOTH, "Convex relaxation of clustered multitask learning"),
    "caso": Entry("batch.caso:CASO", _BOTH, "Convex relaxation of a shared subspace"),
    "l21": Entry("batch.proximal.l21:L21", _BOTH, "One set of features for all, by the L2,1 norm"),
    "trace-norm": Entry(
        "batch.proximal.trace_norm:TraceNorm", _BOTH, "Low-rank weights, by the trace norm"
    ),
    "mean-regularised": Entry(
        "batch.proximal.mean_regularised:MeanRegularised",
        _BOTH,
        "Draws each task's weights towards a common vector",
    ),
    "dirty": Entry("batch.proximal.dirty:Dirty", _BOTH, "Shared plus own sparse weights"),
    "go-mtl": Entry(
        "lifelong.go_mtl:GOMTL", _BOTH, "Sparse mixtures of a few basis models, in batch"
    ),
    "stl": Entry("lifelong.stl:STL", _BOTH, "Online Bayesian regression, one model a task"),
    "tree": Entry(
        "lifelong.tree:Tree", _BOTH, "Shrinks each task towards the means of a task tree"
    ),
    "ella": Entry(
        "lifelong.ella:ELLA", _BOTH, "Sparse mixtures of a basis that is learned task by task"
    ),
    "lilelopam": Entry(
        "lifelong.lilelopam:LiLeLopam", _BOTH, "Sums local models along a path through task space"
    ),
    "supervised-partition": Entry(
        "lifelong.supervised_partition:SupervisedPartition",
        _BOTH,
        "Routes each task to the region whose model suits it",
    ),
    "kmeans-partition": Entry(
        "lifelong.kmeans_partition:KMeansPartition",
        _BOTH,
        "Routes each task to the region with the nearest mean",
    ),
    "perceptron": Entry("kernel.perceptron:Perceptron", _CLASSES, "One kernel perceptron a task"),
    "pa": Entry("kernel.pa:PA", _CLASSES, "One passive-aggressive learner a task"),
    "foml": Entry("kernel.foml:FOML", _CLASSES, "Perceptron with fixed task relations"),
    "omtrl": Entry("kernel.omtrl:OMTRL", _CLASSES, "Perceptron that learns a task covariance"),
    "osmtl": Entry(
        "kernel.osmtl:OSMTL", _CLASSES, "Perceptron that learns which tasks to pass updates to"
    ),
    "ookla-sum": Entry(
        "kernel.ookla:OOKLASum", _CLASSES, "Learns an output kernel by additive steps"
    ),
    "ookla-exp": Entry(
        "kernel.ookla:OOKLAExp", _CLASSES, "Learns an output kernel by multiplicative steps"
    ),
    "aligned-pa": Entry(
        "kernel.aligned_pa:AlignedPA",
        _CLASSES,
        "Passive-aggressive, with relations from class means",
    ),
    "rbp": Entry("kernel.rbp:RBP", _CLASSES, "Budgeted perceptron that evicts at random"),
    "forgetron": Entry(
        "kernel.forgetron:Forgetron",
        _CLASSES,
        "Budgeted perceptron that shrinks and evicts the oldest",
    ),
    "projectron": Entry(
        "kernel.projectron:Projectron",
        _CLASSES,
        "Budgeted perceptron that projects onto what it holds",
    ),
    "budget-okl": Entry(
        "kernel.budget_ookla:BudgetOKL", _CLASSES, "OOKLA that evicts by the entry's own task"
    ),
    "budget-ookla": Entry(
        "kernel.budget_ookla:BudgetOOKLA", _CLASSES, "OOKLA that evicts by all related tasks"
    ),
    "two-stage-ookla": Entry(
        "kernel.two_stage_ookla:TwoStageOOKLA",
        _CLASSES,
        "Budget-OOKLA with a second budget for each task",
    ),
    "trivial": Entry("reference.trivial:Trivial", _BOTH, "Each task's majority class or mean"),
    "independent": Entry(
        "reference.independent:Independent", _BOTH, "Logistic or ridge regression, one model a task"
    ),
    "pooled": Entry(
        "reference.pooled:Pooled",
        _BOTH,
        "Logistic or ridge regression, one model with an intercept a task",
    ),
    "lasso": Entry(
        "reference.lasso:AdaptiveLasso", _NUMBERS, "Selects features for each task alone"
    ),
    "boosted": Entry(
        "reference.boosted:Boosted", _BOTH, "Boosted trees, one model with the task as a category"
    ),
    "mixed": Entry(
        "reference.mixed:Mixed", _BOTH, "Linear mixed model, with random intercepts and slopes"
    ),
    "boosted-alone": Entry(
        "reference.alone:BoostedAlone", _BOTH, "Boosted trees, one model a task"
    ),
    "auto-alone": Entry("reference.alone:AutoAlone", _BOTH, "auto, fitted to each task alone"),
    "last-value": Entry(
        "reference.last_value:LastValue", _NUMBERS, "Repeats one feature, such as the latest price"
    ),
    "auto": Entry(
        "auto.auto:Auto", _BOTH, "Self-tuning blend of a Gaussian process, a mixed model and trees"
    ),
}


def installed_learners() -> dict[str, EntryPoint]:
    """Learners that other packages offer, as entry points in the group "lmtl.learners"."""
    return {entry.name: entry for entry in entry_points(group="lmtl.learners")}


def learner_class(name: str) -> type[Learner]:
    if name in LEARNERS:
        return LEARNERS[name].load()
    if name not in (installed := installed_learners()):
        raise unknown_name("learner", name, [*LEARNERS, *installed])
    cls: type[Learner] = installed[name].load()
    return cls


def make_learner(name: str, /, **params: Any) -> Learner:
    """A new learner, with its parameters checked."""
    learner = learner_class(name)()
    valid = learner.get_params()
    for key in params:
        if key not in valid:
            raise unknown_name(f"{name} parameter", key, valid)
    learner.set_params(**params).check_params()
    return learner
