"""Text and categorical columns, as indicators of their levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, listing
from omicferry.core.names import check_spelling

MAX_LEVELS = 50


def _as_text(column: pd.Series) -> pd.Series:
    """Trimmed labels, with NaN for missing ones. The number 2.0 is the label 2."""
    text = column.astype(object).convert_dtypes().astype(str).str.strip().astype(object)
    return text.where(column.notna().to_numpy() & (text != ""))


def _levels(name: str, column: pd.Series) -> list[str] | None:
    """The levels that occur, the reference first. None for a column of numbers, however they are stored."""
    text = _as_text(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(dict.fromkeys(_as_text(column.sort_values()).dropna()))
    elif 2 * pd.to_numeric(text, errors="coerce").count() >= text.count():
        return None
    else:
        levels = sorted(text.dropna().unique())
    if len(levels) > MAX_LEVELS or 2 < len(levels) == text.count():
        raise InputError(
            f"Column {name!r} of `X` has {len(levels):,} different labels, such as {listing(levels, 3)}, so it "
            f"seems to hold ids. Leave it out, or merge it into at most {MAX_LEVELS} levels."
        )
    check_spelling(name, levels)
    return levels


@dataclass
class Coding:
    """Each level but the first becomes a term, named like `stage=II`."""

    levels: dict[str, list[str]]

    @classmethod
    def learn(cls, X: Any) -> "Coding | None":
        if not isinstance(X, pd.DataFrame):
            return None
        names = [name for name, dtype in X.dtypes.items() if dtype.kind == "O" and isinstance(name, str)]
        levels = {name: found for name in names if (found := _levels(name, X[name]))}
        return cls(levels) if levels else None

    def terms_of(self, name: str) -> list[str]:
        if name not in self.levels:
            return [name]
        return [f"{name}={level}" for level in self._indicated(name)]

    def _indicated(self, name: str) -> list[str]:
        """A column with one level keeps a constant term."""
        return self.levels[name][1:] or self.levels[name]

    def terms(self, names: Any) -> np.ndarray:
        return np.array([term for name in names for term in self.terms_of(name)], dtype=object)

    def apply(self, X: pd.DataFrame) -> pd.DataFrame:
        indicators = {}
        for name, levels in self.levels.items():
            text = _as_text(X[name])
            if len(unknown := text[text.notna() & ~text.isin(levels)]):
                raise InputError(
                    f"Column {name!r} holds {unknown.iloc[0]!r}, which the model has not met. It knows "
                    f"{listing(levels)}. Correct the label, or leave it empty."
                )
            for term, level in zip(self.terms_of(name), self._indicated(name), strict=True):
                indicators[term] = np.where(text.isna(), np.nan, text == level)
        table = pd.concat([X.drop(columns=list(self.levels)), pd.DataFrame(indicators, X.index)], axis=1)
        return table[self.terms(X.columns)]
