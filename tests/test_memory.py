import subprocess
import sys

import numpy as np
import pytest

from lmtl import InputError, make_learner, memory

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

V2 = {
    "job/memory.max": "5000",
    "job/memory.current": "3000",
    "job/memory.stat": "anon 2000\nactive_file 300\ninactive_file 400\nshmem 300",
    "job/step/memory.max": "max",
    "job/step/memory.current": "2900",
}
V1_IN_A_CONTAINER = {
    "memory/memory.limit_in_bytes": "5000",
    "memory/memory.usage_in_bytes": "4000",
    "memory/memory.stat": "inactive_file 1\ntotal_active_file 20\ntotal_inactive_file 30",
}


@on_linux
@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/job/step", V2, 2700),
        ("0::/job/step", V2 | {"job/memory.current": "9000"}, 0),
        ("5:cpu,cpuacct:/docker/a1\n4:memory:/docker/a1\n0::/", V1_IN_A_CONTAINER, 1050),
    ],
)
def test_a_control_group_bounds_the_memory(tmp_path, monkeypatch, memberships, files, expected):
    for name, text in (files | {"memberships": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.available_memory() == expected


@on_linux
def test_a_limit_on_the_address_space_bounds_the_memory():
    script = (
        "import psutil; from lmtl.memory import available_memory; me = psutil.Process();"
        "me.rlimit(psutil.RLIMIT_AS, [me.memory_info().vms + 10**8] * 2); print(available_memory())"
    )
    assert 9e7 < int(subprocess.check_output([sys.executable, "-c", script])) <= 1e8


def test_a_refusal_gives_the_need_and_the_room(leave_memory):
    leave_memory(3e8)
    memory.check_memory(3e8, "it", "this", "do less")
    with pytest.raises(InputError) as refusal:
        memory.check_memory(2.5e9, "it", "this", "do less")
    words = "it would need about 2.5 GB of memory for this, but 300 MB is available; do less"
    assert str(refusal.value) == words


@pytest.mark.parametrize("name", ["lilelopam", "ookla-sum"])
def test_what_a_model_holds_already_is_not_asked_for_again(name, leave_memory):
    X, tasks = np.random.default_rng(0).normal(size=(600, 5)), np.arange(600) // 2
    model = make_learner(name).fit(X, X[:, 0] > 0, tasks)
    leave_memory(20_000)
    model.partial_fit(X[:2], [True, False], 7)
    with pytest.raises(InputError, match="900 tasks"):
        model.partial_fit(X, X[:, 0] > 0, 300 + np.arange(600))
