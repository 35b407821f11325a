import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if not os.environ.get("LMTL_MIRROR"):
        for item in items:
            if "real_data" in item.keywords:
                item.add_marker(pytest.mark.skip(reason="LMTL_MIRROR is not set"))


@pytest.fixture(scope="session", autouse=True)
def scratch_folders(tmp_path_factory):
    """Keep the tests out of the user's datasets and stored cells."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMTL_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("LMTL_CACHE", str(tmp_path_factory.mktemp("cache")))
        if mirror := os.environ.get("LMTL_MIRROR"):
            patch.setenv("LMTL_MIRROR", mirror if "://" in mirror else os.path.realpath(mirror))
        else:
            # An empty mirror is the only source tried, so no test can reach the internet.
            patch.setenv("LMTL_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        yield
