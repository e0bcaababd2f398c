"""`simulate`: write synthetic data as a tidy table."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from omicferry.cli import options as o
from omicferry.cli.defaults import default
from omicferry.core.errors import InputError

N_SAMPLES = default("simulate.counts", "n_samples")
TRUTH_HEADER = "feature,(coef|coef_EA,.*|mean,dispersion,.*)$"  # of any simulator's true parameters

app = Typer(no_args_is_help=True, help="Write synthetic data.", rich_markup_mode=None)


def _write(
    values: Any, leading: dict[str, Any], out: Path, truth: dict[str, Any], quiet: bool, overwrite: bool
) -> None:
    """Write the samples to `out`, and each feature's true parameters beside it."""
    import pandas as pd

    from omicferry.store.authorship import starts_with
    from omicferry.store.claims import claim_files
    from omicferry.store.writing import atomic, write_table

    stem, *_endings = out.name.split(".")
    truth_path = out.with_name(f"{stem}_truth.csv")
    names = [f"gene_{j + 1}" for j in range(values.shape[1])]
    samples = pd.DataFrame({"sample": [f"s{i + 1}" for i in range(len(values))], **leading})
    with claim_files([out, truth_path], [], overwrite):
        if truth_path.exists() and not starts_with(truth_path, TRUTH_HEADER):
            raise InputError(f"This would replace {truth_path}, which no earlier run wrote. Write elsewhere.")
        with atomic(out) as new_table, atomic(truth_path) as new_truth:
            write_table(samples.join(pd.DataFrame(values, columns=names)), new_table)
            write_table(pd.DataFrame({"feature": names, **truth}), new_truth)
    o.say(quiet, f"Wrote {out} ({', '.join(samples)} and {len(names):,} genes) and {truth_path}.")


@app.command()
def regression(
    out: o.OutFile,
    n_transferable: Annotated[int, Option(help="Sources that resemble the target.")] = default(
        "simulate.regression", "n_transferable"
    ),
    h: Annotated[float, Option(help="Heterogeneity: coefficients move by h/100.")] = default(
        "simulate.regression", "h"
    ),
    errors: Annotated[str, Option(help="normal, t, contaminated, skew_t or gross.")] = default(
        "simulate.regression", "errors"
    ),
    n_target: int = default("simulate.regression", "n_target"),
    n_source: Annotated[int, Option(help="Rows in each source.")] = default(
        "simulate.regression", "n_source"
    ),
    n_sources: int = default("simulate.regression", "n_sources"),
    n_features: int = default("simulate.regression", "n_features"),
    seed: o.Seed = o.SEED,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """The design of Pan et al.: a target cohort and its sources."""
    from omicferry import simulate

    sizes = {"n_target": n_target, "n_source": n_source, "n_sources": n_sources, "n_features": n_features}
    data = simulate.regression(n_transferable, h, errors, random_state=seed, **sizes)
    _write(data.X, {"cohort": data.sample_domain, "y": data.y}, out, {"coef": data.coef}, quiet, overwrite)
    o.say(quiet, f"The transferable sources are {', '.join(data.transferable) or 'none'}.")


@app.command()
def cohort(
    out: o.OutFile,
    preset: Annotated[int, Option(help="A row of the paper's Table 3, from 1 to 4.")] = default(
        "simulate.cohort", "preset"
    ),
    n1: Annotated[int | None, Option(help="Rows of EA.")] = None,
    n2: Annotated[int | None, Option(help="Rows of AA.")] = None,
    n_de: Annotated[int | None, Option(help="Features whose mean differs between the groups.")] = None,
    effects: Annotated[
        tuple[int, int, int, int] | None,
        Option(help="Features whose signs in EA and AA are --, -+, +- and ++."),
    ] = None,
    seed: o.Seed = o.SEED,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """The cohorts of Gao & Cui: two ancestry groups with a binary label."""
    from omicferry.simulate import _cohort

    signs: dict[str, Any] = dict(zip(_cohort.EFFECTS, effects or (), strict=False))
    data = _cohort.cohort(preset, n1=n1, n2=n2, n_de=n_de, random_state=seed, **signs)
    in_ea, in_aa = data.coef
    truth = {"coef_EA": in_ea, "coef_AA": in_aa, "direction": data.direction}
    _write(data.X, {"ancestry": data.sample_domain, "y": data.y}, out, truth, quiet, overwrite)


@app.command()
def counts(
    out: o.OutFile,
    n_genes: int = default("simulate.counts", "n_genes"),
    n_samples: Annotated[
        list[int] | None, Option(help=f"In each group ({N_SAMPLES}); give it twice for unequal ones.")
    ] = None,
    pi0: Annotated[float, Option(help="The share of genes that do not differ.")] = default(
        "simulate.counts", "pi0"
    ),
    mean: float = default("simulate.counts", "mean"),
    dispersion: float = default("simulate.counts", "dispersion"),
    fold_change: float = default("simulate.counts", "fold_change"),
    up: Annotated[float, Option(help="The share of differing genes that are higher in group 2.")] = default(
        "simulate.counts", "up"
    ),
    seed: o.Seed = o.SEED,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Negative-binomial counts for two groups."""
    from omicferry import simulate

    law: dict[str, Any] = {
        "pi0": pi0,
        "mean": mean,
        "dispersion": dispersion,
        "fold_change": fold_change,
        "up": up,
    }
    data = simulate.counts(n_genes, n_samples or N_SAMPLES, random_state=seed, **law)
    truth = {name: data[name] for name in ("mean", "dispersion", "direction", "log2_fold_change")}
    _write(data.counts, {"group": data.group}, out, truth, quiet, overwrite)
