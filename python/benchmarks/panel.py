"""Panels, large single fits and the first fit ever, beside an earlier release, on one thread unless said.

Usage: panel.py [genes] [many_responses] [single_fits] [first_fit] [summary_growth] [two_workers]
OMICFERRY_EARLIER names the `python` folder of the earlier release. Memory is read from Linux's /proc.
"""

import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import omicferry as of
import pandas as pd
from tasks import Task, paper_task, run_sections, shared_file, show, timed
from threadpoolctl import threadpool_limits

TISSUE, SEED = "brain_cortex", 1
N_GENES, N_SEPARATE, TEST_SHARE = 200, 48, 0.3
N_RESPONSES, N_ROUNDS = 2000, 3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# Fits each of a job's responses in turn, after small fits that load the kernels.
FIT_PROBE = """
import pickle, sys, time, numpy as np, omicferry as of
def memory(field):
    return 1024 * next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))
estimator = getattr(of, sys.argv[1])
X = np.random.default_rng(0).standard_normal((200, 30))
estimator(0).fit(X[:, 1:], X[:, :5].sum(axis=1), sample_domain=np.arange(200) % 2)
before = memory("VmRSS")
X, responses, cohorts, X_test = pickle.load(sys.stdin.buffer)
started = time.process_time()
models = [estimator(0, random_state=0).fit(X, y, **cohorts) for y in responses]
seconds, peak = time.process_time() - started, memory("VmHWM") - before
pickle.dump((seconds, peak, np.column_stack([model.predict(X_test) for model in models])), sys.stdout.buffer)
"""
FIRST_IN_PYTHON = """
import sys, omicferry as of
data = of.read_table(sys.argv[2])
X = data.select_dtypes("number").drop(columns="JAM2")
getattr(of, sys.argv[1])("liver", random_state=0).fit(X, data.JAM2, sample_domain=data.tissue)
"""
FIRST_IN_R = """
library(omicferry)
data <- read_omics(commandArgs(TRUE))
x <- as.matrix(Filter(is.numeric, data[names(data) != "JAM2"]))
fit <- transfer_regression(x, data$JAM2, data$tissue, "liver", seed = 0)
"""


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    errors: np.ndarray  # held-out mean squared error, by response


def releases() -> dict[str, Path]:
    return {"earlier": Path(os.environ["OMICFERRY_EARLIER"]).resolve(), "now": Path(of.__file__).parents[1]}


def measure(release: Path, task: Task, estimator: str = "TransferRegressor", panel: bool = False) -> Measured:
    """Fit the columns of `task.y` in a fresh process, as a panel or one by one."""
    cohorts = {"sample_domain": task.cohort, "groups": task.donors}
    output = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", FIT_PROBE, estimator],
        input=pickle.dumps((task.X, [task.y] if panel else list(task.y.T), cohorts, task.X_test), protocol=5),
        env=os.environ | ONE_THREAD | {"PYTHONPATH": str(release)},
    )
    seconds, peak_bytes, predicted = pickle.loads(output)
    return Measured(seconds, peak_bytes, np.mean((task.y_test - predicted) ** 2, axis=0))


def memory_ratio(task: Task, measured: Measured) -> float:
    """The peak, with the data, over the size of the data and the coefficients."""
    coefficients = task.X[0].nbytes * task.y.shape[1]
    return measured.peak_bytes / (task.X.nbytes + task.y.nbytes + coefficients)


@cache
def tissues() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples, and their TPM."""
    table = pd.read_csv(shared_file("gtex_v10_27tissues_1646genes.csv.gz"))
    return table[["donor", "tissue"]], table.select_dtypes("number")


def tissue_task(values: pd.DataFrame, responses: list[str]) -> Task:
    """The other genes are the features. The test rows' donors are held out of every tissue."""
    samples = tissues()[0]
    test = (samples.tissue == TISSUE) & (np.random.default_rng(SEED).random(len(samples)) < TEST_SHARE)
    train = ~samples.donor.isin(samples.donor[test])
    cohort = pd.Index([TISSUE, *sorted(set(samples.tissue) - {TISSUE})]).get_indexer(samples.tissue[train])
    X, Y = values.drop(columns=responses).to_numpy(), values[responses].to_numpy()
    donors = pd.factorize(samples.donor[train])[0]
    return Task(TISSUE, X[train], Y[train], cohort, X[test], Y[test], donors=donors)


def gene_panel() -> Task:
    samples, tpm = tissues()
    expressed = tpm.columns[tpm[samples.tissue == TISSUE].median() > 1]
    return tissue_task(np.log2(tpm + 1), list(np.random.default_rng(SEED).permutation(expressed)[:N_GENES]))


