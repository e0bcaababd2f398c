"""Time the features through Python, R and the command line, and the reading and sweeping of large inputs.

Usage: interfaces.py [SECTION...]. The R column needs `Rscript` with the omicferry package.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
from tasks import gtex, shared_file, show, timed
from threadpoolctl import threadpool_limits

LARGE = "gtex_v10_27tissues_1646genes.csv.gz"
# Each feature in Python, in R and on the command line.
REGRESSION = {
    "pnlr": ("of.PNLR(random_state=0).fit(X0, y0)", "pnlr(x0, y0, seed = 0)", "fit --method pnlr"),
    "ptlr": ("of.PtLR(random_state=0).fit(X0, y0)", "ptlr(x0, y0, seed = 0)", "fit --method ptlr"),
    "trans-ptlr": (
        "of.TransPtLR(target, random_state=0).fit(X, y, sample_domain=domain)",
        "trans_ptlr(x, y, domain, target, seed = 0)",
        "fit --method trans-ptlr",
    ),
    "transfer": (
        "of.TransferRegressor(target, random_state=0).fit(X, y, sample_domain=domain)",
        "transfer_regression(x, y, domain, target, seed = 0)",
        "fit",
    ),
}
R_TIMER = """library(omicferry)
table <- suppressMessages(read_omics("{path}")); x <- as.matrix(table[-(1:2)]); y <- table$y; domain <- table$cohort
target <- "{target}"; x0 <- x[domain == target, ]; y0 <- y[domain == target]
once <- function(call) {{ started <- Sys.time(); eval(call); as.numeric(Sys.time() - started, units = "secs") }}
invisible(transfer_regression(x0, y0))
for (call in expression({calls})) cat(min(replicate({repeats}, once(call))), "")
"""


def command(*words, env=None):
    run = [sys.executable, "-m", "omicferry", *map(str, words)]
    return timed(lambda: subprocess.run(run, check=True, capture_output=True, env=env))[0]


def regression_tables():
    data = of.simulate.regression(random_state=0)
    yield (
        "paper",
        pd.DataFrame({"cohort": data.sample_domain, "y": data.y}).join(pd.DataFrame(data.X).add_prefix("g")),
        "target",
        9,
    )
    table = pd.read_csv(shared_file(LARGE))
    logged = np.log2(table.iloc[:, 3:] + 1).rename(columns={"JAM2": "y"})
    yield "27 tissues", table.tissue.to_frame("cohort").join(logged), "brain_amygdala", 2


def languages(folder):
    rows = {}
    for name, table, target, repeats in regression_tables():
        table.to_parquet(path := folder / "data.parquet")
        X, own = table.iloc[:, 2:].copy(), table.cohort == target
        names = {
            "of": of,
            "X": X,
            "y": table.y,
            "domain": table.cohort,
            "target": target,
            "X0": X[own].copy(),
            "y0": table.y[own],
        }
        in_r = [np.nan] * len(REGRESSION)
        if shutil.which("Rscript"):
            calls = ", ".join(call for _, call, _ in REGRESSION.values())
            script = R_TIMER.format(path=path, target=target, calls=calls, repeats=repeats)
            in_r = subprocess.run(
                ["Rscript", "-"], input=script, text=True, capture_output=True, check=True
            ).stdout.split()
        options = (
            path,
            "--response",
            "y",
            "--domain",
            "cohort",
            "--target",
            target,
            "--out",
            folder / "out",
            "--overwrite",
        )
        for (feature, (call, _, words)), r_seconds in zip(REGRESSION.items(), in_r, strict=True):
            python = timed(lambda c=call, n=names: eval(c, n), repeats)[0]
            rows[name, feature] = python, float(r_seconds), command(*words.split(), *options)
    show(
        "Seconds: a warm call, and a whole command with its report",
        pd.DataFrame(rows, ["Python", "R", "command"]).T,
    )


def start_up(folder):
    small = shared_file("gtex_v10_small_7tissues_200genes.csv.gz")
    fit = (
        "fit",
        small,
        "--response",
        "JAM2",
        "--domain",
        "tissue",
        "--target",
        "liver",
        "--out",
        folder / "fit",
        "--overwrite",
    )
    imports = [sys.executable, "-c", "import sklearn, pandas"]
    seconds = {
        "import sklearn, pandas": timed(lambda: subprocess.run(imports, check=True), 3)[0],
        "--help": min(command("--help") for _ in range(3)),
        "small fit": min(command(*fit) for _ in range(3)),
    }
    show("Seconds", pd.Series(seconds).to_frame("seconds"))


def first_run(folder):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    seconds = {
        name: command("demo", "--out", folder / name, env=cold) for name in ("first demo", "second demo")
    }
    show("Seconds", pd.Series(seconds).to_frame("seconds"))


READ_PROBE = """
import sys, time, psutil, pyarrow.csv, omicferry as of
read = of.read_table if sys.argv[2] == "ours" else pyarrow.csv.read_csv
before, started = psutil.Process().memory_info().rss, time.perf_counter()
read(sys.argv[1])
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - started, (1024 * peak - before) / (8 * 20000 * 5000))
"""


def reading(folder):
    block = np.random.default_rng(0).gamma(1, 20, (200, 5000))
    lines = [",".join(f"{value:.4g}" for value in row) for row in block]
    with (path := folder / "large.csv").open("w") as file:
        print("sample", *(f"g{j}" for j in range(5000)), sep=",", file=file)
        file.writelines(f"s{i},{lines[i % 200]}\n" for i in range(20000))
    probe = {
        who: subprocess.check_output([sys.executable, "-c", READ_PROBE, path, who]).split()
        for who in ("pyarrow", "ours")
    }
    show("Reading 20,000 x 5,000", pd.DataFrame(probe, ["seconds", "peak memory / array"]).astype(float).T)


def sweeping(_):
    samples, values = gtex()
    table, target, rows = samples[["tissue"]].join(values), "brain_amygdala", {}
    own = values[samples.tissue == target]
    for method, n_genes in (("ptlr", 500), ("transfer", 40)):
        genes = list(own.columns[own.std() > 0][:n_genes])

        def loop(genes=genes, method=method):
            for gene in genes:
                if method == "ptlr":
                    of.PtLR(random_state=0).fit(own.drop(columns=gene), own[gene])
                else:
                    of.TransferRegressor(target, random_state=0).fit(
                        values.drop(columns=gene), values[gene], sample_domain=samples.tissue
                    )

        plan = {
            "analysis": "fit",
            "responses": genes,
            "domain": "tissue",
            "targets": target,
            "methods": method,
        }
        runs = loop, lambda p=plan: of.sweep(table, **p), lambda p=plan: of.sweep(table, n_jobs=2, **p)
        rows[f"{method}, {n_genes} genes"] = [timed(run)[0] for run in runs]
    show("Seconds", pd.DataFrame(rows, ["loop", "sweep", "two workers"]).T)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {part.__name__: part for part in (languages, start_up, first_run, reading, sweeping)}
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or sections:
            sections[name](Path(scratch))
