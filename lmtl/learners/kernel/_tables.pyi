class Table:
    n_features: int
