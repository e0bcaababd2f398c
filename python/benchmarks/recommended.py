"""The recommended estimators beside their peers, and the coverage of their intervals.

Usage: recommended.py [SECTION...]. The estimator was designed on other seeds and genes than these.
"""

import sys
import warnings
from itertools import product

import numpy as np
import omicferry as of
import pandas as pd
from designs import GLMTRANS_DESIGNS, OTHER_DESIGNS, glmtrans_task, other_task
from peers import Peers
from tasks import Task, brain_tasks, paper_task, show, small_target_task


def recommended(task):
    if task.family == "binomial":
        model = of.TransferClassifier(0, random_state=0)
    else:
        model = of.TransferRegressor(0, "poisson" if task.family == "poisson" else "t", random_state=0)
    return model.fit(task.X, task.y, sample_domain=task.cohort)


def errors(peers, tasks, methods, measure):
    """A row per task, with our error and each installed peer's."""
    methods = [method for method in methods if method in peers.available]
    rows = [
        {"task": task.name, "ours": measure(task, recommended(task))}
        | {method: measure(task, peers.fit(method, task)) for method in methods}
        for task in tasks
    ]
    return pd.DataFrame(rows)


def paper(peers):
    laws = ("normal", "t", "contaminated", "gross")
    tasks = (paper_task(10 * k + draw, k, law) for law, k, draw in product(laws, (2, 5, 8), range(2)))
    table = errors(peers, tasks, ["cv.glmnet", "glmtrans", "trans_lasso"], Task.estimation_error)
    table = table.groupby("task", sort=False).mean()
    show("Squared l2 error, 6 draws", table.assign(ratio=table.ours / table.iloc[:, 1:].min(axis=1)))


def other(peers):
    tasks = (other_task(name, draw) for name, draw in product(OTHER_DESIGNS, range(2)))
    table = (
        errors(peers, tasks, ["cv.glmnet", "glmtrans"], Task.estimation_error)
        .groupby("task", sort=False)
        .mean()
    )
    show("Squared l2 error, 2 draws", table.assign(ratio=table.ours / table.iloc[:, -1]))


def no_useful_source(peers):
    tasks = [
        *(other_task("none_useful", draw) for draw in range(30)),
        *(paper_task(draw, 0) for draw in range(30)),
    ]
    table = errors(peers, tasks, ["cv.glmnet"], Task.estimation_error).groupby("task").mean()
    show("Squared l2 error, 30 draws", table.assign(ratio=table.ours / table["cv.glmnet"]))


def gtex(peers):
    suites = {"JAM2": brain_tasks(), "small target": map(small_target_task, range(100))}
    rows = {}
    for name, tasks in suites.items():
        table = errors(peers, tasks, ["cv.glmnet"], Task.test_error).groupby("task").mean()
        ratio = table.ours / table["cv.glmnet"]
        rows[name] = len(ratio), np.exp(np.log(ratio).mean()), np.log(ratio).sem(), (ratio <= 1.05).mean()
    columns = ["n", "geometric mean", "error of its log", "share at most 1.05"]
    show("Test error relative to cv.glmnet", pd.DataFrame(rows, columns).T)


def families(peers):
    for family in ("binomial", "poisson"):
        tasks = []
        for (name, design), draw in product(GLMTRANS_DESIGNS.items(), range(4)):
            tasks.append(glmtrans_task(family, draw, **design))
            tasks[-1].name = name
        table = (
            errors(peers, tasks, ["cv.glmnet", "glmtrans"], Task.test_error)
            .groupby("task", sort=False)
            .mean()
        )
        show(f"Test deviance, {family}, 4 draws", table)


def coverage(_):
    suites = {law: [paper_task(draw, 5, law) for draw in range(20)] for law in ("normal", "t", "gross")}
    suites |= {
        name: [other_task(name, draw) for draw in range(20)]
        for name in ("scattered", "factor", "none_useful")
    }
    for family in ("binomial", "poisson"):
        suites[family] = [
            glmtrans_task(family, draw, **GLMTRANS_DESIGNS["models help"]) for draw in range(40)
        ]
    rows = []
    for name, tasks in suites.items():
        for task in tasks:
            summary = recommended(task).summary()
            covered = ((summary.low <= task.coef) & (task.coef <= summary.high)).to_numpy()
            rows.append(
                (
                    name,
                    covered[task.coef != 0].mean(),
                    covered[task.coef == 0].mean(),
                    summary.std_error.mean(),
                )
            )
    table = pd.DataFrame(rows, columns=["design", "non-zero", "zero", "std_error"])
    show("Coverage of 95% intervals", table.groupby("design", sort=False).mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {part.__name__: part for part in (paper, other, no_useful_source, gtex, families, coverage)}
    peers = Peers()
    for name in sys.argv[1:] or sections:
        sections[name](peers)
