"""Speed of the linear estimators beside their peers, one thread each, with held-out errors."""

import os
import subprocess
import sys
import warnings

import numpy as np
import omicferry as of
import pandas as pd
from peers import Peers
from sklearn.linear_model import LassoCV
from tasks import Task, brain_tasks, gtex, paper_task, show, timed
from threadpoolctl import threadpool_limits

SHAPES = [
    (150, 500, 16, 20),
    (1000, 2000, 50, 3),
    (200, 20000, 16, 4),
    (15000, 1300, 16, 1),
    (15000, 1300, 1000, 1),
]
TRANSFER = {"TransPtLR": of.TransPtLR, "TransferRegressor": of.TransferRegressor}


def single_cohort_tasks():
    for n, p, s, draws in SHAPES:
        design = {"n_sources": 0, "n_target": n, "n_features": p, "n_informative": s}
        yield f"{n} x {p}, {s} effects", (paper_task(seed, 0, **design) for seed in range(draws))
    yield "GTEx brain tissues", brain_tasks(all_folds=False)
    values = gtex()[1].to_numpy()
    train, test = np.delete(values, np.s_[::5], 0), values[::5]
    yield (
        "GTEx, all tissues",
        [Task("", train[:, 1:], train[:, 0], np.zeros(len(train)), test[:, 1:], test[:, 0])],
    )


def single_cohort(peers):
    seconds, errors = [], []
    for name, tasks in single_cohort_tasks():
        for task in tasks:
            X, y = task.X[task.cohort == 0], task.y[task.cohort == 0]
            models = {"PNLR": of.PNLR(random_state=0), "PtLR": of.PtLR(random_state=0), "LassoCV": LassoCV()}
            fits = {key: timed(lambda m=model, X=X, y=y: m.fit(X, y)) for key, model in models.items()}
            peer = peers.fit("cv.glmnet", task)
            fits["cv.glmnet"] = peer.seconds, peer
            seconds.append({"data": name} | {key: fit[0] for key, fit in fits.items()})
            errors.append({"data": name} | {key: task.test_error(fit[1]) for key, fit in fits.items()})
    table, error = (pd.DataFrame(rows).groupby("data", sort=False).mean() for rows in (seconds, errors))
    table["PNLR speed-up"] = table[["LassoCV", "cv.glmnet"]].min(axis=1) / table.PNLR
    table["PtLR speed-up"] = table["cv.glmnet"] / table.PtLR
    show("One cohort: seconds", table)
    show("One cohort: held-out error relative to cv.glmnet", error.div(error["cv.glmnet"], axis=0))


def transfer(peers):
    peer = "glmtrans" if "glmtrans" in peers.available else "glmtrans_calls"
    suites = {"paper": [paper_task(k, k) for k in (2, 5, 8)], "JAM2": list(brain_tasks(all_folds=False))[::3]}
    rows = []
    for name, tasks in suites.items():
        for task in tasks:
            theirs = peers.fit(peer, task)
            for key, estimator in TRANSFER.items():
                seconds, model = timed(lambda e=estimator, t=task: fit_transfer(e, t))
                rows.append(
                    (name, key, seconds, theirs.seconds, task.test_error(model), task.test_error(theirs))
                )
    table = pd.DataFrame(rows, columns=["data", "method", "seconds", peer, "error", "peer error"])
    table = table.groupby(["data", "method"], sort=False).mean()
    show("Transfer", table.assign(speed_up=table[peer] / table.seconds))


def fit_transfer(estimator, task, n_jobs=1):
    return estimator(0, random_state=0, n_jobs=n_jobs).fit(task.X, task.y, sample_domain=task.cohort)


def scaling(_):
    designs = {
        "paper": {},
        "10x rows": {"n_target": 1500, "n_source": 1000},
        "10x features": {"n_features": 5000},
        "10x sources": {"n_sources": 100, "n_transferable": 50},
    }
    tasks = {name: paper_task(0, **design) for name, design in designs.items()} | {
        "JAM2": next(brain_tasks())
    }
    for key, estimator in TRANSFER.items():
        table = pd.DataFrame(
            [
                [timed(lambda t=task, n=n, e=estimator: fit_transfer(e, t, n), 3)[0] for n in (1, 2)]
                for task in tasks.values()
            ],
            index=list(tasks),
            columns=["one", "two"],
        )
        show(
            f"{key}: seconds by threads",
            table.assign(gain=table.one / table.two, growth=table.one / table.one.iloc[0]),
        )


MEMORY_PROBE = """
import resource, sys, numpy as np, omicferry as of
name, n, p = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
def data(n, p):
    X = np.random.default_rng(0).standard_normal((n, p))
    return X, X[:, :50].sum(axis=1) + np.random.default_rng(1).standard_t(5, n)
def fit(X, y):
    if name.startswith("Trans"):
        return getattr(of, name)(0).fit(X, y, sample_domain=np.arange(len(y)) % 4)
    return getattr(of, name)().fit(X, y)
fit(*data(100, 60))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
fit(*data(n, p))
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / (8 * n * p))
"""


def memory(_):
    def probe(name, shape):  # through a shell that stays, so that the child starts with a fresh peak
        command = ["sh", "-c", '"$@"; true', "-", sys.executable, "-c", MEMORY_PROBE, name, *map(str, shape)]
        return float(subprocess.check_output(command, env=os.environ))

    shapes = [(200, 20000), (15000, 1300)]
    table = {
        name: {f"{n} x {p}": probe(name, (n, p)) for n, p in shapes} for name in ("PNLR", "PtLR", *TRANSFER)
    }
    show("Peak memory over the data's size, the data included", pd.DataFrame(table))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {part.__name__: part for part in (single_cohort, transfer, scaling, memory)}
    with threadpool_limits(1):
        for estimator in TRANSFER.values():
            fit_transfer(estimator, paper_task(0))
        peers = Peers()
        for name in sys.argv[1:] or sections:
            sections[name](peers)
