"""Match a table's sample ids with a sample sheet's."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from omicferry.data.outcomes import words
from omicferry.read.columns import is_identifier_name

TCGA_PATIENT, GTEX_DONOR = r"^(TCGA-\w\w-\w{4})", r"^(GTEX-[^-]+)"
PERSON_IDS = {"patient": TCGA_PATIENT, "donor": GTEX_DONOR}  # as they stand in sample ids
_RAW_SUFFIXES = (".bam", ".sam", ".raw", ".d", ".mzML", ".wiff")
TCGA_NORMAL = r"TCGA-\w\w-\w{4}-[12]\d"
TCGA_PATIENT_LENGTH, TCGA_SAMPLE_LENGTH = len("TCGA-XX-XXXX"), len("TCGA-XX-XXXX-01")


def canonical(ids: pd.Series) -> pd.Series:
    """Ids in upper case, with the dashes that R turns into dots restored in barcodes."""
    upper = map(str.upper, ids)
    restored = [id_.replace(".", "-") if id_.startswith(("TCGA.", "GTEX.")) else id_ for id_ in upper]
    return pd.Series(restored, ids.index, dtype=object)


def _without_zeros(ids: pd.Series) -> pd.Series:
    return ids.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _names_in_paths(ids: pd.Series) -> pd.Series:
    """The samples' names in the paths of their alignments or mass spectra."""
    paths = ids.where(ids.str.endswith(_RAW_SUFFIXES), "")
    return paths.str.extract(r"([^/\\]+?)(?:\.sorted|_?Aligned.*)?\.\w+$")[0]


def _as_r_names(ids: pd.Series) -> pd.Series:
    """Ids as R's `make.names` leaves them, unless that makes two of them one."""
    changed = ids.str.replace(r"[^\w.]", ".", regex=True).str.replace(r"^(?=[\d_]|\.\d)", "X", regex=True)
    return changed if changed.nunique() == ids.nunique() else ids


# From the strictest rule to the loosest: how to rewrite our ids, and the sheet's.
Rewrite = Callable[[pd.Series], pd.Series]
RULES: dict[str, tuple[Rewrite, Rewrite]] = {
    "sample id": (pd.Series.copy, pd.Series.copy),
    "sample id, letter case aside": (canonical, canonical),
    "sample number": (_without_zeros, _without_zeros),
    "sample id, as R changes it": (_as_r_names, _as_r_names),
    "file name": (_names_in_paths, pd.Series.copy),
    "sample barcode": (
        lambda ids: canonical(ids).str.extract(r"^(TCGA-\w\w-\w{4}-\d\d)")[0],
        lambda ids: canonical(ids).str[:TCGA_SAMPLE_LENGTH],
    ),
    "patient": (lambda ids: canonical(ids).str.extract(TCGA_PATIENT)[0], canonical),
    "donor": (lambda ids: canonical(ids).str.extract(GTEX_DONOR)[0], canonical),
}


class Match(NamedTuple):
    n_found: int
    rule: str
    column: str
    ours: pd.Series
    theirs: pd.Series
    rival: str | None = None  # a column that matches as well, but pairs the rows differently


def as_text(column: pd.Series) -> pd.Series:
    return column.convert_dtypes().astype(str).astype(object).where(column.notna())


def key_columns(table: pd.DataFrame) -> list[str]:
    """The columns that could hold ids: the first, those named like ids, and text that never repeats."""
    return [
        name
        for k, (name, dtype) in enumerate(table.dtypes.items())
        if k == 0
        or (dtype.kind != "f" and (is_identifier_name(name) or (dtype.kind == "O" and table[name].is_unique)))
    ]


def header_ids(sheet: pd.DataFrame) -> pd.DataFrame:
    """The ids of a sheet with its samples in columns, as a sheet of their own."""
    return sheet.columns[1:].to_frame(name="id")


def n_known(ids: pd.Series, sheets: list[pd.DataFrame]) -> int:
    """How many of the ids the best of the sheets has."""
    return max((best_match(ids, sheet).n_found for sheet in sheets), default=0)


def best_match(ids: pd.Series, sheet: pd.DataFrame) -> Match:
    """The sheet's column, and the strictest rule, that finds the most ids. Columns that repeat come last."""
    ids = as_text(ids).fillna("")
    matches: list[Match] = []
    keys = {name: as_text(sheet[name]).fillna("") for name in key_columns(sheet)}
    for rule, (rewrite_ours, rewrite_theirs) in RULES.items():
        ours = rewrite_ours(ids).replace("", None)
        if matches and ours.isna().all():  # the rule is for another kind of id
            continue
        for name, key in keys.items():
            theirs = rewrite_theirs(key).replace("", None)
            matches.append(Match(int(ours.isin(theirs.dropna()).sum()), rule, name, ours, theirs))

    def merit(match: Match) -> tuple[int, ...]:
        by_sample, same_name = match.rule not in PERSON_IDS, words(match.column) == words(ids.name)
        named = not match.column.startswith("Unnamed: ")
        return match.n_found > 0, by_sample, match.theirs.dropna().is_unique, same_name, named, match.n_found

    best = max(matches, key=merit)
    tied = [
        other.column
        for other in matches
        if merit(other) == merit(best) and other.rule == best.rule and not other.theirs.equals(best.theirs)
    ]
    return best._replace(rival=tied[0] if tied and best.n_found else None)
