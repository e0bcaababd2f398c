"""`demo`: the other commands, run on synthetic data."""

from pathlib import Path
from typing import Any

from omicferry.cli import options as o
from omicferry.cli import regression, simulate


def demo(
    out: o.Out = Path("omicferry-demo"),
    seed: o.Seed = 0,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Simulate data and analyse it, to show what the package does."""
    table = out / "regression.csv"
    o.say(quiet, "A target of 150 samples and ten sources, with outliers. The first run compiles the solver.")
    simulate.regression(table, errors="contaminated", seed=seed, quiet=quiet, overwrite=overwrite)
    shared: dict[str, Any] = {"domain": "cohort", "seed": seed, "quiet": quiet, "overwrite": overwrite}
    o.say(
        quiet, f"\n$ omicferry fit {table} --response y --domain cohort --target target --out {out / 'fit'}"
    )
    regression.fit([table], "y", out / "fit", target="target", **shared)
    o.say(
        quiet,
        f"\n$ omicferry compare {table} --response y --domain cohort --target target --out {out / 'compare'}",
    )
    regression.compare([table], "y", ["target"], out / "compare", **shared)
