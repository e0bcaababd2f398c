"""Audits of real and synthetic cohorts beside the paper's figures.

Usage: audit_accuracy.py SECTION [REPEATS [EXPERIMENT...]]. Set BENCHMARK_OUT to keep the per-task table.
"""

import os
import resource
import sys
import warnings
from functools import cache

import numpy as np
import omicferry as of
import pandas as pd
from omicferry.evaluation.experiments import EXPERIMENTS
from omicferry.evaluation.tasks import cancer_rows, task_labels
from tasks import shared_file, show

FILES = {
    "GBMLGG": "GBMLGG",
    "GBM": "GBMLGG",
    "LGG": "GBMLGG",
    "BRCA": "BRCA",
}  # the kidney cancers are in KIPAN


@cache
def protein_table(name):
    return pd.read_csv(shared_file(f"tcga_rppa_{name}.csv.gz"))


def protein_task(table, cancer, endpoint, years):
    """Proteins, labels, ancestry and patients."""
    table = table[cancer_rows(table, "cancer", cancer)[cancer]]
    return table.loc[:, "X1433EPSILON":], task_labels(table, endpoint, years), table.ancestry, table.patient


def paper_results():
    return pd.read_csv(shared_file("gao_cui_2020_results.csv")).query("in_protein_files == 1")


def paper_tasks():
    for task in paper_results().itertuples():
        table = protein_table(FILES.get(task.cancer, "KIPAN"))
        yield task.task, *protein_task(table, task.cancer, task.endpoint, task.years)


def other_tasks():
    """Every eligible task of a single cancer outside the paper's three protein files."""
    table = protein_table("pancan_firehose")
    tasks = of.assemble_tasks(table, cancers=list(table.cancer.unique()), years=(2, 3))
    for task in tasks.query(
        "eligible and cancer not in ['GBM', 'LGG', 'BRCA', 'KIRC', 'KIRP', 'KICH']"
    ).itertuples():
        yield (
            f"{task.cancer} {task.endpoint} {task.years}",
            *protein_task(table, task.cancer, task.endpoint, task.years),
        )


def shuffled_tasks():
    for k, (name, X, y, ancestry, patient) in enumerate(paper_tasks()):
        keep = (~patient.duplicated() & ~np.isnan(y)).to_numpy()
        y = (
            pd.Series(y[keep])
            .groupby(ancestry[keep].to_numpy())
            .transform(np.random.default_rng(k).permutation)
        )
        yield name, X[keep], y, ancestry[keep], None


def synthetic_tasks():
    for preset in (1, 2, 3, 4):
        for draw in range(20):
            data = of.simulate.cohort(preset, random_state=[preset, draw])
            yield f"set {preset}", data.X, data.y, data.sample_domain, None


def run(tasks, repeats, experiments):
    rows, peaks = [], []
    for seed, (name, X, y, domain, groups) in enumerate(tasks):
        settings = {"groups": groups, "repeats": repeats, "experiments": experiments, "random_state": seed}
        result = of.audit(X, y, sample_domain=domain, target="AA", reference="EA", progress=False, **settings)
        rows.append(result.summary.auroc.rename(name))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
    fifth = len(peaks) // 5
    print(f"Peak memory in MB after each fifth of the tasks: {peaks[fifth - 1 :: fifth]}")
    return pd.DataFrame(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    section, repeats = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 20
    tasks = {
        "paper": paper_tasks,
        "other": other_tasks,
        "shuffled": shuffled_tasks,
        "synthetic": synthetic_tasks,
    }
    aurocs = run(tasks[section](), repeats, sys.argv[3:] or [*EXPERIMENTS, "best_of_three"])
    if "BENCHMARK_OUT" in os.environ:
        aurocs.to_csv(os.environ["BENCHMARK_OUT"])
    if section == "synthetic":
        show("Mean AUROC over 20 draws", aurocs.groupby(level=0).mean().T)
    else:
        table = pd.DataFrame({"mean": aurocs.mean(), "std_error": aurocs.sem()})
        if section == "paper":
            theirs = (
                paper_results().filter(like="auroc_").mean().rename(lambda name: name.removeprefix("auroc_"))
            )
            table["paper"] = theirs.rename({"transfer": "best_of_three"})
        show(f"AUROC over {len(aurocs)} tasks, {repeats} repeats", table)
