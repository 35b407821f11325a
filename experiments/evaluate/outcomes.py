"""What one cell of work gives back, and what the store keeps."""

from msgspec import Struct


class TreeNode(Struct):
    id: int
    parent: int | None
    tasks: list[str]


class Structure(Struct, omit_defaults=True):
    """What a model learned about its tasks, or what was planted in the data."""

    tasks: list[str]
    coef: list[list[float]] | None = None
    groups: list[int] | None = None
    relations: list[list[float]] | None = None
    tree: list[TreeNode] | None = None


class Curve(Struct):
    metric: str
    x_name: str
    x: list[int]
    values: list[float]


class Candidate(Struct):
    #: Each parameter's position in its grid; a parameter that is absent keeps its default.
    choice: dict[str, int]
    score: float | None
    failure: str = ""


class Influence(Struct):
    """A metric as a weighted mean over the test examples."""

    #: A float32 for each example.
    values: bytes
    #: The weight of one example, for each entry of `Tested.counts`.
    weights: list[float]
    #: By how much more than its weight an example's distance from the overall mean counts.
    emphasis: list[float] | None = None
    #: The values are right only as sums over `influence.blocks` of units.
    is_by_block: bool = False


class Tested(Struct):
    """A split's test examples: task by task, and in each task the negatives first."""

    tasks: list[str]
    #: Each task's negatives and positives. In regression, all examples count as negatives.
    counts: list[int]
    #: An int32 for each example. Examples with different numbers are independent.
    units: bytes
    influences: dict[str, Influence]


class Outcome(Struct, omit_defaults=True):
    failure: str = ""
    #: The failure is the learner's refusal of its parameters or of this data.
    is_refusal: bool = False
    warnings: list[str] = []
    converged: bool = True
    # A fit:
    scores: dict[str, float] = {}
    tasks: list[str] = []
    task_scores: dict[str, list[float]] = {}
    curves: list[Curve] = []
    structure: Structure | None = None
    #: Float64 scores in the order of the split's answers, and a byte each for "positive".
    predictions: tuple[bytes, bytes] | None = None
    tested: Tested | None = None
    #: For each metric, float64 scores of a task sequence: moments by tasks, in their order.
    matrices: dict[str, bytes] = {}
    # A search:
    metric: str = ""
    candidates: list[Candidate] = []
    best: int = 0
    #: The parameters of each candidate that raised, and why. A tuned fit has them too.
    failed_candidates: dict[str, str] = {}
