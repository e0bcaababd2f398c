"""Plain names for an audit's experiments, contrasts and measures, and its tables as a reader sees them."""

from typing import Any

import pandas as pd

from omicferry.assess.intervals import with_interval

EXPERIMENT_NAMES = {
    "mixture0": "Shared model, on both groups",
    "mixture1": "Shared model, on {reference}",
    "mixture2": "Shared model, on {target}",
    "independent1": "Own model, on {reference}",
    "independent2": "Own model, on {target}",
    "source_only": "Source model, on {target}",
    "fine_tune": "Fine-tuned, on {target}",
    "autoencoder": "Autoencoder, on {target}",
    "ccsa": "CCSA, on {target}",
    "transfer": "Transfer, on {target}",
    "best_of_three": "Best of three (optimistic)",
}
CONTRAST_NAMES = {
    "mixture_gap": "{reference} minus {target}, under the shared model",
    "cost_of_training_apart": "Shared model minus own model, on {target}",
    "transfer_over_mixture": "Transfer minus the shared model, on {target}",
    "transfer_over_source_only": "Transfer minus the source model, on {target}",
    "independent_gap": "{reference} minus {target}, under their own models",
    "gap": "The paper's G",
    "reduced_gap": "The paper's G-tilde",
}
MEASURE_NAMES = {
    "auroc": "AUROC",
    "positive_share": "Share of positives",
    "brier": "Brier score",
    "calibration_bias": "Predicted minus observed",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def plain_names(names: Any, target: Any = "the target", reference: Any = "the reference") -> list[str]:
    known = EXPERIMENT_NAMES | CONTRAST_NAMES | MEASURE_NAMES
    return [
        known[name].format(target=target, reference=reference) if name in known else name for name in names
    ]


def _cells(table: pd.DataFrame, columns: list[str], sign: str = "") -> list[str]:
    return [
        with_interval(value, low, high, sign) for value, low, high in table[columns].itertuples(index=False)
    ]


def measures_table(measures: pd.DataFrame, target: Any, reference: Any) -> pd.DataFrame:
    columns = {
        f"In {label}": _cells(measures, [f"{role}_estimate", f"{role}_low", f"{role}_high"])
        for role, label in (("target", target), ("reference", reference))
    }
    columns[f"{reference} minus {target}"] = _cells(measures, ["difference", "low", "high"], "+")
    return pd.DataFrame(columns, pd.Index(plain_names(measures.index), name="Measure"))


def experiments_table(summary: pd.DataFrame, target: Any, reference: Any) -> pd.DataFrame:
    columns = {"AUROC": _cells(summary, ["auroc", "low", "high"]), "Samples": summary.n.to_numpy()}
    return pd.DataFrame(columns, pd.Index(plain_names(summary.index, target, reference), name="Experiment"))


def contrasts_table(contrasts: pd.DataFrame, target: Any, reference: Any) -> pd.DataFrame:
    contrasts = contrasts.loc[[name for name in CONTRAST_NAMES if name in contrasts.index]]
    names = pd.Index(plain_names(contrasts.index, target, reference), name="Contrast")
    return pd.DataFrame({"Difference in AUROC": _cells(contrasts, ["estimate", "low", "high"], "+")}, names)
