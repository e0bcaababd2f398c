"""The one loop that trains on some rows and predicts others."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats, Ints
from omicferry.core.errors import one_warning_per_cause
from omicferry.core.parallel import Workers, stop_if_interrupted
from omicferry.core.sharing import sharing
from omicferry.data.study import Study

KEYS = {"method": object, "target": object, "control": bool, "repeat": int, "fold": int, "lender": object}


class Trial(NamedTuple):
    """One fit, and the rows of the study that it trains on and predicts."""

    method: str
    target: Any
    train: Ints
    test: Ints
    seed: int
    fold: int = 0
    repeat: int = 0
    control: bool = False  # the method without its sources
    lender: Any = None  # the method with this source only


class Prediction(NamedTuple):
    values: Floats  # by row, or rows x outputs; NaN if the fit failed
    sources_used: dict[Any, bool] | None = None


class CrossFit(NamedTuple):
    """Two long tables, in the order of the tasks. Both have the trial's `KEYS` as columns."""

    held_out: pd.DataFrame  # and `row` (of the study), `observed`, `predicted`; a matrix has numbered columns
    sources: pd.DataFrame  # and `source`, `used`


def cross_fit(
    study: Study,
    trials: Sequence[Trial],
    predict: Callable[[Trial], Prediction],
    workers: Workers,
    together: Sequence[Collection[str]] = (),
) -> CrossFit:
    """Run `predict` on every trial. It must learn from the trial's training rows alone.

    Each set of methods in `together` has work in common, which a second process would repeat. So all its
    trials are one task. These long tasks go first.
    """
    tasks = [task for methods in together if (task := [one for one in trials if one.method in methods])]
    tasks += [[trial] for trial in trials if not any(trial.method in methods for methods in together)]
    with one_warning_per_cause(), sharing(), workers:
        predictions = list(chain.from_iterable(workers.map(partial(_predict_each, predict), tasks)))
    trials = list(chain.from_iterable(tasks))
    rows = np.concatenate([trial.test for trial in trials])
    predicted = np.concatenate([prediction.values for prediction in predictions], dtype=float)
    held_out = _keys(trials, [len(trial.test) for trial in trials]) | {"row": rows}
    held_out |= _columns("observed", study.y[rows]) | _columns("predicted", predicted)
    reports = [prediction.sources_used or {} for prediction in predictions]
    sources = _keys(trials, [len(report) for report in reports]) | {
        "source": pd.Series([source for report in reports for source in report], dtype=object),
        "used": np.array([used for report in reports for used in report.values()], bool),
    }
    return CrossFit(pd.DataFrame(held_out), pd.DataFrame(sources))


def _predict_each(predict: Callable[[Trial], Prediction], trials: list[Trial]) -> list[Prediction]:
    predictions = []
    for trial in trials:
        stop_if_interrupted()
        predictions.append(predict(trial))
    return predictions


def predicted_matrix(held_out: pd.DataFrame) -> Floats:
    return held_out.filter(like="predicted").to_numpy()


def _columns(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return (
        {name: values} if values.ndim == 1 else {f"{name}_{k}": column for k, column in enumerate(values.T)}
    )


def _keys(trials: Sequence[Trial], sizes: list[int]) -> dict[str, Any]:
    return {
        key: np.array([getattr(trial, key) for trial in trials], dtype).repeat(sizes)
        for key, dtype in KEYS.items()
    }
