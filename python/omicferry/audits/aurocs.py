"""From held-out scores to each experiment's AUROC, and the contrasts between them.

Resampling holds the trained models fixed. But a tested patient also helps to train the models that score
the others, so a pair that is alike by chance counts twice. Where features say nothing, that adds to the
variance of an AUROC the share of the training rows that it tests, and less where they say more. Between
two groups that one model serves, this part cancels.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from omicferry.assess.intervals import Interval
from omicferry.assess.resampling import percentile_interval
from omicferry.audits.across import CONTRASTS
from omicferry.audits.experiments import EXPERIMENTS, MIXTURE, OPTIMISTIC, PAPER_METHODS, SOURCE_ONLY
from omicferry.audits.matching import Aurocs, Match
from omicferry.core.arrays import Floats
from omicferry.core.errors import counted, warn

MAX_WIDENING = np.sqrt(2)  # of an interval, by retraining


class ExperimentResult(NamedTuple):
    """One experiment's result."""

    aurocs: Aurocs
    interval: Interval  # retraining included
    n_rows: int
    note: str


def score_experiment(match: Match, name: str, scores: Floats) -> ExperimentResult:
    """`scores` are its model's, as repeats x all rows."""
    model, group = EXPERIMENTS[name]
    aurocs, n_rows, note = match.aurocs(scores, group), int(match.members[group].sum()), ""
    if n_lost := np.isnan(aurocs.by_repeat).sum():
        note = (
            f"training diverged or went constant in {counted(n_lost, 'repeat')}, which the AUROC leaves out"
        )
        if not (match.has_both_classes(group) and match.has_both_classes("reference")):
            note = "a group has one class only" if n_rows else "no stratum has both classes of both groups"
    tested_share = 0.0 if model == SOURCE_ONLY else 1.0  # of the model's training rows
    if model == MIXTURE:
        tested_share = n_rows / match.patients.known.sum()
    return ExperimentResult(
        aurocs, aurocs.interval.widened(np.sqrt(1 + tested_share)).clipped(0, 1), n_rows, note
    )


def _best_of(scored: dict[str, ExperimentResult]) -> ExperimentResult:
    """The paper's index."""
    best = max(PAPER_METHODS, key=lambda name: np.nan_to_num(scored[name].interval.estimate))
    return scored[best]._replace(note=f"optimistic: {best} was picked by its test AUROC")


def _contrast(name: str, scored: dict[str, ExperimentResult], level: float) -> Interval:
    terms = CONTRASTS[name]
    if all(EXPERIMENTS[term].tested == "target" for term in terms):  # paired, on the same patients
        resampled = sum(weight * scored[term].aurocs.by_resample for term, weight in terms.items())
        return percentile_interval(np.asarray(resampled), level).widened(MAX_WIDENING)
    one_model = all(EXPERIMENTS[term].model == MIXTURE for term in terms)
    sides = {"reference": np.zeros(len(Interval._fields)), "target": np.zeros(len(Interval._fields))}
    for term, weight in terms.items():  # adding limits takes a group's experiments for fully correlated
        interval = scored[term].aurocs.interval if one_model else scored[term].interval
        sides[EXPERIMENTS[term].tested] += abs(weight) * np.array(interval)
    return Interval(*sides["reference"]).minus(Interval(*sides["target"]))


def tabulate(
    scored: dict[str, ExperimentResult], names: list[str], repeats: int, level: float
) -> dict[str, pd.DataFrame]:
    """An audit's `summary`, `contrasts` and `scores`, of the experiments with these `names`."""
    shown = {name: _best_of(scored) if name == OPTIMISTIC else scored[name] for name in names}
    if troubled := [f"{name}: {one.note}" for name, one in shown.items() if one.note and name != OPTIMISTIC]:
        warn(f"Some experiments could not be scored in full ({'; '.join(troubled)}).")
    summary = {name: [*one.interval, one.n_rows, one.note] for name, one in shown.items()}
    contrasts = {
        name: _contrast(name, shown, level)
        for name, terms in CONTRASTS.items()
        if terms.keys() <= shown.keys()
    }
    scores = pd.DataFrame(
        {name: pd.Series(one.aurocs.by_repeat) for name, one in shown.items()}, range(repeats)
    )
    if SOURCE_ONLY in scores:  # no partition changes it
        scores[SOURCE_ONLY] = scores[SOURCE_ONLY].iloc[0]
    return {
        "summary": pd.DataFrame.from_dict(
            summary, "index", columns=["auroc", "low", "high", "n", "note"]
        ).rename_axis("experiment"),
        "contrasts": pd.DataFrame(
            list(contrasts.values()), pd.Index(contrasts, name="contrast"), Interval._fields, float
        ),
        "scores": scores.set_axis(pd.RangeIndex(1, repeats + 1, name="repeat")),
    }
