"""Strata, such as cancers or sites: a difference in their mix must not pass for one between the groups."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from omicferry.core.arrays import Ints
from omicferry.core.checks import as_labels, check_aligned
from omicferry.core.errors import counted, listing, not_found
from omicferry.data.outcomes import words
from omicferry.data.study import Study

_CANCER = r"(cancer|disease)( (type|code))?( (acronym|abbreviation))?|tumou?r type|oncotree code|acronym|type"
_KINDS = (  # the likeliest to confound comes first
    _CANCER,
    r"(tcga )?(project|study)( (id|name|abbreviation))?|primary (site|disease)|tissue",
    r"cohort|trial|((study|clinical|tissue source) )?(site|cent(er|re))|hospital|institution",
)
MIN_ROWS_PER_STRATUM = 5  # on average; a column with more values is no list of strata
MIX_SIGNIFICANCE = 0.05
NO_STRATA = "none"


def strata_names(names: Iterable[Any]) -> list[str]:
    """Those that are named like a column of cancers or sites, in order of preference."""
    any_kind = re.compile("|".join(_KINDS))
    found = [name for name in names if any_kind.fullmatch(words(name))]
    return [name for kind in _KINDS for name in found if re.fullmatch(kind, words(name))]


def read_strata(X: Any, strata: Any, n_rows: int) -> tuple[Any, pd.DataFrame, bool]:
    """`X` without its text columns of strata; the columns that may be strata; and whether one was asked for."""
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(index=range(n_rows))
    names, asked = strata_names(table.columns), False
    if strata is None:
        columns = table[names]
    elif isinstance(strata, pd.DataFrame):
        columns = strata[strata_names(strata.columns)]
        if strata.shape[1] == 1 and columns.shape[1] == 0:
            columns, asked = strata, True
    elif strata is False or (isinstance(strata, str) and strata == NO_STRATA):
        columns = table[[]]
    elif isinstance(strata, str):
        if strata not in table:
            raise not_found("In `X`, the `strata` column", strata, table.columns)
        columns, names, asked = table[[strata]], [*names, strata], True
    else:
        name = strata.name if isinstance(strata, pd.Series) and strata.name else "stratum"
        check_aligned(X, strata=strata)
        columns, asked = pd.DataFrame({name: as_labels("strata", strata, n_rows)}), True
    for _, column in columns.items():
        as_labels("strata", column, n_rows)
        check_aligned(X, strata=column)
    text = [name for name in names if not pd.api.types.is_numeric_dtype(table[name])]
    return X.drop(columns=text) if text else X, columns, asked


def choose_strata(columns: pd.DataFrame, asked: bool, study: Study) -> tuple[Any, Ints, list[str]]:
    """The name of the column to compare within (or None), each row's stratum, and notes.

    Unless a column was `asked` for, it is the first in which the groups' mixes differ. Rows with no value
    form a stratum of their own.
    """
    codes = {name: pd.factorize(column, use_na_sentinel=False)[0] for name, column in columns.items()}
    names = [name for name in codes if asked or _confounds(columns[name], codes[name], study)]
    if not names:
        return None, np.zeros(len(study.y), int), []
    name, *others = names
    note = f"The groups are compared within the {counted(codes[name].max() + 1, 'value')} of {name}"
    if not asked:
        note += f", because their mixes differ. Set the strata to another column, or to '{NO_STRATA}' to pool them"
    also = (
        [f"The groups' mixes of {listing(others)} differ too, which is not adjusted for."] if others else []
    )
    return name, codes[name], [f"{note}.", *also]


def _confounds(column: pd.Series, stratum: Ints, study: Study) -> bool:
    if MIN_ROWS_PER_STRATUM * (stratum.max() + 1) > len(stratum):
        return False
    if pd.Series(study.y).groupby(stratum).nunique().max() == 1:  # the outcome under another name
        return False
    counts = pd.crosstab(study.cohort, stratum).to_numpy()
    renames_groups = np.count_nonzero(counts) == min(counts.shape) == max(counts.shape)
    is_groups = np.array_equal(column.astype(str), study.domain.astype(str))
    if is_groups or (renames_groups and not re.fullmatch(_CANCER, words(column.name))):
        return False
    return bool(stats.chi2_contingency(counts).pvalue < MIX_SIGNIFICANCE)
