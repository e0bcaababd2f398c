"""Panels: many responses on shared features, as one model that holds a single-response model for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_vector, check_unique
from omicferry.core.errors import InputError, counted, listing, position
from omicferry.core.names import only
from omicferry.families import Family
from omicferry.linear.base import Training

PANEL_ONLY = ("responses_", "by_response_", "estimates_", "target_table_")
# The fitted attributes that `by_response_` holds. The panel has the others once, or as a table's rows.
OWN_SUMMARIES = (
    "sources_", "loss_change_", "loss_change_error_", "member_weights_", "selected_", "unused_features_",
    "n_rows_", "response_spread_", "spread_", "scale_", "df_",
)  # fmt: skip


def is_panel(y: Any) -> bool:
    shape = y.shape if isinstance(y, pd.DataFrame) else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def read_panel(Y: Any, n_rows: int) -> tuple[list[Any], Floats]:
    """The responses' names, and rows x responses with NaN for missing values."""
    table = pd.DataFrame(Y)
    if not isinstance(Y, pd.DataFrame):
        table.columns = [f"y{position(number)}" for number in table.columns]
    check_unique(names := table.columns.tolist(), "Response names")
    columns = [as_vector(str(name), values, n_rows, allow_missing=True) for name, values in table.items()]
    return names, np.array(columns).T


def check_panel(data: Training, names: Sequence[Any], family: Family) -> None:
    """Name at once every response that cannot be fitted, before any work is spent on the others."""
    if shared := sorted(set(map(str, names)) & set(data.features)):
        raise InputError(f"A response cannot also be a feature. Drop from `X`: {listing(shared)}.")
    rows, unfit = data.rows_of(0), []
    for name, values in zip(names, data.y.T, strict=True):
        family.check(values[~np.isnan(values)])
        own = values[rows][~np.isnan(values[rows])]
        if not len(own) or family.is_constant(own):
            unfit.append(name)
    if unfit:
        raise InputError(
            f"There is nothing to predict of {counted(len(unfit), 'response')}, constant or missing in the "
            f"target: {listing(unfit)}. Drop them."
        )


class Part(NamedTuple):
    """Some of a panel's single-response models, less what can be shared or worked out again."""

    numbers: list[int]  # of the responses
    fitted: list[dict[str, Any]]
    report: pd.DataFrame  # with the column `response`, which holds the numbers
    feature_range: Floats
    feature_moments: tuple[Floats, Floats]  # means and spreads, for the response with the most rows

    @classmethod
    def of(cls, models: dict[int, Any]) -> "Part":
        fullest = max(models.values(), key=lambda model: model.n_rows_)
        reports = {number: model.source_report_ for number, model in models.items()}
        return cls(
            list(models),
            [_own_attributes(model) for model in models.values()],
            pd.concat(reports, names=["response"]).reset_index("response"),
            _widest([model.feature_range_ for model in models.values()]),
            (fullest.feature_means_, fullest.feature_spreads_),
        )


def _own_attributes(model: Any) -> dict[str, Any]:
    return only(OWN_SUMMARIES, vars(model)) | {"target_rows_": replace(model.target_rows_, table=None)}


def _widest(ranges: Sequence[Floats]) -> Floats:
    low, high = np.stack(ranges, axis=1)
    return np.array([low.min(axis=0), high.max(axis=0)])


def gathered(names: Sequence[Any], n_features: int, arriving: Iterable[Part]) -> dict[str, Any]:
    """A panel's fitted attributes."""
    coef, parts, by_number = np.empty((len(names), n_features)), [], {}
    for part in arriving:
        parts.append(part)
        for number, own in zip(part.numbers, part.fitted, strict=True):
            coef[number], by_number[number] = own["target_rows_"].coef[:, 0], own
            own["target_rows_"] = replace(own["target_rows_"], coef=coef[number, :, None])  # held once
    fitted = [by_number[number] for number in range(len(names))]

    def each(name: str) -> list[Any]:
        return [own[name] for own in fitted]

    report = pd.concat([part.report for part in parts]).sort_values(
        "response", kind="stable", ignore_index=True
    )
    report["response"] = pd.Series(names, dtype=object).to_numpy()[report.response]
    fullest = int(np.argmax(each("n_rows_")))
    means, spreads = next(part.feature_moments for part in parts if fullest in part.numbers)
    return {
        "by_response_": fitted,
        "coef_": coef,
        "intercept_": np.concatenate([rows.intercept for rows in each("target_rows_")]),
        "source_report_": report,
        "sources_": report.source[report.used].drop_duplicates().tolist(),
        "feature_range_": _widest([part.feature_range for part in parts]),
        "feature_means_": means,
        "feature_spreads_": spreads,
        "unused_features_": fitted[fullest]["unused_features_"],
        "selected_": np.unique(np.concatenate(each("selected_"))),
        "member_weights_": pd.DataFrame(each("member_weights_")).mean().to_dict(),
        "loss_change_": float(np.mean(each("loss_change_"))),
        "loss_change_error_": float(np.mean(each("loss_change_error_"))),  # as if the responses were one
        "n_rows_": min(each("n_rows_")),
    }


def scattered(fitted: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each response's own fitted attributes, from the panel's."""
    tables = {"source_report_": fitted["source_report_"].drop(columns="response")}
    tables |= only(["estimates_"], fitted)
    n_responses = len(fitted["responses_"])
    for number, own in enumerate(fitted["by_response_"]):
        found = own | {"coef_": fitted["coef_"][number], "intercept_": float(fitted["intercept_"][number])}
        if "target_rows_" in own:
            found["target_rows_"] = replace(own["target_rows_"], table=fitted["target_table_"])
        for name, table in tables.items():
            size = len(table) // n_responses
            found[name] = table.iloc[number * size : (number + 1) * size].reset_index(drop=True)
        yield found


def overall_report(report: pd.DataFrame, n_responses: int) -> pd.DataFrame:
    """A row for each source, with its means over the responses."""
    by_source = report.groupby("source", sort=False)
    table = by_source.agg(
        rows=("rows", "max"), **{name: (name, "mean") for name in ("agreement", "weight", "share")}
    )
    uses = by_source.used.sum()
    table["used"] = uses > 0
    table["reason"] = [f"used for {count:,} of {n_responses:,} responses" for count in uses]
    return table.reset_index()[report.columns.drop("response")]
