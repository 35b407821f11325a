import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr("lmtl.experiments.render.files.write_figures", lambda *_: [])
    monkeypatch.setattr("lmtl.experiments.render.files.write_differences", lambda *_: None)
