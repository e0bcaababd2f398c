"""`simulate`: write synthetic data as a tidy table."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from omicferry.cli import options as o

app = Typer(no_args_is_help=True, help="Write synthetic data.", rich_markup_mode=None)


def _write(
    values: Any, leading: dict[str, Any], out: Path, truth: dict[str, Any], quiet: bool, overwrite: bool
) -> None:
    """Write the samples to `out`, and each feature's true parameters beside it."""
    import pandas as pd

    from omicferry.io.writing import refuse_to_overwrite, write_table

    truth_path = out.with_name(f"{out.name.split('.')[0]}_truth.csv")
    refuse_to_overwrite([out, truth_path], overwrite)
    names = [f"gene_{j + 1}" for j in range(values.shape[1])]
    samples = pd.DataFrame({"sample": [f"s{i + 1}" for i in range(len(values))], **leading})
    write_table(samples.join(pd.DataFrame(values, columns=names)), out)
    write_table(pd.DataFrame({"feature": names, **truth}), truth_path)
    o.say(quiet, f"Wrote {out} ({', '.join(samples)} and {len(names):,} genes) and {truth_path}.")


@app.command()
def regression(
    out: o.OutFile,
    n_transferable: Annotated[int, Option(help="Sources that resemble the target.")] = 5,
    h: Annotated[float, Option(help="Heterogeneity: coefficients move by h/100.")] = 10,
    errors: Annotated[str, Option(help="normal, t, contaminated, skew_t or gross.")] = "t",
    n_target: int = 150,
    n_source: Annotated[int, Option(help="Rows in each source.")] = 100,
    n_sources: int = 10,
    n_features: int = 500,
    seed: o.Seed = 0,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """The design of Pan et al.: a target cohort and its sources."""
    from omicferry import simulate

    sizes = {"n_target": n_target, "n_source": n_source, "n_sources": n_sources, "n_features": n_features}
    data = simulate.regression(n_transferable, h, errors, random_state=seed, **sizes)
    _write(data.X, {"cohort": data.sample_domain, "y": data.y}, out, {"coef": data.coef}, quiet, overwrite)
    o.say(quiet, f"The transferable sources are {', '.join(data.transferable) or 'none'}.")
