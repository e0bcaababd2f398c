"""Long jobs end, or say why not."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path

import dask
import omicferry as of
import psutil
import pytest
from distributed import LocalCluster
from fragile import DiesWhenLoaded, FragileJob
from omicferry.core import memory
from omicferry.core.parallel import progress_listener
from omicferry.sweeps import cluster, pace, processes
from omicferry.sweeps.jobs import check_size
from omicferry.sweeps.running import run_tasks

QUICK = {"domain": "tissue", "targets": "target", "responses": ["g1", "g2", "g3"], "methods": "pnlr"}


def start(job, n_jobs=None, scheduler=None, show=False):
    return run_tasks(job, list(range(len(job.tasks))), n_jobs, scheduler, pace.Pace(len(job.tasks), 0, show))


def values(finishing):
    return [outcome.error or outcome.columns["value"][0] for _, outcome in sorted(finishing)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def loopback_cluster(n_workers, **options):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as running,
    ):
        yield running


def test_a_local_worker_that_dies_fails_only_its_task():
    found = values(start(FragileJob("run", "die", "run", "run", "die"), n_jobs=2))
    assert found == [100, processes.WORKER_DIED, 102, 103, processes.WORKER_DIED]


def test_workers_that_cannot_start_stop_the_sweep(monkeypatch):
    monkeypatch.setattr(processes, "MAX_FAILED_STARTS", 2)
    job = FragileJob("run")
    job.offset = DiesWhenLoaded()
    with pytest.raises(of.InputError, match="keep dying as they start"):
        list(start(job, n_jobs=2))


def test_a_task_that_kills_the_only_dask_worker_fails_alone():
    """That worker also holds the data, and the tasks next in line."""
    with loopback_cluster(1) as running:
        found = values(start(FragileJob("run", "die", *["run"] * 10), scheduler=running.scheduler_address))
    assert found == [100, cluster.WORKERS_DIED, *range(102, 112)]


def test_a_sweep_says_that_it_waits_for_workers_and_ends_with_its_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    job, said = FragileJob("run"), []
    with loopback_cluster(0) as running:
        watcher = pace.Pace(1, 0, False)
        watcher.say = lambda line: (said.append(line), running.close())
        with pytest.raises(of.InputError, match="dropped the sweep"):
            list(run_tasks(job, [0], None, running.scheduler_address, watcher))
    assert said == ["The Dask cluster has no workers. Waiting for one."]


def test_a_sweep_says_that_it_waits_for_paused_workers(monkeypatch):
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.05)
    said, pause_at_once = [], {"distributed.worker.memory.pause": 1e-6}
    with dask.config.set(pause_at_once), loopback_cluster(1, processes=False) as running:
        (worker,) = running.workers.values()
        wait_until(lambda: not running.scheduler.running)

        def make_room(line):
            said.append(line)
            worker.memory_manager.memory_pause_fraction = 1.0

        watcher = pace.Pace(1, 0, False)
        watcher.say = make_room
        assert values(run_tasks(FragileJob("run"), [0], None, running.scheduler_address, watcher)) == [100]
    assert said == [cluster.WORKERS_PAUSED]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda s: s.name)
def test_workers_and_their_copy_of_the_data_end_with_the_sweep(ending, tmp_path):
    script = (
        "import signal, sys; from fragile import FragileJob\n"
        "from omicferry.sweeps.processes import run_in_processes\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "list(run_in_processes(FragileJob('stall', 'stall', folder=sys.argv[1]), [0, 1], 2))"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    sweep = psutil.Popen([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent, env=environment)
    children = []
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        children = sweep.children(recursive=True)
        assert {int(path.stem) for path in tmp_path.glob("*.pid")} <= {child.pid for child in children}
        assert list(tmp_path.glob("omicferry-*"))
        sweep.send_signal(ending)
        wait_until(lambda: all(map(has_ended, [sweep, *children])), seconds=20)
        assert not list(tmp_path.glob("omicferry-*"))
    finally:
        for process in (sweep, *children):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        sweep.wait()


def test_a_transcriptome_in_every_tissue_is_within_the_limit():
    check_size(response=35_000, target=54)
    with pytest.raises(of.InputError, match="2,000,001 tasks"):
        check_size(response=2_000_001)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_plans_past_the_limits_are_refused_under_a_cap_on_memory_and_time():
    """Listing the tasks of either plan would break a cap."""
    script = """
import resource, numpy as np, pandas as pd, psutil
from omicferry import InputError, sweep
labels = [f"t{i}" for i in range(1000)]
table = pd.DataFrame(np.random.default_rng(0).random((1000, 2500))).add_prefix("g").assign(tissue=labels)
clinical = table[["g0", "g1", "tissue"]].assign(OS=1, OS_time=np.arange(1000) + 1)
resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 400 * 2**20] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [30, 30])
for data, plan in [(table, {"responses": "g*"}), (clinical, {"reference": "t0", "years": np.arange(1, 10_000)})]:
    try:
        sweep(data, domain="tissue", targets=labels[1:], estimator="linear", **plan)
    except InputError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "2,497,500 tasks (2,500 responses x 999 targets), and a sweep's limit is 2,000,000" in printed
    assert "(1 cancer x 1 endpoint x 9,999 thresholds x 999 targets)" in printed


