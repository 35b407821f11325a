from lmtl.learners.kernel._blocks import BlockTable

class DeferredTable(BlockTable):
    def __init__(self, n_features: int) -> None: ...
