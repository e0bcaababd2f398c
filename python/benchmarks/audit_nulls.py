"""How often an audit gives each verdict where the groups are served alike, and where they are not.

Usage: audit_nulls.py DRAWS [linear|network [DESIGN...]]. Each false verdict should occur 2.5% of the time.
"""

import sys
import warnings
from functools import cache, partial

import numpy as np
import omicferry as of
import pandas as pd
from omicferry.audits.findings import VERDICTS
from tasks import shared_file, show

N_REFERENCE, N_TARGET, N_FEATURES = 200, 40, 50
GROUPS = {"target": "AA", "reference": "EA"}


def population(rng, signal, n_target=N_TARGET, positive_share=0.4):
    """Two groups that follow one law. `signal` is the distance between the classes."""
    sizes = N_REFERENCE, n_target
    y = np.concatenate([np.arange(size) < positive_share * size for size in sizes]).astype(int)
    X = rng.standard_normal((len(y), N_FEATURES))
    X[:, 0] += signal * y
    return {"X": X, "y": y, "sample_domain": np.repeat(["EA", "AA"], sizes)}


def listed_twice(rng):
    """The reference's rows come twice, which would let a model remember their random labels."""
    data = population(rng, 0)
    return {name: np.concatenate([values[:N_REFERENCE], values]) for name, values in data.items()}


def donors(rng):
    """Three similar rows of each patient, who is named in `groups`."""
    data = {name: values.repeat(3, axis=0) for name, values in population(rng, 1).items()}
    data["X"] += 0.5 * rng.standard_normal(data["X"].shape)
    return data | {"groups": np.arange(len(data["y"])) // 3}


def cancers(rng):
    """The cancer sets the risk, the signal and some features. AA mostly has the one that is hard to predict."""
    domain = np.repeat(["EA", "AA"], [2 * N_REFERENCE, 2 * N_TARGET])
    cancer = np.where(
        (domain == "AA") & (rng.random(len(domain)) < 0.7), 0, rng.integers(4, size=len(domain))
    )
    y = (rng.random(len(domain)) < np.array([0.5, 0.15, 0.85, 0.3])[cancer]).astype(int)
    X = rng.standard_normal((len(y), N_FEATURES)) + 0.5 * rng.standard_normal((4, N_FEATURES))[cancer]
    X[:, 0] += np.where(cancer == 0, 0.3, 1.5) * y
    table = pd.DataFrame(X).add_prefix("p").assign(cancer=np.array(list("abcd"))[cancer])
    return {"X": table, "y": y, "sample_domain": domain}


def censored(rng):
    """One law of survival, with AA followed for half as long."""
    data = population(rng, 0, 3 * N_TARGET)
    years = rng.exponential(5 * np.exp(data["X"][:, 0]))
    followed = rng.exponential(np.where(data["sample_domain"] == "AA", 4, 8))
    return data | {"y": np.c_[np.minimum(years, followed), years < followed], "time_unit": "years"}


@cache
def glioma():
    table = pd.read_csv(shared_file("tcga_rppa_GBMLGG.csv.gz")).drop_duplicates("patient")
    table = table.assign(y=of.prognosis_labels(table.OS_time, table.OS)).dropna(subset="y")
    return table[table.ancestry == "EA"]


def random_patients(rng):
    """A random 40 of the EA patients with glioma stand in for the target."""
    table = glioma()
    domain = np.where(rng.permutation(len(table)) < N_TARGET, "AA", "EA")
    return {"X": table.loc[:, "X1433EPSILON":].drop(columns="y"), "y": table.y, "sample_domain": domain}


def synthetic(rng, preset):
    """In set 2 the groups follow one law. Set 1 is no null: the shared model does serve AA worse."""
    cohort = of.simulate.cohort(preset, random_state=rng)
    return {name: cohort[name] for name in ("X", "y", "sample_domain")}


DESIGNS = {
    "noise": partial(population, signal=0),
    "identical": partial(population, signal=1.5),
    "few_cases": partial(population, signal=2.5, positive_share=0.125),
    "listed_twice": listed_twice,
    "donors": donors,
    "cancers": cancers,
    "censored": censored,
    "random_patients": random_patients,
    "synthetic_set_2": partial(synthetic, preset=2),
    "synthetic_set_1": partial(synthetic, preset=1),
}
WITH_FIXED_SCORES = ("noise", "identical", "few_cases", "donors", "cancers", "censored")


def signs(table):
    """Where each row's interval lies, in the verdict's words: "worse" is above 0."""
    return {name: VERDICTS.of(row) for name, row in table.iterrows()}


def one_draw(design, estimator, seed):
    data = DESIGNS[design](np.random.default_rng(seed))
    experiments = ["mixture1", "mixture2"]
    if design == "noise":  # every model is then as good as any other
        experiments += ["independent1", "independent2", "source_only", "transfer"]
    settings = {"estimator": estimator, "experiments": experiments, "repeats": 3, "progress": False}
    result = of.audit(**data, **GROUPS, **settings, random_state=seed)
    found = {"audit": result.verdict}
    if design == "noise":
        found |= signs(result.contrasts.drop(index="mixture_gap"))
    if design == "censored":  # the one design whose classes are drawn, not fixed
        found |= signs(result.measures.drop(index="auroc"))
    if design == "identical" and estimator == "linear":
        why = of.discrepancy(**data, **GROUPS, n_permutations=1, random_state=seed)
        found["effects_differ"] = "worse" if why.correlation < why.chance_low else "unclear"
    if design in WITH_FIXED_SCORES and estimator == "linear":
        table = pd.DataFrame(data.pop("X"))  # its first feature is the score of a fixed model
        strata = table.get("cancer")
        found["audit_scores"] = of.audit_scores(
            table.iloc[:, 0], **data, **GROUPS, strata=strata, random_state=seed
        ).verdict
    return found


def rates(design, estimator, n_draws):
    verdicts = pd.DataFrame([one_draw(design, estimator, seed) for seed in range(n_draws)])
    return pd.DataFrame({verdict: (verdicts == verdict).mean() for verdict in ("worse", "better")})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _, draws, *choices = sys.argv
    n_draws, (estimator, *designs) = int(draws), choices or ["linear"]
    for design in designs or DESIGNS:
        show(f"{design}: share of {n_draws} draws, {estimator}", rates(design, estimator, n_draws))
