"""How one model serves a target and the reference: ranking, calibration, and errors at a threshold."""

import numpy as np
import pandas as pd
from scipy.special import logit

from omicferry.assess.intervals import Interval, mean_interval, share_interval, slope_interval
from omicferry.audits.matching import Match
from omicferry.audits.patients import NEGATIVE, POSITIVE
from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import check_range

EVEN_ODDS = 0.5  # the default threshold for probabilities
MIN_PROBABILITY = 1e-6  # keeps log odds finite
GROUPS = ("target", "reference")
COLUMNS = [
    *(f"{group}_{part}" for group in GROUPS for part in Interval._fields),
    "difference",
    "low",
    "high",
]


def check_threshold(threshold: float | None, are_probabilities: bool) -> None:
    if threshold is not None:
        low, high = (0, 1) if are_probabilities else (-np.inf, np.inf)
        check_range(low, high, threshold=threshold)


def no_measures() -> pd.DataFrame:
    return pd.DataFrame([], pd.Index([], name="measure"), COLUMNS, float)


def measure_service(
    match: Match, scores: Floats, are_probabilities: bool, threshold: float | None
) -> pd.DataFrame:
    """A row per measure: its value in each group, and the reference's minus the target's, with intervals.

    `scores` are repeats x all rows.
    """
    if threshold is None and are_probabilities:
        threshold = EVEN_ODDS
    aurocs = {group: match.aurocs(scores, group).interval for group in GROUPS}
    scores = scores[~np.isnan(scores[:, match.members["both"]]).any(axis=1)]
    ours, theirs = (
        {"auroc": aurocs[group]} | _measures(match, scores, group, are_probabilities, threshold)
        for group in GROUPS
    )
    rows = {name: [*ours[name], *theirs[name], *theirs[name].minus(ours[name])] for name in ours}
    return pd.DataFrame.from_dict(rows, "index", float, COLUMNS).rename_axis("measure")


def _measures(
    match: Match, scores: Floats, group: str, are_probabilities: bool, threshold: float | None
) -> dict[str, Interval]:
    study, members = match.patients.study, np.flatnonzero(match.members[group])

    def share(hits: np.ndarray, rows: Ints) -> Interval:
        if not hits.size:
            return Interval()
        return share_interval(hits.mean(axis=0), match.weights(rows), study.donors[rows], match.level)

    found = {"positive_share": share(study.y[None, members], members)}
    if are_probabilities:
        found |= _calibration(match, scores[:, members], members)
    if threshold is not None:
        positives, negatives = (members[study.y[members] == k] for k in (POSITIVE, NEGATIVE))
        found["sensitivity"] = share(scores[:, positives] >= threshold, positives)
        found["specificity"] = share(scores[:, negatives] < threshold, negatives)
    return found


def _calibration(match: Match, probabilities: Floats, rows: Ints) -> dict[str, Interval]:
    """Each repeat's errors count, not those of the mean over repeats, which no one model would make."""
    names = ("brier", "calibration_bias", "calibration_slope")
    if not probabilities.size:
        return dict.fromkeys(names, Interval())
    study = match.patients.study
    y, weights, donors = (
        np.tile(values, len(probabilities))
        for values in (study.y[rows], match.weights(rows), study.donors[rows])
    )
    errors = probabilities.ravel() - y
    log_odds = logit(probabilities.ravel().clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    intervals = (
        mean_interval(errors**2, weights, donors, match.level).clipped(0, 1),
        mean_interval(errors, weights, donors, match.level),
        slope_interval(log_odds, y, weights, donors, match.level),
    )
    return dict(zip(names, intervals, strict=True))
