import math

import pytest

from docclust._base import cgroups, memory
from docclust._base.threads import default_threads

CACHED = (cgroups.cpu_quota, cgroups.memory_limit, memory.machine_bytes)


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Gives a function that lays out control groups in a folder, and makes the package read them."""

    def write(memberships, files):
        (tmp_path / "memberships").write_text(memberships)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    for function in CACHED:
        function.cache_clear()
    yield write
    for function in CACHED:
        function.cache_clear()


@pytest.mark.parametrize(
    ("memberships", "files", "cpus", "n_bytes"),
    [
        ("0::/\n", {"cpu.max": "150000 100000", "memory.max": 4096}, 1.5, 4096),
        ("0::/\n", {"cpu.max": "max 100000", "memory.max": "max"}, math.inf, math.inf),
        (
            "0::/batch/job:7/step\n",
            {
                "batch/cpu.max": "300000 100000",
                "batch/memory.max": 9000,
                "batch/job:7/cpu.max": "800000 100000",
                "batch/job:7/memory.max": 5000,
                "batch/job:7/step/cpu.max": "max 100000",
                "batch/job:7/step/memory.max": "max",
                "batch/other/memory.max": 10,
            },
            3,
            5000,
        ),
        (
            "5:cpuset:/small\n4:cpu,cpuacct:/on/the/host\n3:memory:/job\n0::/\n",
            {
                "cpu/cpu.cfs_quota_us": 50000,
                "cpu/cpu.cfs_period_us": 100000,
                "cpu/small/cpu.cfs_quota_us": 1000,
                "cpu/small/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/job/memory.limit_in_bytes": 7000,
            },
            0.5,
            7000,
        ),
        ("4:cpu:/\n", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, math.inf, math.inf),
    ],
)
def test_the_lowest_limit_of_the_group_and_those_above_it_holds(set_up, memberships, files, cpus, n_bytes):
    set_up(memberships, files)
    assert (cgroups.cpu_quota(), cgroups.memory_limit()) == (cpus, n_bytes)


def test_without_control_groups_there_is_no_limit(set_up):
    assert cgroups.cpu_quota() == cgroups.memory_limit() == math.inf


def test_threads_and_the_memory_check_follow_the_limits(set_up, monkeypatch):
    set_up("0::/job\n", {"job/cpu.max": "250000 100000", "job/memory.max": 1000})
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert default_threads() == 3
    memory.require_memory(1000, "A job", "")
    with pytest.raises(MemoryError, match="1,001 bytes"):
        memory.require_memory(1001, "A job", "")
