"""CPU seconds of every public feature through Python, R and the command line, on small and large inputs.

"It adds" is the command's time less Python's: starting, reading the data, and writing the results and the report.
Usage: interfaces.py [SECTION...]. The R columns need `Rscript` with the omicferry package.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
from features import CLASSIFICATION, LOAD_NETWORKS, LOAD_SOLVER, N_GENES, OUTCOMES, PANELS, REGRESSION, SETUP
from panel import children_seconds
from tasks import run_sections, shared_file, show, timed
from threadpoolctl import threadpool_limits

LONG_SECONDS = 1  # a quicker call runs again, and its better time counts
START_UP_RUNS = 3
R_TIMER = """
once <- function(call) {{
  sum(system.time(eval(call, globalenv()), gcFirst = FALSE)[c("user.self", "sys.self")])
}}
for (call in expression({calls})) {{
  first <- once(call)
  cat(if (first > {long}) first else min(first, once(call)), "")
}}
"""


def in_python(features, warm_up):
    names = {}
    exec(SETUP["python"] + "\n".join(step.python for step in warm_up), names)
    for feature in features:
        first = timed(call := lambda code=feature.python: exec(code, names), clock=time.process_time)[0]
        yield first if first > LONG_SECONDS else min(first, timed(call, clock=time.process_time)[0])


def in_r(features, warm_up):
    if not shutil.which("Rscript"):
        return [np.nan] * len(features)
    calls = ",\n".join(feature.r for feature in features)
    loading = "".join(f"invisible({step.r})\n" for step in warm_up)
    script = "options(warn = -1)" + SETUP["r"] + loading + R_TIMER.format(calls=calls, long=LONG_SECONDS)
    return map(float, subprocess.check_output(["Rscript", "-"], input=script, text=True).split())


def command(line, **environment):
    run = [sys.executable, "-m", "omicferry", *line.split()]
    env = os.environ | environment
    return timed(
        lambda: subprocess.run(run, check=True, capture_output=True, env=env), clock=children_seconds
    )[0]


def time_features(features, table, warm_up):
    """Seconds by feature and interface. The table's features follow its column `y`."""
    table.to_csv("data.csv", index=False, float_format="%.5g")
    names = table.columns[table.columns.get_loc("y") + 1 :].tolist()
    plan = {"data": "data.csv", "domain": "cohort", "targets": "target", "responses": names[:N_GENES]}
    plan |= {"analysis": "fit", "methods": "ptlr"}
    Path("plan.toml").write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in plan.items()))
    Path("genes.txt").write_text("\n".join(plan["responses"]))
    sizes = {"rows": len(table), "tenth": len(table) // 10, "features": len(names)}
    seconds = {
        "Python": list(in_python(features, warm_up)),
        "R": list(in_r(features, warm_up)),
        "command": [command(f.command.format(**sizes)) if f.command else np.nan for f in features],
    }
    timings = pd.DataFrame(seconds, [feature.name for feature in features])
    timings["it adds"] = timings.command - timings.Python
    return pd.concat({f"{len(table):,} x {len(names):,}": timings}, axis=1)


def show_features(features, tables, warm_up=(LOAD_SOLVER,)):
    show("CPU seconds", pd.concat([time_features(features, table, warm_up) for table in tables], axis=1))


def regression_tables():
    data = of.simulate.regression(random_state=0)
    gtex = pd.read_csv(shared_file("gtex_v10_27tissues_1646genes.csv.gz"))
    small = pd.DataFrame({"cohort": data.sample_domain, "y": data.y}).join(
        pd.DataFrame(data.X).add_prefix("g")
    )
    cohort = gtex.tissue.replace("brain_amygdala", "target").to_frame("cohort")
    large = cohort.join(np.log2(gtex.loc[:, "JAM2":] + 1).rename(columns={"JAM2": "y"}))
    return small, large


def tcga_tables():
    """`y` is the prognosis at two years, `OS_years` a count, and `third` a row's third of the follow-up times."""
    for name in ("KIPAN", "pancan_firehose"):
        tcga = pd.read_csv(shared_file(f"tcga_rppa_{name}.csv.gz")).query("ancestry in ['AA', 'EA']")
        leading = tcga[["cancer", "OS", "OS_time"]].assign(
            cohort=tcga.ancestry.replace("AA", "target"),
            OS_years=tcga.OS_time.clip(0) // 365,
            third=pd.qcut(tcga.OS_time, 3, labels=["short", "middle", "long"]),
            y=of.prognosis_labels(tcga.OS_time, tcga.OS, 2),
        )
        yield leading.dropna().join(tcga.loc[:, "X1433EPSILON":].fillna(0))


def regression():
    show_features(REGRESSION, regression_tables())


def panels():
    show_features(PANELS, regression_tables())


def classification():
    show_features(CLASSIFICATION, tcga_tables(), (LOAD_SOLVER, LOAD_NETWORKS))


def outcomes():
    show_features(OUTCOMES, tcga_tables())


def start_up():
    shutil.copy(shared_file("gtex_v10_small_7tissues_200genes.csv.gz"), "small.csv.gz")
    fit = "fit small.csv.gz --response JAM2 --domain tissue --target liver --out fit --overwrite"
    imports = [sys.executable, "-c", "import sklearn, pandas"]
    seconds = {
        "import sklearn, pandas": timed(
            lambda: subprocess.run(imports, check=True), START_UP_RUNS, children_seconds
        )[0],
        "--help": min(command("--help") for _ in range(START_UP_RUNS)),
        "small fit": min(command(fit) for _ in range(START_UP_RUNS)),
        "small fit, --no-report": min(command(f"{fit} --no-report") for _ in range(START_UP_RUNS)),
        "small fit, first run": command(fit, NUMBA_CACHE_DIR="cold fit"),
    }
    show("CPU seconds", pd.Series(seconds).to_frame("seconds"))


if __name__ == "__main__":
    compileall.compile_dir(Path(of.__file__).parent, quiet=1)  # as installing does
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        run_sections(regression, panels, classification, outcomes, start_up)