@pytest.mark.parametrize("setting", ["folds", "repeats"])
def test_too_many_folds_or_repeats_are_refused_before_reading(setting):
    with pytest.raises(of.InputError, match=f"`{setting}` must be .* to 1000, not 1001"):
        of.sweep("absent.csv", **QUICK, **{setting: 1001})


def test_an_audit_refuses_too_many_repeats():
    data = of.simulate.cohort(4, random_state=0)
    with pytest.raises(of.InputError, match=r"`repeats` must be .* to 1000, not 1000000000"):
        of.audit(data.X, data.y, sample_domain=data.sample_domain, target="AA", reference="EA", repeats=10**9)


def test_the_expected_time_leaves_out_the_start_and_follows_the_pace(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(pace, "monotonic", lambda: now[0])
    watcher = pace.Pace(7304, 100, None)
    watcher.n_workers = 2
    for seconds in [600, 0, 3, 0, 3, 0, 30, 0]:  # two workers that finish together
        now[0] += seconds
        watcher.advance()
    assert capsys.readouterr().err.splitlines() == [
        "A sweep of 7,304 tasks, 100 done earlier.",
        "Expect about 3 hours for the remaining 7,200 tasks.",
        "Expect about 12 hours for the remaining 7,196 tasks.",
    ]


def test_each_interface_says_size_and_time_unless_silenced(table, cli, capsys, monkeypatch):
    monkeypatch.setattr(pace, "MIN_SECONDS_TIMED", 0)
    table.to_csv("data.csv", index=False)
    plan = QUICK | {"data": "data.csv", "exclude": "donor"}
    Path("plan.toml").write_text("\n".join(f"{key} = {value!r}" for key, value in plan.items()))

    def in_python(progress):
        of.sweep("plan.toml", progress=progress)
        return "".join(capsys.readouterr())

    def in_a_host(progress):
        titles = []
        progress_listener.set(lambda title, *_: titles.append(title))
        assert in_python(progress) == ""
        return "".join(titles)

    for said in (in_python(None), copy_context().run(in_a_host, None), cli("sweep plan.toml --out loud")):
        assert "A sweep of 3 tasks.\n" in said
        assert "for the remaining 1 task." in said
    assert in_python(False) == copy_context().run(in_a_host, False) == ""
    assert cli("sweep plan.toml --out silent --quiet") == ""


V1, V2 = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw"
NO_V1_LIMIT = 2**63 - 4096


@pytest.mark.parametrize(
    ("own", "file_system", "root", "limits", "expected"),
    [
        ("0::/slurm/job/step", V2, "/", {"slurm": 9e8, "slurm/job": 2e8, "slurm/job/step": "max"}, 2e8),
        ("0::/slurm/job", V2, "/", {"slurm/job": 3e8, "slurm/other": 1e8, "slurm/job/step": 1e8}, 3e8),
        ("0::/", V2, "/", {".": 4e8}, 4e8),
        ("0::/user", V2, "/", {"user": "max"}, None),
        ("5:cpu:/\n4:memory:/slurm/job/step\n0::/", V1, "/", {".": NO_V1_LIMIT, "slurm/job": 2e8}, 2e8),
        ("4:cpu,memory:/docker/a/job", V1, "/docker/a", {".": 9e8, "job": 5e8}, 5e8),
        ("4:memory:/", V1, "/", {".": NO_V1_LIMIT}, None),
    ],
)
def test_the_tightest_cgroup_limits_memory(own, file_system, root, limits, expected, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(f"{own}\n")
    (tmp_path / "mountinfo").write_text(
        f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:3 {root} {tmp_path}/tree rw shared:4 - {file_system}\n"
    )
    for group, limit in limits.items():
        (folder := tmp_path / "tree" / group).mkdir(parents=True, exist_ok=True)
        name = "memory.max" if file_system == V2 else "memory.limit_in_bytes"
        (folder / name).write_text(f"{limit if limit == 'max' else int(limit)}\n")
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    assert memory.memory_limit.__wrapped__() == (expected or psutil.virtual_memory().total)


@pytest.mark.parametrize(("cap", "expected"), [("300000000", 3e8), ("unlimited", None)])
def test_a_cap_on_the_address_space_limits_memory(cap, expected, tmp_path, monkeypatch):
    (tmp_path / "limits").write_text(
        f"Max stack size  8388608  unlimited  bytes\nMax address space  {cap}  unlimited  bytes\n"
    )
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    assert memory.memory_limit.__wrapped__() == (expected or psutil.virtual_memory().total)


def test_without_cgroups_the_machine_limits_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    assert memory.memory_limit.__wrapped__() == psutil.virtual_memory().total
