"""The command line, plans and R's formulas follow the package's own defaults and rules."""

from inspect import Parameter, signature

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.cli import compare, disparity, fit, messages, simulate
from omicferry.rbridge.operations import column_roles
from omicferry.read.dataset import Dataset
from omicferry.read.selection import Roles, select
from omicferry.sweeps.plan import Plan

OWN = ("seed", "jobs")  # a command is seeded, so that it can be repeated, and says None as 1


def defaults(function):
    parameters = signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default not in (Parameter.empty, None)}


def by_option(*functions):
    found = {name: value for function in functions for name, value in defaults(function).items()}
    return {messages.RENAMED.get(name, name): value for name, value in found.items()}


@pytest.mark.parametrize(
    ("command", "functions", "own"),
    [
        (fit.fit, [of.TransferRegressor, Roles], ["method", "intervals", "rows"]),
        (compare.compare, [of.compare, Roles], []),
        (disparity.audit, [of.DNNClassifier, of.audit, of.prognosis_labels, Roles], []),
        (simulate.regression, [of.simulate.regression], []),
        (simulate.cohort, [of.simulate.cohort], []),
        (simulate.counts, [of.simulate.counts], []),
    ],
)
def test_options_have_the_signatures_defaults(command, functions, own):
    public = by_option(*functions)
    shared = {
        k: v for k, v in defaults(command).items() if k not in (*OWN, "quiet", "overwrite", "report", *own)
    }
    assert shared == {name: public[name] for name in shared}


def test_plans_have_the_signatures_defaults():
    public = by_option(of.audit, of.assemble_tasks, of.summarise_audits, Roles)
    shared = {
        name: value for name, value in defaults(Plan).items() if name not in ("random_state", "keep_models")
    }
    assert shared == {name: public[name] for name in shared}
    assert Plan.of({"targets": "a", "reference": "b"}).folds == public["folds"]
    assert Plan.of({"targets": "a", "responses": "b"}).folds == by_option(of.compare)["folds"]


def test_r_sets_aside_the_names_that_the_commands_do():
    names = ["repeat_sample", "batch", "Fold", "OS_time", "patient_id", "TP53", "age", "y"]
    table = pd.DataFrame(np.random.default_rng(0).random((9, len(names))), columns=names)
    features = select(Dataset.read(table), Roles(response="y")).features
    assert features == ["TP53", "age"]
    assert column_roles(names)["aside"] == [name for name in names if name not in (*features, "y")]
