"""Model format 1 named each class by its module's path, and each field of a tuple by its place."""

from lmtl.saving.encoding import Saved

_LEARNERS = dict(
    pair.split("=")
    for pair in """
    EPSTL=ep-stl EPSTLF=ep-stlf MTLF=mtlf MTLC=mtlc MTLC0=mtlc0 Kang=kang CCMTL=ccmtl CASO=caso
    GOMTL=go-mtl STL=stl Tree=tree ELLA=ella LiLeLopam=lilelopam
    SupervisedPartition=supervised-partition KMeansPartition=kmeans-partition
    Perceptron=perceptron PA=pa FOML=foml OMTRL=omtrl OSMTL=osmtl OOKLASum=ookla-sum
    OOKLAExp=ookla-exp AlignedPA=aligned-pa RBP=rbp Forgetron=forgetron Projectron=projectron
    BudgetOKL=budget-okl BudgetOOKLA=budget-ookla TwoStageOOKLA=two-stage-ookla Trivial=trivial
    Independent=independent Pooled=pooled LastValue=last-value Auto=auto
    """.split()  # noqa: SIM905
)
_FIELDS = {
    "core.Entry": ("path", "problems", "summary"),
    "lifelong.Reservoir": ("kept", "n_negative", "n_positive", "anchor"),
}


def upgrade(saved: Saved) -> None:
    module, _, class_name = saved.name.partition(":")
    match module.split("."):
        case ["lmtl", "learners", family, _]:
            saved.name = _LEARNERS.get(class_name, f"{family}.{class_name}")
        case ["lmtl", "data_loaders", *_]:
            saved.name = f"files.{class_name}"
        case ["lmtl", _]:
            saved.name = f"core.{class_name}"
    if saved.name in _FIELDS:
        saved.state = dict(zip(_FIELDS[saved.name], saved.state, strict=True))
