"""The audit's experiments: the model behind each, and the group that it is scored on."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import LogisticRegression

from omicferry.core.errors import InputError, not_found
from omicferry.deep.backend import require_tensorflow
from omicferry.deep.plain import DNNClassifier
from omicferry.deep.transfer import DeepTransferClassifier
from omicferry.linear.recommended.classifier import TransferClassifier

PAPER_METHODS = ("fine_tune", "autoencoder", "ccsa")
OPTIMISTIC = "best_of_three"
MIXTURE, SOURCE_ONLY = "mixture", "source_only"  # reports call the first the shared model
LINEAR = LogisticRegression(C=0.01, max_iter=1000)
TARGET_BATCH_SIZE = 4
SAME_PRETRAINING = (("autoencoder",), (SOURCE_ONLY, "fine_tune", "transfer"))  # of networks, in every fold
# The partitions for networks that are no part of the verdict. More would change little beside their intervals.
SIDE_REPEATS = {"target": 5, "reference": 3, **dict.fromkeys(PAPER_METHODS, 3)}


class Experiment(NamedTuple):
    model: str
    tested: str  # "both", "reference" or "target"


EXPERIMENTS = {
    "mixture0": Experiment(MIXTURE, "both"),
    "mixture1": Experiment(MIXTURE, "reference"),
    "mixture2": Experiment(MIXTURE, "target"),
    "independent1": Experiment("reference", "reference"),
    "independent2": Experiment("target", "target"),
    **{name: Experiment(name, "target") for name in (SOURCE_ONLY, *PAPER_METHODS, "transfer")},
}


def build_models(estimator: Any) -> dict[str, Any]:
    """The unfitted model behind each experiment that `estimator` allows."""
    if isinstance(estimator, str):
        if estimator not in ("network", "linear"):
            raise not_found("`estimator`", estimator, ("network", "linear"))
        estimator = DNNClassifier() if estimator == "network" else clone(LINEAR)
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise InputError("`estimator` must be 'network', 'linear' or a scikit-learn classifier.")
    models = dict.fromkeys((MIXTURE, "reference", "target", SOURCE_ONLY), estimator)
    models["transfer"] = TransferClassifier()
    if isinstance(estimator, DNNClassifier):
        require_tensorflow()
        models["target"] = clone(estimator).set_params(
            batch_size=min(TARGET_BATCH_SIZE, estimator.batch_size)
        )
        methods = {name: name for name in (SOURCE_ONLY, *PAPER_METHODS)} | {"transfer": "auto"}
        models |= {
            name: DeepTransferClassifier(None, method, **estimator.get_params())
            for name, method in methods.items()
        }
    return models


def choose_experiments(asked: Any, models: dict[str, Any]) -> list[str]:
    """The experiments to report, in the standard order."""
    possible = [name for name, experiment in EXPERIMENTS.items() if experiment.model in models]
    if asked is None:
        return possible
    wanted = set(np.atleast_1d(asked).tolist())
    if OPTIMISTIC in wanted:
        wanted |= set(PAPER_METHODS)
    if unknown := wanted - {*possible, OPTIMISTIC}:
        raise not_found("For this estimator, the experiment", min(unknown), possible)
    if not wanted:
        raise InputError("`experiments` must name at least one experiment.")
    return [name for name in (*possible, OPTIMISTIC) if name in wanted]


def count_repeats(names: list[str], repeats: int, sparing: bool) -> dict[str, int]:
    """The partitions that the model of each of these experiments runs in."""
    limits = {SOURCE_ONLY: 1} | (SIDE_REPEATS if sparing else {})
    models = [EXPERIMENTS[name].model for name in names if name != OPTIMISTIC]
    return {model: min(repeats, limits.get(model, repeats)) for model in models}
