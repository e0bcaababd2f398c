"""Descriptions of censored times. `y` has the columns time and event."""

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats

ROUND_STEPS = (1, 2, 2.5, 5, 10)
MAX_TIMES = 40
RISK_GROUPS = {2: ("low", "high"), 3: ("low", "middle", "high")}
ROWS_FOR_THREE_GROUPS = 90
PAIRS_AT_ONCE = 2**22


def coarse_times(end: float) -> Floats:
    """Evenly spaced round times from 0 to just past `end`, which give no one's own time away."""
    power = 10 ** np.floor(np.log10(end / MAX_TIMES))
    step = next(power * size for size in ROUND_STEPS if end <= power * size * MAX_TIMES)
    return step * np.arange(end // step + 2)


def kaplan_meier(y: Floats, weight: Floats, times: Floats) -> Floats:
    """The probability of no event up to and including each of the `times`."""
    time, event = y.T
    distinct, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, weight)[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - np.bincount(place, weight * event) / at_risk)
    return np.append(1.0, survival)[np.searchsorted(distinct, times, "right")]


def risk_group_curves(y: Floats, risk: Floats, weight: Floats, times: Floats) -> pd.DataFrame:
    """Kaplan-Meier curves of equal groups by `risk`, at those `times` that each group's follow-up reaches."""
    names = RISK_GROUPS[3 if len(y) >= ROWS_FOR_THREE_GROUPS else 2]
    time, _ = y.T
    curves = []
    for name, rows in zip(names, np.array_split(np.argsort(risk, kind="stable"), len(names)), strict=True):
        reached = times[: np.searchsorted(times, time[rows].max()) + 1]
        survival = kaplan_meier(y[rows], weight[rows], reached)
        curves.append(pd.DataFrame({"risk": name, "rows": len(rows), "time": reached, "survival": survival}))
    return pd.concat(curves, ignore_index=True).astype({"risk": object})


def concordance(y: Floats, risk: Floats, weights: Floats) -> Floats:
    """Harrell's C under each column of `weights`. A row censored at an event's very time outlived it."""
    time, event = y.T
    agreeing, comparable = np.zeros((2, weights.shape[1]))
    events = np.flatnonzero(event)
    for rows in np.array_split(events, len(events) * len(y) // PAIRS_AT_ONCE + 1):
        later = (time > time[rows, None]) | (time == time[rows, None]) & (event == 0)
        credit = (np.sign(risk[rows, None] - risk) + 1) / 2
        agreeing += ((later * credit) @ weights * weights[rows]).sum(axis=0)
        comparable += (later @ weights * weights[rows]).sum(axis=0)
    return np.divide(agreeing, comparable, out=np.full(len(agreeing), np.nan), where=comparable > 0)
