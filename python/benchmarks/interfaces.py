"""Time every public feature through Python, R and the command line, on small and large inputs.

Usage: interfaces.py [SECTION...]. The R columns need `Rscript` with the omicferry package.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
from features import CLASSIFICATION, REGRESSION, SETUP, WARM_UP
from tasks import shared_file, show, timed
from threadpoolctl import threadpool_limits

LONG_SECONDS = 3  # a quicker call runs twice more, and its best time counts
R_TIMER = """
once <- function(call) {{
  started <- Sys.time(); eval(call, globalenv()); as.numeric(Sys.time() - started, units = "secs")
}}
for (call in expression({calls})) {{
  first <- once(call)
  cat(if (first > {long}) first else min(first, once(call), once(call)), "")
}}
"""


def in_python(features):
    names = {}
    exec(SETUP["python"] + WARM_UP["python"], names)
    for feature in features:
        first = timed(call := lambda code=feature.python: exec(code, names))[0]
        yield first if first > LONG_SECONDS else min(first, timed(call, 2)[0])


def in_r(features):
    if not shutil.which("Rscript"):
        return [np.nan] * len(features)
    calls = ",\n".join(feature.r for feature in features)
    script = SETUP["r"] + WARM_UP["r"] + R_TIMER.format(calls=calls, long=LONG_SECONDS)
    return map(float, subprocess.check_output(["Rscript", "-"], input=script, text=True).split())


def command(line, **environment):
    run = [sys.executable, "-m", "omicferry", *line.split()]
    return timed(lambda: subprocess.run(run, check=True, capture_output=True, env=os.environ | environment))[
        0
    ]


def time_features(features, table):
    """Seconds by feature and interface. The table's features follow its column `y`."""
    table.to_csv("data.csv", index=False, float_format="%.5g")
    names = table.columns[table.columns.get_loc("y") + 1 :].tolist()
    plan = {"data": "data.csv", "domain": "cohort", "targets": "target", "responses": names[:20]}
    plan |= {"analysis": "fit", "methods": "ptlr"}
    Path("plan.toml").write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in plan.items()))
    sizes = {"rows": len(table), "tenth": len(table) // 10, "features": len(names)}
    seconds = {
        "Python": list(in_python(features)),
        "R": list(in_r(features)),
        "command": [command(f.command.format(**sizes)) if f.command else np.nan for f in features],
    }
    title = f"{len(table):,} x {len(names):,}"
    return pd.concat({title: pd.DataFrame(seconds, [feature.name for feature in features])}, axis=1)


def regression():
    data = of.simulate.regression(random_state=0)
    gtex = pd.read_csv(shared_file("gtex_v10_27tissues_1646genes.csv.gz"))
    small = pd.DataFrame({"cohort": data.sample_domain, "y": data.y}).join(
        pd.DataFrame(data.X).add_prefix("g")
    )
    cohort = gtex.tissue.replace("brain_amygdala", "target").to_frame("cohort")
    large = cohort.join(np.log2(gtex.iloc[:, 3:] + 1).rename(columns={"JAM2": "y"}))
    show("Seconds", pd.concat([time_features(REGRESSION, table) for table in (small, large)], axis=1))


def classification():
    def survival(name):
        tcga = pd.read_csv(shared_file(f"tcga_rppa_{name}.csv.gz")).query("ancestry in ['AA', 'EA']")
        leading = tcga[["cancer", "OS", "OS_time"]].assign(
            cohort=tcga.ancestry.replace("AA", "target"), y=of.prognosis_labels(tcga.OS_time, tcga.OS, 2)
        )
        return leading.dropna().join(tcga.loc[:, "X1433EPSILON":].fillna(0))

    tables = map(survival, ("KIPAN", "pancan_firehose"))
    show("Seconds", pd.concat([time_features(CLASSIFICATION, table) for table in tables], axis=1))


def start_up():
    shutil.copy(shared_file("gtex_v10_small_7tissues_200genes.csv.gz"), "small.csv.gz")
    fit = "fit small.csv.gz --response JAM2 --domain tissue --target liver --out fit --overwrite"
    imports = [sys.executable, "-c", "import sklearn, pandas"]
    seconds = {
        "import sklearn, pandas": timed(lambda: subprocess.run(imports, check=True), 3)[0],
        "--help": min(command("--help") for _ in range(3)),
        "small fit": min(command(fit) for _ in range(3)),
        "small fit, first run": command(fit, NUMBA_CACHE_DIR="cold fit"),
        "demo, first run": command("demo", NUMBA_CACHE_DIR="cold demo"),
        "demo": command("demo --overwrite"),
    }
    show("Seconds", pd.Series(seconds).to_frame("seconds"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {section.__name__: section for section in (regression, classification, start_up)}
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in sys.argv[1:] or sections:
            sections[name]()
