"""Features that hold labels. The study keeps their codes, and each fit gets indicators of those it has met."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from omicferry.core.arrays import Floats, Ints
from omicferry.data.categories import Coding
from omicferry.data.study import Study

NO_LABEL = -1  # pandas's code


@dataclass(frozen=True)
class LabelColumns:
    levels: dict[str, list[str]]

    @classmethod
    def encode(cls, X: Any) -> tuple[Any, Self]:
        """`X` with each label's position among its column's levels, or NaN."""
        if (coding := Coding.learn(X)) is None:
            return X, cls({})
        X = X.copy(deep=False)
        for name, levels in coding.levels.items():
            indicators = Coding({name: levels}).apply(X[[name]])
            codes = [levels.index(term.removeprefix(f"{name}=")) for term in indicators]
            X[name] = indicators.to_numpy() @ codes
        return X, cls(coding.levels)

    def among(self, study: Study) -> list[str]:
        return [name for name in self.levels if name in study.features]

    def as_indicators(self, study: Study, teachers: Ints) -> Study:
        """With the indicators that the `teachers` rows alone give. A label that they lack counts as missing."""
        if not (names := self.among(study)):
            return study
        table, met = pd.DataFrame(study.X, columns=study.features), {}
        for name in names:
            labels = pd.Categorical.from_codes(table[name].fillna(NO_LABEL).astype(int), self.levels[name])
            met[name] = labels[teachers].remove_unused_categories().categories.tolist()
            table[name] = labels.set_categories(met[name])
        table = Coding(met).apply(table)
        return replace(study, X=table.to_numpy(float), features=table.columns.to_numpy(object))

    def as_medians(self, study: Study, outcome: Floats) -> pd.DataFrame:
        """Each label as its rows' median `outcome`, which shows a copy of that whatever the labels' order."""
        by_name = {name: study.X[:, study.features == name].ravel() for name in self.among(study)}
        return pd.DataFrame(
            {name: pd.Series(outcome).groupby(codes).transform("median") for name, codes in by_name.items()}
        )
