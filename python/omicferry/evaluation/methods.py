"""The regression methods by name, and how an analysis fits one."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from omicferry.checks import check_choice
from omicferry.linear.single import PNLR, PtLR
from omicferry.linear.transfer import TransPNLR, TransPtLR

BASELINE = "pnlr"
REGRESSORS = {
    "pnlr": PNLR(),
    "ptlr": PtLR(),
    "naive-trans-pnlr": TransPNLR(sources="all"),
    "naive-trans-ptlr": TransPtLR(sources="all"),
    "trans-pnlr": TransPNLR(),
    "trans-ptlr": TransPtLR(),
}


def named_regressor(name: str) -> Any:
    check_choice("method", name, REGRESSORS)
    return clone(REGRESSORS[name])


def resolve_methods(methods: Any) -> dict[str, Any]:
    """Estimators by name, the baseline first, from names or from a mapping of names to estimators."""
    if methods is None:
        methods = list(REGRESSORS)
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    chosen = {BASELINE: BASELINE, **methods}
    return {
        name: named_regressor(value) if isinstance(value, str) else value for name, value in chosen.items()
    }


def borrows(estimator: Any) -> bool:
    return "target" in estimator.get_params(deep=False)


def seeded(estimator: Any, seed: int | None) -> Any:
    """A fresh copy in which every unset `random_state` is `seed`."""
    model = clone(estimator)
    unset = [
        name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, seed))
