class VectorTable:
    n_features: int