def genes() -> None:
    task, release = gene_panel(), releases()
    few = replace(task, y=task.y[:, :N_SEPARATE], y_test=task.y_test[:, :N_SEPARATE])
    panel, separate = measure(release["now"], task, panel=True), measure(release["earlier"], few)
    ratios = panel.errors[:N_SEPARATE] / separate.errors
    figures = {
        "CPU seconds a gene, earlier": separate.seconds / N_SEPARATE,
        "CPU seconds a gene, panel": panel.seconds / N_GENES,
        "error over separate fits', geometric mean": np.exp(np.log(ratios).mean()),
        "standard error of its logarithm": np.log(ratios).std(ddof=1) / np.sqrt(N_SEPARATE),
        "worst gene": ratios.max(),
        "memory over data and coefficients": memory_ratio(task, panel),
    }
    show(f"{N_GENES} genes on {len(task.X):,} x {task.X.shape[1]:,}", pd.Series(figures).to_frame(TISSUE))


def many_responses() -> None:
    """On a table just large enough for its responses to be fitted jointly."""
    task = paper_task(SEED, n_transferable=3, n_sources=3, n_target=100, n_source=350, n_features=1000)
    rng = np.random.default_rng(SEED)
    coef = rng.normal(0, 0.05, (task.X.shape[1], N_RESPONSES))
    y, y_test = (rng.normal(X @ coef) for X in (task.X, task.X_test[:10]))
    task = replace(task, y=y, X_test=task.X_test[:10], y_test=y_test)
    panel = measure(releases()["now"], task, panel=True)
    figures = {"CPU seconds": panel.seconds, "memory over data and coefficients": memory_ratio(task, panel)}
    show(f"{N_RESPONSES:,} responses on {len(y):,} x {len(coef):,}", pd.Series(figures).to_frame("panel"))


def single_fits() -> None:
    tpm, rows = tissues()[1], {}
    for estimator, values in {"TransferRegressor": np.log2(tpm + 1), "TransPtLR": tpm}.items():
        task = tissue_task(values, ["JAM2"])
        rounds = [
            [measure(release, task, estimator) for release in releases().values()] for _ in range(N_ROUNDS)
        ]
        for name, fits in zip(releases(), zip(*rounds, strict=True), strict=True):
            seconds = np.median([fit.seconds for fit in fits])
            rows[estimator, name] = {"CPU seconds": seconds, "test error": fits[0].errors.item()}
    show("JAM2: TransferRegressor on logs, TransPtLR on raw TPM; median of three", pd.DataFrame(rows).T)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def first_fit() -> None:
    """Whole processes, with no compiled kernel. R's package is installed from beside each `python` folder."""
    data, seconds = shared_file("gtex_v10_small_7tissues_200genes.csv.gz"), {}
    commands = {
        "Python": [sys.executable, "-c", FIRST_IN_PYTHON, "TransferRegressor"],
        "R": ["Rscript", "-e", FIRST_IN_R.strip()],
        "TransPtLR": [sys.executable, "-c", FIRST_IN_PYTHON, "TransPtLR"],
    }
    for name, release in releases().items():
        with tempfile.TemporaryDirectory() as scratch:
            install = ["R", "CMD", "INSTALL", f"--library={scratch}", release.parent / "r-wrapper"]
            subprocess.run(install, check=True, capture_output=True)
            places = {"PYTHONPATH": str(release), "R_LIBS": scratch, "RETICULATE_PYTHON": sys.executable}
            for language, command in commands.items():
                env = os.environ | ONE_THREAD | places | {"NUMBA_CACHE_DIR": f"{scratch}/{language}"}
                started = children_seconds()
                subprocess.run([*command, data], check=True, capture_output=True, env=env)
                seconds[language, name] = children_seconds() - started
    show("CPU seconds for the first fit ever", pd.Series(seconds).unstack())


def summary_growth() -> None:
    paper_task(SEED).fit().summary()
    seconds = {
        n_features: timed(paper_task(SEED, n_features=n_features).fit().summary, clock=time.process_time)[0]
        for n_features in (2000, 20_000)
    }
    show("CPU seconds of summary(), by features", pd.Series(seconds).to_frame("seconds"))


def two_workers() -> None:
    """Wall time, so the machine must be idle."""
    task = gene_panel()
    paper_task(SEED).fit()
    seconds = {n_jobs: timed(lambda n=n_jobs: task.fit(n_jobs=n))[0] for n_jobs in (1, 2)}
    show(f"Seconds for {N_GENES} genes, by workers", pd.Series(seconds).to_frame("seconds"))


if __name__ == "__main__":
    with threadpool_limits(1):
        run_sections(genes, many_responses, single_fits, first_fit, summary_growth, two_workers)
