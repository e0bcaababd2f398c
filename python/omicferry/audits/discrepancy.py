"""Why a model may serve one group worse: do the features differ, or their effects?"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from omicferry.assess.result import Result, Section
from omicferry.audits.patients import N_OUTCOMES, Patients, read_patients
from omicferry.core.checks import as_generator, check_range
from omicferry.core.errors import InputError
from omicferry.data import differences
from omicferry.data.censoring import is_follow_up

SIGNIFICANCE = 0.05
N_STRONGEST = 10
MIN_ROWS = 2
N_SUBSETS = 39  # so that a correlation below all of theirs has p = 0.025
MAX_SPREAD_RATIO = 2.0  # beyond it, random subsets are no baseline for the target


@dataclass
class Discrepancy(Result):
    """The result of `discrepancy`.

    Attributes
    ----------
    features : DataFrame
        By feature: `t` (target minus reference), `p_value`, `q_value` (Benjamini-Hochberg), and each
        group's logistic coefficient.
    share_different : float
        The share of features with p < 0.05. Chance alone gives 0.05.
    n_discoveries : int
        The features with q < 0.05.
    correlation : float
        Pearson's, of the two groups' coefficients. Few target rows pull it towards 0.
    chance_correlation, chance_low, chance_high : float
        The median, least and greatest of that correlation for 39 random subsets of the patients, each with
        the target's count in every class and stratum. Below `chance_low`, the effects differ (p = 0.025).
        NaN if the features' spreads differ more than twofold between the groups.
    notes : list of str
        What was left out or imputed.
    """

    features: pd.DataFrame
    share_different: float
    n_discoveries: int
    correlation: float
    chance_correlation: float
    chance_low: float
    chance_high: float
    notes: list[str]
    settings: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return " ".join(self.findings())

    @property
    def _groups(self) -> str:
        return f"{self.settings['target']} and {self.settings['reference']}"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"discrepancy": self.features}

    def findings(self) -> list[str]:
        verdict = (
            "the effects differ"
            if self.correlation < self.chance_low
            else "this shows no difference in effects"
        )
        effects = (
            f"The correlation of their logistic coefficients is {self.correlation:.2f}. Random subsets of the same "
            f"size give {self.chance_correlation:.2f} ({self.chance_low:.2f} to {self.chance_high:.2f}), so {verdict}."
        )
        return [
            f"{self.share_different:.0%} of features differ between {self._groups} at p < {SIGNIFICANCE}, and "
            f"{self.n_discoveries} at a false discovery rate of {SIGNIFICANCE:.0%}.",
            "Their logistic coefficients cannot be compared." if np.isnan(self.chance_low) else effects,
        ]

    def figure(self, ax: Any = None) -> Any:
        """Draw the target's coefficients against the reference's. Returns the figure."""
        from omicferry.audits import figures

        return figures.discrepancy(self, ax)

    def title(self) -> str:
        return f"Why {self._groups} may differ"

    def sections(self) -> list[Section]:
        strongest = self.features.sort_values("t", key=np.abs, ascending=False).head(N_STRONGEST)
        names = {"p_value": "p", "q_value": "q"} | {
            f"coef_{role}": f"Coefficient in {self.settings[role]}" for role in ("target", "reference")
        }
        return [Section(self.title(), f"{self} These differ most:", table=strongest.rename(columns=names))]


def discrepancy(
    X: Any,
    y: Any,
    *,
    sample_domain: Any,
    target: Any,
    reference: Any,
    groups: Any = None,
    strata: Any = None,
    n_permutations: int = 10_000,
    random_state: Any = None,
) -> Discrepancy:
    """Measure how two groups differ in their features, and in how features relate to the label.

    Parameters
    ----------
    X, y, sample_domain
        Features, binary labels and each row's group.
    target, reference : label
        The groups to compare.
    groups : vector, optional
        Each row's patient. Only a patient's first row is used.
    strata
        As in `audit`. Features are centred, and groups shuffled, within these.
    n_permutations : int
        Shuffles of the groups for the t-tests.
    random_state : int, optional
        Seeds them, and the random subsets.
    """
    check_range(1, n_permutations=n_permutations, whole=True)
    if np.ndim(target) or is_follow_up(y):
        raise InputError(
            "`discrepancy` takes one `target`, and two classes such as those of `prognosis_labels`."
        )
    patients, _ = read_patients(
        X, y, sample_domain=sample_domain, target=target, reference=reference, groups=groups, strata=strata
    )
    return _measure(patients, target, n_permutations, as_generator(random_state))


def _measure(patients: Patients, target: Any, n_permutations: int, rng: np.random.Generator) -> Discrepancy:
    patients = patients.subset(~pd.Series(patients.study.donors).duplicated().to_numpy())
    stratum = patients.stratum
    study = patients.label_columns.as_indicators(patients.study, np.arange(len(stratum))).imputed()
    in_target, notes = study.in_cohort(target), list(study.notes)
    if min(in_target.sum(), (~in_target).sum()) < MIN_ROWS:
        raise InputError("Each group needs at least two usable rows.")
    Z = differences.standardised(differences.centred_within(study.X, stratum))
    t, p_values = differences.permutation_t_tests(Z, in_target, n_permutations, rng, stratum)
    ours, theirs = (
        differences.logistic_coefficients(Z[rows], study.y[rows]) for rows in (in_target, ~in_target)
    )
    if np.isnan([ours, theirs]).any():
        notes.append("A group has one class only, so it has no logistic coefficients.")
    columns = {"t": t, "p_value": p_values, "q_value": false_discovery_control(p_values)}
    table = pd.DataFrame(
        columns | {"coef_target": ours, "coef_reference": theirs}, pd.Index(study.features, name="feature")
    )
    correlation, by_chance = table.coef_target.corr(table.coef_reference, min_periods=2), np.array([np.nan])
    if not np.isnan(correlation):
        cells = N_OUTCOMES * stratum + study.y.astype(int)
        subsets = differences.shuffles(in_target, cells, N_SUBSETS, rng)
        usual_gap = np.median([differences.spread_gap(Z, subset) for subset in subsets])
        if differences.spread_gap(Z, in_target) > usual_gap + np.log(MAX_SPREAD_RATIO):
            notes.append("The groups' features differ too much in spread for their effects to be compared.")
        else:
            by_chance = differences.chance_correlations(Z, study.y, subsets)
    return Discrepancy(
        features=table,
        share_different=float((p_values < SIGNIFICANCE).mean()),
        n_discoveries=int((table.q_value < SIGNIFICANCE).sum()),
        correlation=float(correlation),
        chance_correlation=float(np.median(by_chance)),
        chance_low=float(by_chance.min()),
        chance_high=float(by_chance.max()),
        notes=notes,
        settings={"target": target, "reference": patients.reference},
    )
