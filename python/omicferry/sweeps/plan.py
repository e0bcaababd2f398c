"""A sweep's plan: its settings, from a call or a TOML file."""

import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, fields
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from omicferry.assess.methods import RECOMMENDED, REGRESSORS
from omicferry.audits.across import summarise_audits
from omicferry.audits.run import MAX_REPEATS, audit
from omicferry.comparisons.lineup import METHODS
from omicferry.comparisons.run import compare
from omicferry.core.checks import check_choice, check_range
from omicferry.core.errors import InputError, not_found
from omicferry.data.censoring import CENSORING
from omicferry.data.selection import SELECTIONS
from omicferry.data.tasks import assemble_tasks
from omicferry.families import FAMILIES
from omicferry.read.selection import Roles

DEFAULT_SEED = 0  # a rerun must repeat its numbers; the commands share it
MAX_FOLDS = 1000  # enough to leave out one sample at a time
_LISTS = "targets responses sources methods features exclude endpoints years experiments"


def default_of(function: Callable[..., Any], parameter: str) -> Any:
    return signature(function).parameters[parameter].default


@dataclass
class Plan:
    """The settings that decide a sweep's results. `sweep` describes them."""

    analysis: str | None = None
    id: str | None = None
    domain: str | None = None
    targets: Any = None
    groups: str | None = None
    features: Any = None
    exclude: Any = None
    transform: str = Roles.transform
    folds: Any = None
    random_state: int = DEFAULT_SEED
    responses: Any = None
    sources: Any = None
    methods: Any = None
    family: str | None = None
    panel: bool = False
    keep_models: bool = False
    reference: str | None = None
    cancer: str | None = None
    cancers: Any = None
    strata: str | None = None
    censoring: str = default_of(audit, "censoring")
    endpoints: Any = None
    years: Any = None
    min_cases: int = default_of(assemble_tasks, "min_cases")
    min_baseline: float = default_of(summarise_audits, "min_baseline")
    estimator: str = default_of(audit, "estimator")
    experiments: Any = None
    repeats: int = default_of(audit, "repeats")
    n_features: int = default_of(audit, "n_features")
    select: str = default_of(audit, "select")

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Plan":
        if unknown := [name for name in settings if name not in cls.defaults()]:
            raise not_found("The sweep setting", unknown[0], cls.defaults())
        lists = {name: np.atleast_1d(settings[name]).tolist() for name in _LISTS.split() if name in settings}
        plan = cls(**settings | lists)
        plan.analysis = plan.analysis or ("audit" if plan.reference is not None else "compare")
        check_choice("analysis", plan.analysis, ("fit", "compare", "audit"))
        if plan.folds is None:
            plan.folds = default_of(audit if plan.analysis == "audit" else compare, "cv")
        plan._check()
        return plan

    def _check(self) -> None:
        check_range(2, MAX_FOLDS, folds=self.folds, whole=True)
        check_range(0, random_state=self.random_state, min_cases=self.min_cases, whole=True)
        check_range(1, MAX_REPEATS, repeats=self.repeats, whole=True)
        check_range(1, n_features=self.n_features, whole=True)
        check_range(0, 1, min_baseline=self.min_baseline)
        check_choice("select", self.select, SELECTIONS)
        check_choice("censoring", self.censoring, CENSORING)
        check_choice("estimator", self.estimator, ("network", "linear"))
        for name in ("panel", "keep_models"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise InputError(f"`{name}` must be true or false, not {value!r}.")
        if self.keep_models and self.analysis != "fit":
            raise InputError("`keep_models` needs a sweep whose `analysis` is 'fit'.")
        if self.panel and self.analysis == "audit":
            raise InputError("A sweep of audits has no responses to make a `panel` of.")
        for method in self.methods or ():
            check_choice("methods", method, METHODS if self.analysis == "compare" else REGRESSORS)
        if self.family is not None:
            check_choice(
                "family", self.family, [name for name, kind in FAMILIES.items() if not kind.censored]
            )
            if self.analysis != "compare":
                raise InputError("`family` needs a sweep whose `analysis` is 'compare'.")
        for needed in ("targets", "reference" if self.analysis == "audit" else "responses"):
            if getattr(self, needed) in (None, []):
                raise InputError(f"A sweep of {self.analysis} needs {needed!r}.")

    @property
    def uneven(self) -> bool:
        """Whether a method can use features that only some cohorts measured."""
        return self.analysis != "audit" and RECOMMENDED in (self.methods or [RECOMMENDED])

    def settings(self) -> dict[str, Any]:
        """All settings, as JSON would give them back."""
        return json.loads(json.dumps(vars(self), default=lambda value: np.asarray(value).tolist()))

    def non_default(self) -> dict[str, Any]:
        defaults = self.defaults()
        return {name: value for name, value in self.settings().items() if value != defaults[name]}

    def roles(self, **of_analysis: Any) -> Roles:
        return Roles(
            domain=self.domain,
            groups=self.groups,
            targets=[str(label) for label in self.targets],
            sources=None if self.sources is None else [str(label) for label in self.sources],
            features=self.features or (),
            exclude=self.exclude or (),
            transform=self.transform,
            raw_response=self.family is not None and not FAMILIES[self.family].continuous,
            **of_analysis,
        )


def read_plan_file(path: Path) -> dict[str, Any]:
    """A TOML plan's settings, with its files found relative to it."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    if "data" not in settings:
        raise InputError(f"{path} must name its 'data' file or files.")
    for key in {"data", "samples"} & settings.keys():
        settings[key] = [path.parent / Path(str(name)).expanduser() for name in np.atleast_1d(settings[key])]
    if "seed" in settings:
        settings["random_state"] = settings.pop("seed")
    return settings
