"""Time the reading of a large table, and sweeps against loops of single fits.

Usage: bulk.py [SECTION...]
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
from tasks import gtex, show, timed
from threadpoolctl import threadpool_limits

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
    for method, n_genes in (("ptlr", 500), ("transfer", 30)):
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
    sections = {part.__name__: part for part in (reading, sweeping)}
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or sections:
            sections[name](Path(scratch))
