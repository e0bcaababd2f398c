"""Estimation error and source detection of the paper's four methods on its design (h = 10)."""

import sys

import omicferry as of
import pandas as pd
from tasks import show


def measure(errors, n_transferable, seed):
    data = of.simulate.regression(n_transferable, 10, errors, random_state=[seed, n_transferable])
    row, target = {"errors": errors}, data.sample_domain == "target"
    for estimator in (of.PNLR, of.PtLR):
        model = estimator(random_state=seed).fit(data.X[target], data.y[target])
        row[estimator.__name__] = of.metrics.estimation_error(data.coef, model.coef_)
    for estimator in (of.TransPNLR, of.TransPtLR):
        model = estimator("target", random_state=seed).fit(data.X, data.y, sample_domain=data.sample_domain)
        row[estimator.__name__] = of.metrics.estimation_error(data.coef, model.coef_)
    report = model.source_report_
    return row | {"sources right": (report.used == report.source.isin(data.transferable)).mean()}


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 30
    rows = [measure(e, k, seed) for e in ("t", "contaminated") for k in (2, 5, 8) for seed in range(draws)]
    table = pd.DataFrame(rows).groupby("errors", sort=False).mean()
    table["over PtLR"], table["over TransPNLR"] = (
        table.TransPtLR / table.PtLR,
        table.TransPtLR / table.TransPNLR,
    )
    show(f"Squared l2 error; {draws} draws each with 2, 5 and 8 transferable sources", table)
