"""`scale="auto"`: the one scaling, for arrays and files, which wild cells cannot upset."""

from lmtl.scaling.columns import Columns
from lmtl.scaling.fence import Fence
from lmtl.scaling.units import Scale, Scaling

__all__ = ["Columns", "Fence", "Scale", "Scaling"]
