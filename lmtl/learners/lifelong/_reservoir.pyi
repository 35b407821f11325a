from lmtl.arrays import FloatArray

def resample(
    kept: FloatArray,
    n_negative: int,
    n_positive: int,
    Xt: FloatArray,
    y: FloatArray,
    cap: int,
    seed: int,
) -> tuple[FloatArray, int, int]: ...
