"""An audit of one target in plain words."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.assess.intervals import Interval, with_interval


class BySign(NamedTuple):
    """What to say if an interval lies above 0, below it, or across it."""

    above: str
    below: str
    across: str

    def of(self, gap: Interval) -> str:
        return self.above if gap.low > 0 else self.below if gap.high < 0 else self.across


VERDICTS = BySign(above="worse", below="better", across="unclear")
_VERDICT_SENTENCES = BySign(
    above="{model} serves {target} worse than {reference}",
    below="{model} serves {target} better than {reference}",
    across="It is uncertain whether {target} is served worse than {reference}",
)
_CONTRAST_SENTENCES = {
    "cost_of_training_apart": BySign(
        above="Training on {target} alone serves it worse than the shared model does",
        below="Training on {target} alone serves it better than the shared model does",
        across="Training on {target} alone is not clearly different from sharing a model",
    ),
    "transfer_over_mixture": BySign(
        above="Transfer beats the shared model on {target}",
        below="Transfer does worse than the shared model on {target}",
        across="Transfer is not clearly different from the shared model on {target}",
    ),
    "transfer_over_source_only": BySign(
        above="Adapting to {target} beats the untouched source model",
        below="Adapting to {target} does worse than the untouched source model",
        across="Adapting to {target} is not clearly different from the untouched source model",
    ),
}


def _difference(gap: Interval, level: float) -> str:
    return f"the AUROC difference is {gap.estimate:+.3f} ({level:.0%} interval {gap.low:+.3f} to {gap.high:+.3f})."


def of_verdict(gap: Interval, level: float, model: str, target: Any, reference: Any, strata: Any) -> str:
    if np.isnan(gap.estimate):
        return (
            f"The gap between {target} and {reference} under one model could not be measured; see the tables."
        )
    verdict = _VERDICT_SENTENCES.of(gap).format(model=model, target=target, reference=reference)
    within = "" if strata is None else f", within each {strata}"
    return f"{verdict}{within}: {_difference(gap, level)}"


def of_calibration(measures: pd.DataFrame, target: Any, reference: Any) -> list[str]:
    """Said only if the groups clearly differ, since the AUROC is blind to it."""
    if "calibration_bias" not in measures.index:
        return []
    bias = measures.loc["calibration_bias"]
    if not (bias.low > 0 or bias.high < 0):
        return []
    return [
        f"Calibration differs: the predicted share of positives is off by {bias.target_estimate:+.3f} in "
        f"{target}, and by {bias.reference_estimate:+.3f} in {reference}."
    ]


def of_contrasts(contrasts: pd.DataFrame, level: float, target: Any) -> list[str]:
    gaps = {name: Interval(*row) for name, row in contrasts.dropna().iterrows()}
    found = [
        f"{sentences.of(gaps[name]).format(target=target)}: {_difference(gaps[name], level)}"
        for name, sentences in _CONTRAST_SENTENCES.items()
        if name in gaps
    ]
    if "gap" in gaps:
        reduced = f", and G-tilde {with_interval(*gaps['reduced_gap'], '+')}" if "reduced_gap" in gaps else ""
        found.append(
            f"The paper's index G is {with_interval(*gaps['gap'], '+')}{reduced}. G counts a model trained on "
            f"{target} alone, so it also reflects the group's size."
        )
    return found


def of_evidence(counts: pd.DataFrame, targets: list[Any]) -> str:
    sizes = "; ".join(
        f"{counts.positive[label]} positive and {counts.negative[label]} negative {label} samples"
        for label in targets
    )
    caution = "A wide interval means that the data cannot tell, not that the groups are served alike."
    return f"This rests on {sizes}. {caution}"
