"""What `fit` shows of a trained network."""

from typing import Any

import pandas as pd

from omicferry.assess.result import Result, Section
from omicferry.core.errors import InputError, counted, listing
from omicferry.data.study import Study
from omicferry.report.fit import N_NAMED_SOURCES


class NetworkResult(Result):
    def __init__(self, model: Any, study: Study) -> None:
        self.model, self.study = model, study
        self.notes, self.settings = [], model.get_params(deep=False)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The training rows of each cohort, by class."""
        counts = pd.crosstab(self.study.domain, self.study.y)
        return {"counts": counts.rename_axis(index="cohort", columns=None).add_prefix("class_")}

    def findings(self) -> list[str]:
        model = self.model
        first, second = model.classes_
        found = [
            f"This network gives the probability of {second}, against {first}, "
            f"from {counted(model.n_features_in_, 'feature')}."
        ]
        if model.sources_:
            found.append(
                f"It learnt from {listing(model.sources_, N_NAMED_SOURCES)}, and was then adapted to the target, whose "
                f"effects differ from theirs with probability {model.adaptation_:.2f}."
            )
        return [*found, "It was not tested on held-out rows; audit does that."]

    def figure(self, ax: Any = None) -> Any:
        raise InputError("A network has no coefficients to draw.")

    def title(self) -> str:
        return f"A network for {self.model.preparation.response} in {self.model.target}"

    def sections(self) -> list[Section]:
        return [Section("Training rows", "By cohort and class.", table=self.tables()["counts"])]
