from lmtl.learners.kernel._tables import VectorTable

class BlockTable(VectorTable):
    def __init__(self, n_features: int, is_thin: bool = False) -> None: ...
