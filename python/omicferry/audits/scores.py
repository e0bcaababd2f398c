"""Audit a model that already exists, from its scores."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.resampling import MAX_LEVEL, MIN_LEVEL
from omicferry.audits.matching import CHANCE, Match, resample_patients
from omicferry.audits.patients import Patients, read_patients
from omicferry.audits.result import ScoreAudit, stacked
from omicferry.audits.service import check_threshold, measure_service
from omicferry.core.arrays import Floats
from omicferry.core.checks import as_seed, as_vector, check_range, recorded_seed
from omicferry.core.errors import InputError, counted, warn
from omicferry.data.censoring import Horizon, is_follow_up
from omicferry.data.missing import by_cohort

MIN_CASES = 2  # one case has no spread to resample


def audit_scores(
    scores: Any,
    y: Any,
    *,
    sample_domain: Any,
    target: Any,
    reference: Any,
    groups: Any = None,
    strata: Any = None,
    years: float = 3,
    time_unit: str | None = None,
    censoring: str = "weight",
    threshold: float | None = None,
    level: float = 0.95,
    random_state: Any = None,
) -> ScoreAudit:
    """Test whether a model that already exists serves a small group worse than a large one. Nothing is refitted.

    Parameters
    ----------
    scores : vector
        The model's score for each row, which it must not have been trained on. Scores from 0 to 1 are taken
        for probabilities, and only those have their calibration measured. Scores that clearly fall with the
        positive class in the reference, as risks do with survival, are reversed.
    y, sample_domain, target, reference, strata, years, time_unit, censoring
        As in `audit`.
    groups : vector, optional
        Each row's patient, whose rows count as one in the intervals.
    threshold : float, optional
        The score that divides the classes, for sensitivity and specificity. It is 0.5 for probabilities.
    level, random_state
        The intervals' coverage, and the seed of their resamples.
    """
    check_range(MIN_LEVEL, MAX_LEVEL, level=level)
    if np.ndim(scores) != 1:
        raise InputError(
            "`scores` must be one number for each row. From predict_proba, take the second column."
        )
    values = as_vector("scores", scores, len(scores), allow_missing=True)
    for name, given in {"y": y, "sample_domain": sample_domain, "groups": groups}.items():
        if np.ndim(given) and len(given) != len(values):
            raise InputError(f"`scores` has {len(values):,} values, but `{name}` has {len(given):,}.")
    horizon = Horizon(years, time_unit, censoring)
    # Equal scores do not make one sample, so only the ids may show repeats.
    ids = pd.DataFrame(
        {"blank": np.zeros(len(values))}, scores.index if isinstance(scores, pd.Series) else None
    )
    patients, rows = read_patients(
        ids,
        y,
        sample_domain=sample_domain,
        target=target,
        reference=reference,
        groups=groups,
        strata=strata,
        horizon=horizon,
    )
    values, notes = values[rows], patients.study.notes
    if (missing := np.isnan(values)).any():
        notes.append(
            f"Left out {counted(missing.sum(), 'row')} with no score{by_cohort(patients.study.domain[missing])}."
        )
        patients, values = patients.subset(~missing), values[~missing]
    counts, random_state = patients.counts(MIN_CASES), recorded_seed(random_state)
    are_probabilities = bool(values.min() >= 0 and values.max() <= 1)
    check_threshold(threshold, are_probabilities)
    settings = {
        "strata": patients.strata_name,
        "threshold": threshold,
        **(horizon._asdict() if is_follow_up(y) else {}),
    }

    resamples, tables = resample_patients(patients, as_seed(random_state)), {}
    if _runs_backwards(values, patients, resamples):
        notes.append(
            "The scores fall with the positive class, so they were read as scores of the negative one."
        )
        warn(notes[-1])
        top = 1.0 if are_probabilities else 0.0
        values = top - values
        if threshold is not None:  # a score on the threshold stays on its side
            threshold = np.nextafter(top - threshold, np.inf)
    for label in patients.targets:
        match = Match(patients, label, resamples, level)
        tables[label] = {"measures": measure_service(match, values[None], are_probabilities, threshold)}
        notes += match.notes()
    return ScoreAudit(
        **stacked(tables),
        counts=counts,
        notes=notes,
        level=level,
        settings=settings | {"random_state": random_state},
    )


def _runs_backwards(values: Floats, patients: Patients, resamples: Floats) -> bool:
    """Read as they are, such scores would turn a group that is served worse into one served better."""
    for view in (patients, replace(patients, stratum=np.zeros_like(patients.stratum))):
        alone = Match(view, patients.reference, resamples, MAX_LEVEL)
        auroc = alone.aurocs(values[None], "reference").interval
        if auroc.high < CHANCE or auroc.low > CHANCE:
            return auroc.high < CHANCE
    return False
