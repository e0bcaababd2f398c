"""From held-out predictions to each method's errors and scores, and each source's gain."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.assess import scores
from omicferry.assess.cross_fit import predicted_matrix
from omicferry.assess.errors import HeldOut, log_ratio
from omicferry.assess.intervals import Interval
from omicferry.comparisons.trials import CONSTANT
from omicferry.comparisons.verdicts import by_discovery, by_interval
from omicferry.data.study import Study
from omicferry.families import Family

RELATIVE = ("relative_error", "low", "high")
EFFECT = ("source_effect", "source_low", "source_high")
COUNTS = ("n", "events")  # these add up over targets; the other measures are averaged


class Tested(NamedTuple):
    """All the predictions for one target."""

    methods: dict[str, HeldOut]  # the reference first
    alone: dict[str, HeldOut]  # without sources
    by_lender: dict[Any, HeldOut]  # the judged method, with one source


def by_target(study: Study, family: Family, held_out: pd.DataFrame) -> dict[Any, Tested]:
    found: dict[Any, Tested] = defaultdict(lambda: Tested({}, {}, {}))
    eta, donors = predicted_matrix(held_out), study.donors
    places = defaultdict(list)
    for place, key in enumerate(
        zip(*(held_out[name] for name in ("target", "method", "control", "lender")), strict=True)
    ):
        places[key].append(place)
    for (target, method, control, lender), own in places.items():
        rows = held_out.row.to_numpy()[own]
        part = HeldOut(family, study.y[rows], eta[own], study.offset[rows], study.weight[rows], donors[rows])
        if pd.notna(lender):
            found[target].by_lender[lender] = part
        else:
            (found[target].alone if control else found[target].methods)[method] = part
    return dict(found)


def _borrowing(ours: list[HeldOut], method: str, targets: Sequence[Tested], level: float) -> dict[str, float]:
    """What the sources did for `method`, and how it then does against no features at all."""
    effect = dict.fromkeys((*EFFECT, "p_value"), np.nan)
    if method in targets[0].alone:
        change = log_ratio(ours, [target.alone[method] for target in targets])
        effect = dict(zip(effect, (*change.ratio(level), change.p_value), strict=True))
    over_constant = log_ratio(ours, [target.alone[CONSTANT] for target in targets])
    return effect | {"over_constant": over_constant.ratio(level).estimate}


def _measures(rows: HeldOut, level: float, seed: int) -> dict[str, float]:
    score = dict(zip(score_columns(rows.family), scores.score(rows, level, seed), strict=True))
    return scores.sizes(rows) | score | scores.calibration(rows)


def score_columns(family: Family) -> list[str]:
    name = scores.score_name(family)
    return [name, f"{name}_low", f"{name}_high"]


def _pooled(measures: pd.DataFrame, family: Family) -> dict[str, float]:
    """One method's measures over the targets, which have a row each."""
    pooled = {name: values.sum() if name in COUNTS else values.mean() for name, values in measures.items()}
    score = Interval.mean_of(measures[score_columns(family)].to_numpy())
    return pooled | dict(zip(score_columns(family), score, strict=True))


def _table(targets: Sequence[Tested], measures: dict[str, dict[str, float]], level: float) -> pd.DataFrame:
    references = [next(iter(target.methods.values())) for target in targets]
    rows = []
    for method, own in measures.items():
        ours = [target.methods[method] for target in targets]
        relative = dict(zip(RELATIVE, log_ratio(ours, references).ratio(level), strict=True))
        rows.append(relative | own | _borrowing(ours, method, targets, level))
    table = pd.DataFrame(rows, pd.Index(list(measures), name="method"))
    return table.assign(verdict=by_interval(table))


def summarise(
    targets: dict[Any, Tested], family: Family, level: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each method; and one for each target and method."""
    measures = {
        label: {method: _measures(rows, level, seed) for method, rows in target.methods.items()}
        for label, target in targets.items()
    }
    tables = {label: _table([target], measures[label], level) for label, target in targets.items()}
    each, first = pd.concat(tables, names=["target"]).reset_index(), next(iter(tables.values()))
    if len(tables) == 1:
        return first, each
    pooled = {
        method: _pooled(pd.DataFrame([own[method] for own in measures.values()]), family)
        for method in first.index
    }
    return _table(list(targets.values()), pooled, level), each


def _with_each_lender(target: Tested, lenders: Collection[Any], judged: str) -> dict[Any, HeldOut]:
    """A lone source needs no fit of its own."""
    return dict.fromkeys(lenders, target.methods[judged]) if len(lenders) == 1 else target.by_lender


def source_gains(
    targets: dict[Any, Tested], lenders: Mapping[Any, Collection[Any]], judged: str | None, level: float
) -> pd.DataFrame:
    """The judged method's error with each source by itself, over its error with none."""
    rows = []
    if judged is not None:
        rows = [
            {"target": label, "method": judged, "source": source} | _borrowing([own], judged, [target], level)
            for label, target in targets.items()
            for source, own in _with_each_lender(target, lenders[label], judged).items()
        ]
    table = pd.DataFrame(rows, columns=["target", "method", "source", *EFFECT, "p_value", "over_constant"])
    return table.join(by_discovery(table, 1 - level)).drop(columns=["p_value", "over_constant"])


def calibration_table(targets: dict[Any, Tested]) -> pd.DataFrame:
    return pd.DataFrame(
        {"target": label, "method": method} | group
        for label, target in targets.items()
        for method, rows in target.methods.items()
        for group in scores.calibration_bins(rows)
    )
