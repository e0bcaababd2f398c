"""Keep outcomes out of a comparison's features, where they would flatter every method."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.checks import column_names, names_in
from omicferry.data.leaks import outcome_columns, refuse_outcome_copies
from omicferry.data.study import Study


class Screened(NamedTuple):
    X: Any
    penalty_factor: Any  # for the columns that remain
    allowed: list[str]
    notes: list[str]

    def refuse_copies_of_follow_up(self, study: Study) -> None:
        """Stop at a feature that gives away the times or the events under another name."""
        times, events = study.y.T
        features = pd.DataFrame(study.X, columns=study.features).drop(columns=self._allowed_terms(study))
        refuse_outcome_copies(features, {"time": times, "event": events}, [], "allow")

    def _allowed_terms(self, study: Study) -> list[str]:
        terms = self.allowed if study.coding is None else study.coding.terms(self.allowed)
        return list(set(terms).intersection(study.features))


def screen(X: Any, allow: Any, penalty_factor: Any) -> Screened:
    """`X` less the columns named like outcomes. One that `penalty_factor` names is meant as a feature."""
    allowed = [*([] if allow is None else np.atleast_1d(allow).tolist()), *names_in(penalty_factor)]
    if not isinstance(X, pd.DataFrame) or (names := column_names(X)) is None:
        return Screened(X, penalty_factor, allowed, [])
    leaks, notes = outcome_columns(names, allowed)
    if not leaks.any():
        return Screened(X, penalty_factor, allowed, [])
    if not names_in(penalty_factor) and np.shape(penalty_factor) == leaks.shape:
        penalty_factor = np.asarray(penalty_factor)[~leaks]
    return Screened(X.loc[:, ~leaks], penalty_factor, allowed, notes)
