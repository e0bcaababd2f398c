"""The recommended estimators beside their peers on simulations and GTEx, and their intervals and verdicts.

Usage: recommended.py [SECTION...]
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from designs import GLMTRANS_DESIGNS, OTHER_DESIGNS, glmtrans_task, other_task, small_task
from peers import Peers
from tasks import Task, brain_tasks, paper_task, run_sections, show, small_target_task

FAMILY_WISE_LEVEL = 0.05


def errors(tasks: Iterable[Task], methods: list[str], measure: Callable[[Task, Any], float]) -> pd.DataFrame:
    """By the tasks' name, our mean error and each installed peer's."""
    peers = Peers()
    methods = peers.installed(*methods)
    rows = [
        {"task": task.name, "ours": measure(task, task.fit())}
        | {method: measure(task, peers.fit(method, task)) for method in methods}
        for task in tasks
    ]
    return pd.DataFrame(rows).groupby("task", sort=False).mean()


def with_ratio(table: pd.DataFrame) -> pd.DataFrame:
    """Adds our error over the best peer's."""
    return table.assign(ratio=table.ours / table.drop(columns="ours").min(axis=1))


def paper() -> None:
    laws = ("normal", "t", "contaminated", "gross")
    tasks = (paper_task(10 * k + draw, k, law) for law, k, draw in product(laws, (2, 5, 8), range(2)))
    table = errors(tasks, ["cv.glmnet", "glmtrans", "trans_lasso"], Task.estimation_error)
    show("Squared l2 error, 6 draws", with_ratio(table))


def other() -> None:
    tasks = (other_task(name, draw) for name, draw in product(OTHER_DESIGNS, range(2)))
    table = errors(tasks, ["cv.glmnet", "glmtrans"], Task.estimation_error)
    show("Squared l2 error, 2 draws", with_ratio(table))


def no_useful_source() -> None:
    tasks = [
        *(other_task("none_useful", draw) for draw in range(30)),
        *(paper_task(draw, 0) for draw in range(30)),
    ]
    show("Squared l2 error, 30 draws", with_ratio(errors(tasks, ["cv.glmnet"], Task.estimation_error)))


def gtex() -> None:
    suites = {"JAM2": brain_tasks(), "small target": map(small_target_task, range(100))}
    rows = {}
    for name, tasks in suites.items():
        ratio = with_ratio(errors(tasks, ["cv.glmnet"], Task.test_error)).ratio
        rows[name] = len(ratio), np.exp(np.log(ratio).mean()), np.log(ratio).sem(), (ratio <= 1.05).mean()
    columns = ["n", "geometric mean", "error of its log", "share at most 1.05"]
    show("Test error relative to cv.glmnet", pd.DataFrame(rows, columns).T)


def families() -> None:
    for family in ("binomial", "poisson"):
        tasks = (
            replace(glmtrans_task(family, draw, **design), name=name)
            for (name, design), draw in product(GLMTRANS_DESIGNS.items(), range(4))
        )
        show(f"Test deviance, {family}, 4 draws", errors(tasks, ["cv.glmnet", "glmtrans"], Task.test_error))


def intervals(task: Task) -> dict[str, Any]:
    """Whether the intervals cover, and whether any zero coefficient passes Bonferroni's threshold."""
    summary, zero = task.fit().summary(), task.coef == 0
    covered = ((summary.low <= task.coef) & (task.coef <= summary.high)).to_numpy()
    return {
        "design": task.name,
        "non-zero": covered[~zero].mean(),
        "zero": covered[zero].mean(),
        "feature 0": covered[0],
        "false hit": (summary.p_value[zero] < FAMILY_WISE_LEVEL / len(zero)).any(),
    }


def show_coverage(title: str, tasks: Iterable[Task]) -> None:
    by_design = pd.DataFrame(map(intervals, tasks)).groupby("design", sort=False)
    show(title, by_design.mean().assign(draws=by_design.size(), non_zero_error=by_design["non-zero"].sem()))


def coverage() -> None:
    tasks = [paper_task(draw, 5, law) for law, draw in product(("normal", "t", "gross"), range(10))]
    tasks += [other_task(*case) for case in product(("scattered", "factor", "none_useful"), range(10))]
    tasks += [
        glmtrans_task(family, draw, **GLMTRANS_DESIGNS["models help"])
        for family, draw in product(("binomial", "poisson"), range(20))
    ]
    show_coverage("Coverage of 95% intervals", tasks)


def hard_coverage() -> None:
    designs: dict[str, dict[str, Any]] = {
        "four rows a donor": {"rows_per_donor": 4},
        "unequal noise": {"unequal_noise": True},
        "hazard ratios": {"family": "cox"},
    }
    tasks = (small_task(name, draw, **design) for name, design in designs.items() for draw in range(100))
    show_coverage("Coverage of 95% intervals", tasks)


def noise_sources() -> None:
    rows = []
    for family, n_useful, draw in product(("gaussian", "binomial", "cox"), (0, 4), range(100)):
        used = (
            small_task("noise", draw, family, n_useful, n_noise=4)
            .fit()
            .source_report_.set_index("source")
            .used
        )
        useful = used.index <= n_useful
        rows.append((family, n_useful, used[~useful].mean(), used[useful].mean()))
    table = pd.DataFrame(rows, columns=["family", "useful sources", "noise", "useful"])
    show("Share of sources used, 100 draws", table.groupby(["family", "useful sources"], sort=False).mean())


if __name__ == "__main__":
    run_sections(paper, other, no_useful_source, gtex, families, coverage, hard_coverage, noise_sources)
