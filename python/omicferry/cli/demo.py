"""`demo`: the other commands, run on synthetic data."""

from pathlib import Path
from typing import Any

import typer

from omicferry.cli import compare, disparity, fit, simulate
from omicferry.cli import options as o

DATA_FILES = ("regression.csv", "regression_truth.csv", "cohort.csv", "cohort_truth.csv")
JOBS, REPEATS = 2, 5


def demo(
    out: o.Out = Path("omicferry-demo"),
    seed: o.Seed = o.SEED,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Simulate data and run both analyses on it, to show what the package does."""
    from omicferry.cli.results import claim
    from omicferry.core.errors import MissingExtra
    from omicferry.deep.backend import has_tensorflow

    with claim(out, DATA_FILES, [], overwrite) as output, output.writing() as scratch:
        simulate.regression(scratch / "regression.csv", errors="contaminated", seed=seed, quiet=True)
        simulate.cohort(scratch / "cohort.csv", seed=seed, quiet=True)

    common: dict[str, Any] = {"seed": seed, "quiet": quiet, "overwrite": overwrite}
    table = out / "regression.csv"
    o.say(
        quiet, "1. A target of 150 samples and ten sources, with outliers. The first run compiles the solver."
    )
    options = f"{table} --response y --domain cohort --target target"
    o.say(quiet, f"\n$ omicferry fit {options} --out {out / 'fit'}")
    fit.fit([table], out=out / "fit", response=["y"], domain="cohort", target="target", **common)
    o.say(quiet, f"\n$ omicferry compare {options} --out {out / 'compare'}")
    compare.compare(
        [table], out=out / "compare", response=["y"], domain="cohort", target=["target"], jobs=JOBS, **common
    )

    table, estimator = out / "cohort.csv", "network" if has_tensorflow() else "linear"
    o.say(quiet, "\n2. A cohort of 218 EA and 43 AA patients, whose risk factors differ.")
    options = f"{table} --response y --domain ancestry --target AA --reference EA --estimator {estimator}"
    o.say(quiet, f"\n$ omicferry audit {options} --repeats {REPEATS} --out {out / 'audit'}")
    disparity.audit(
        [table],
        target=["AA"],
        reference="EA",
        out=out / "audit",
        domain="ancestry",
        response="y",
        estimator=estimator,
        repeats=REPEATS,
        jobs=JOBS,
        **common,
    )
    if estimator == "linear":
        typer.echo(
            f"\nThat audit used a linear model. {MissingExtra('Auditing a network', 'TensorFlow', 'deep')}"
        )
