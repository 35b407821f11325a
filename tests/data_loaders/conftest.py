import hashlib

import pytest


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    for name in ("data", "cache", "mirror"):
        monkeypatch.setenv(f"LMTL_{name.upper()}", str(tmp_path / name))
    return tmp_path


@pytest.fixture
def publish(own_folders):
    """Puts a file into the test's own mirror, which vouches for it."""

    def add(name, content):
        path = own_folders / "mirror" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        with (own_folders / "mirror" / "SHA256SUMS").open("a") as listing:
            listing.write(f"{hashlib.sha256(content).hexdigest()}  {name}\n")

    return add
