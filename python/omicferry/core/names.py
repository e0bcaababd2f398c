"""Pick values by name, and explain why names fail to match. They are never merged by guesswork."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from omicferry.core.errors import InputError

_DATE = re.compile(r"\d{1,2}-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d{1,2}|\d{4}-\d\d-\d\d.*")
_CAUSES = (
    (
        lambda name: re.sub(r"^(ENS\w+?\d+)(\.\d+)?(_PAR_Y)?$", r"\1", name),
        "Ensembl version or _PAR_Y suffix",
    ),
    (str.casefold, "letter case"),
    (lambda name: re.sub(r"^X(?=\d)|[\W_]", "", name), "punctuation, which R's read.csv changes"),
)


def only(names: Iterable[str], values: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of `values` under those of the `names` that it has."""
    return {name: values[name] for name in names if name in values}


def check_spelling(column: str, labels: Iterable[str]) -> None:
    """Stop if two of a column's distinct `labels` are one word, typed in two ways."""
    seen: dict[str, str] = {}
    for label in labels:
        twin = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), label)
        if twin != label:
            raise InputError(
                f"Labels in {column!r} differ only in letter case, a final point or their characters' codes: "
                f"{twin!r}, {label!r}. Spell each one way."
            )


def near_misses(wanted: Iterable[object], present: Iterable[object]) -> str:
    """A sentence on the likely cause if a wanted name is nearly present, else nothing."""
    wanted, present = [str(name) for name in wanted], [str(name) for name in present]
    for simplify, cause in _CAUSES:
        similar = {simplify(name): name for name in present}
        for name in wanted:
            if (twin := similar.get(simplify(name), name)) != name:
                return (
                    f" {name!r} and {twin!r} differ only in {cause}; if they are the same, name them alike."
                )
    return date_hint([*wanted, *present])


def date_hint(names: Iterable[object]) -> str:
    for name in map(str, names):
        if _DATE.fullmatch(name):
            return f" {name!r} looks like a gene name that a spreadsheet turned into a date; restore it."
    return ""
