"""Transfer against its controls on the paper's TCGA protein tasks, and on other cancers.

Usage: audit_accuracy.py network|linear REPEATS [paper|other|pooled]
"""

import sys
import warnings
from functools import cache

import omicferry as of
import pandas as pd
from omicferry.data.tasks import cancer_rows, task_labels
from tasks import shared_file, show

FILES = {"GBMLGG": "GBMLGG", "LGG": "GBMLGG", "BRCA": "BRCA"}  # the kidney cancers are in KIPAN


@cache
def protein_table(name):
    return pd.read_csv(shared_file(f"tcga_rppa_{name}.csv.gz"))


def protein_task(table, cancer, endpoint, years):
    """Proteins, labels, ancestry and patients."""
    table = table[cancer_rows(table, "cancer", cancer)[cancer]]
    return table.loc[:, "X1433EPSILON":], task_labels(table, endpoint, years), table.ancestry, table.patient


def paper_tasks():
    for task in (
        pd.read_csv(shared_file("gao_cui_2020_results.csv")).query("in_protein_files == 1").itertuples()
    ):
        table = protein_table(FILES.get(task.cancer, "KIPAN"))
        yield protein_task(table, task.cancer, task.endpoint, task.years)


def other_tasks():
    """Every eligible task of a single cancer outside the paper's three protein files."""
    table = protein_table("pancan_firehose")
    tasks = of.assemble_tasks(table, cancers=list(table.cancer.unique()), years=(2, 3))
    for task in tasks.query(
        "eligible and cancer not in ['GBM', 'LGG', 'BRCA', 'KIRC', 'KIRP', 'KICH']"
    ).itertuples():
        yield protein_task(table, task.cancer, task.endpoint, task.years)


def pooled_task():
    """Two-year survival over all cancers: thousands of rows, and a weak signal."""
    yield protein_task(protein_table("pancan_firehose"), "all", "OS", 2)


TASKS = {"paper": paper_tasks, "other": other_tasks, "pooled": pooled_task}


def run(tasks, estimator, repeats):
    settings = {"target": "AA", "reference": "EA", "experiments": ["mixture2", "source_only", "transfer"]}
    settings |= {"estimator": estimator, "repeats": repeats, "progress": False}
    return pd.DataFrame(
        of.audit(X, y, sample_domain=domain, groups=groups, random_state=seed, **settings).summary.auroc
        for seed, (X, y, domain, groups) in enumerate(tasks)
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _, estimator, repeats, *names = sys.argv
    for name in names or ("paper", "other"):
        aurocs = run(TASKS[name](), estimator, int(repeats))
        table = pd.DataFrame({"mean": aurocs.mean(), "std_error": aurocs.sem()})
        show(f"AUROC over {len(aurocs)} {name} tasks", table)
