from lmtl.learners.kernel._part import Part

class PerceptronStep(Part):
    def __init__(self, margin: float) -> None: ...

class PassiveAggressiveStep(PerceptronStep):
    def __init__(self, margin: float, cap: float) -> None: ...
