"""The PGS Catalog's scoring files, matched to genotypes by variant and by the allele that is counted."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.outcomes import words
from omicferry.read.columns import as_numbers
from omicferry.read.formats import Opened
from omicferry.read.joining import as_text

IDS = ("rsid", "hm_rsid")
POSITIONS = (("hm_chr", "hm_pos"), ("chr_name", "chr_position"))
OTHER_ALLELES = ("other_allele", "reference_allele", "hm_inferotherallele")
NOT_ADDITIVE = ("is_dominant", "is_recessive", "is_interaction", "is_haplotype", "is_diplotype")
_RATIOS = re.compile(r'"?#\s*weight_type\s*=\s*(OR|HR|odds ratio|hazard ratio)\b', re.IGNORECASE)
_COUNTED = r"^(?P<variant>.+?)(?:_(?P<allele>[ACGT]+)(?:\(/[ACGT]+\))?)?$"  # as PLINK's .raw heads them


def _heading(name: str) -> str:
    """In lower case, with underscores."""
    return words(name).replace(" ", "_").replace("rs_id", "rsid")


def is_scoring_file(table: pd.DataFrame) -> bool:
    return {"effect_allele", "effect_weight"} <= set(map(_heading, table.columns))


def _spellings(table: pd.DataFrame) -> Iterator[pd.Series]:
    """Each way in which genotypes may name the table's variants."""
    yield from (as_text(table[name]) for name in IDS if name in table)
    for chromosome, position in POSITIONS:
        if chromosome in table and position in table:
            place = as_text(table[chromosome]) + ":" + as_text(table[position])
            yield from (place, "chr" + place)


def _weights(table: pd.DataFrame, preamble: list[str], path: Path) -> pd.Series:
    """On the log scale. The header says if they are ratios."""
    weights = as_numbers(table.effect_weight.set_axis(table.iloc[:, 0]), f"the row of {path} for")
    if (weights > 0).all() and any(map(_RATIOS.match, preamble)):
        weights = np.log(weights)
    return weights.set_axis(table.index)


def variant_weights(opened: Opened, path: Path, features: Sequence[str]) -> pd.Series:
    """Weights by feature. One that counts a variant's other allele gets the opposite sign."""
    table = opened.table.rename(columns=_heading)
    others = table.reindex(columns=OTHER_ALLELES).astype(object)
    scores = pd.DataFrame({"effect": table.effect_allele, "weight": _weights(table, opened.preamble, path)})
    scores["other"] = others.stack(future_stack=True).groupby(level=0).first()
    flags = table.reindex(columns=NOT_ADDITIVE).astype(str)
    additive = ~flags.apply(lambda column: column.str.lower().isin(["true", "1", "1.0"])).any(axis=1)

    genotypes = pd.Series(features, dtype=object).str.extract(_COUNTED).assign(feature=features)
    matches = (genotypes.merge(scores.assign(variant=ids)[additive]) for ids in _spellings(table))
    found = max(matches, key=len, default=pd.DataFrame())
    if found.empty:
        raise InputError(
            f"No variant of {path} is among the features ({listing(features, 3)}). They are matched by its rsID, "
            "as rs123_A, or by its chr_name and chr_position, as 1:2345_A."
        )
    unstated = found.allele.isna()
    sign = np.select([unstated | (found.allele == found.effect), found.allele == found.other], [1, -1], 0)
    if unstated.any():
        warn(
            f"The names of {counted(unstated.sum(), 'feature')} do not state an allele, as rs123_A does. "
            f"They are taken to count the effect allele of {path}."
        )
    if n_unused := len(table) - np.count_nonzero(sign):
        warn(
            f"Left out {n_unused:,} of the {counted(len(table), 'variant')} in {path}: they are not among "
            "the features, have other alleles, or are not additive."
        )
    if (lacking := found.weight.isna()).any():
        raise InputError(f"{path} has no effect_weight for {listing(found.variant[lacking], 3)}.")
    return (found.weight * sign)[sign != 0].groupby(found.feature, sort=False).sum()
