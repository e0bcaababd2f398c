"""An audit's fits: the rows that each model trains on and scores in each fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from omicferry.assess.cross_fit import Prediction, Trial, predicted_matrix
from omicferry.assess.fitting import aim, fit_with_sources
from omicferry.assess.methods import borrows, seeded
from omicferry.audits.experiments import MIXTURE, SOURCE_ONLY
from omicferry.audits.patients import NEGATIVE, POSITIVE, Patients
from omicferry.audits.service import MIN_PROBABILITY
from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.checks import SEED_LIMIT
from omicferry.core.errors import DivergenceError
from omicferry.core.folds import assign_folds, training_rows
from omicferry.data.selection import Preprocessor
from omicferry.deep.base import NetworkClassifier

WITHOUT_TRANSFER = (MIXTURE, "reference", "target")  # the other models start from the source
FOR_ALL_TARGETS = (MIXTURE, "reference")
# These learn their intercept from the target's few rows, so it is lowest in the fold that tests the most
# positives. Ranking several folds' scores together would then put even a useless model below chance.
LEVELLED = ("target", "transfer")
DECIMALS = 12  # of a levelled score, so that rounding error breaks no tie
SCORERS = ("predict_proba", "decision_function", "predict")  # the first that a classifier has is used


class Scores(NamedTuple):
    """One model's held-out scores, as repeats x rows, with NaN where it scored none."""

    given: Floats
    ranked: Floats  # as its AUROC compares them across folds


def _scorer(model: Any) -> str:
    return next(name for name in SCORERS if hasattr(model, name))  # scikit-learn's own convention


def gives_probabilities(model: Any) -> bool:
    return _scorer(model) == "predict_proba"


def _scores(model: Any, X: pd.DataFrame) -> Floats:
    scores = getattr(model, _scorer(model))(X)
    return scores[:, POSITIVE] if gives_probabilities(model) else scores


def _levelled(model: Any, scores: Floats, level: float) -> Floats:
    """Relative to the model's mean score in training. Probabilities of 0 or 1, like bare classes, stay tied."""
    if _scorer(model) == "predict":
        return scores
    if gives_probabilities(model):
        scores, level = logit(scores), logit(np.clip(level, MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    return np.round(scores - level, DECIMALS)


@dataclass(frozen=True)
class Runner:
    """Lists the audit's trials, and runs any one of them."""

    patients: Patients
    models: dict[str, Any]
    select: str
    n_features: int | None
    seed: int

    def trials(self, repeats: dict[str, int], n_folds: int) -> Iterator[Trial]:
        """Each model in its number of `repeats`, of the same partitions. None of them changes `source_only`."""
        patients = self.patients
        first_target = patients.targets[0]
        balanced = patients.n_strata * patients.group_and_class + patients.stratum
        for repeat in range(max(repeats.values())):
            rng = np.random.default_rng([self.seed, repeat])
            folds = assign_folds(n_folds, balanced, patients.study.groups, rng)
            for fold, seed in enumerate(rng.integers(SEED_LIMIT, size=n_folds).tolist()):
                for name, count in repeats.items():
                    if repeat >= count or (name == SOURCE_ONLY and fold > 0):
                        continue
                    tested = np.ones(len(folds), bool) if name == SOURCE_ONLY else folds == fold
                    for target in [first_target] if name in FOR_ALL_TARGETS else patients.targets:
                        yield self.trial(name, target, tested, seed)._replace(repeat=repeat, fold=fold)

    def trial(self, name: str, target: Any, tested: Mask, fold_seed: int) -> Trial:
        """A model's part in the fold that tests these rows."""
        study = self.patients.study
        in_target, in_reference = study.in_cohort(target), study.in_cohort(self.patients.reference)
        if name in WITHOUT_TRANSFER:
            own = {MIXTURE: np.ones(len(tested), bool), "reference": in_reference, "target": in_target}[name]
            train, test, seed = own & ~tested, own & tested, fold_seed
        else:  # one source and one seed for all folds let them share its pretraining
            in_source = in_reference & training_rows(in_target, study.groups)
            train, test, seed = in_source | (in_target & ~tested), in_target & tested, self.seed
        return Trial(name, target, np.flatnonzero(train), np.flatnonzero(test), seed)

    def predict(self, trial: Trial) -> Prediction:
        """The test rows' two kinds of `Scores`, which are NaN if training failed or had one class."""
        failed = Prediction(np.full((len(trial.test), len(Scores._fields)), np.nan))
        labelled = trial._replace(train=trial.train[self.patients.known[trial.train]])
        if not len(trial.test) or self._lacks_a_class(labelled):
            return failed
        try:
            score = self._fit(labelled)
        except DivergenceError:
            return failed
        model = self.models[trial.method]
        given = ranked = unshifted = score(trial.test)
        if self.patients.time is not None and gives_probabilities(model):
            given = ranked = expit(logit(given) + self._censoring_shift(trial.train))
        if trial.method in LEVELLED and not isinstance(model, NetworkClassifier):
            own = labelled.train[self.patients.study.in_cohort(trial.target)[labelled.train]]
            ranked = _levelled(model, unshifted, score(own).mean())
        return Prediction(np.column_stack(Scores(given, ranked)))

    def _censoring_shift(self, rows: Ints) -> float:
        """Those with a known class hold too many events. This moves log odds to the share among all `rows`."""
        known = self.patients.known[rows]
        y, weights = self.patients.study.y[rows][known], self.patients.weights_among(rows)[known]
        return logit(np.average(y, weights=weights)) - logit(y.mean())

    def _lacks_a_class(self, trial: Trial) -> bool:
        study = self.patients.study
        y, in_target = study.y[trial.train], study.in_cohort(trial.target)[trial.train]
        adapts = trial.method not in (*WITHOUT_TRANSFER, SOURCE_ONLY)
        parts = [y[in_target], y[~in_target]] if adapts else [y]
        return not all(POSITIVE in part and NEGATIVE in part for part in parts)

    def _fit(self, trial: Trial) -> Callable[[Ints], Floats]:
        """Returns what scores rows of the study."""
        study, teachers = self.patients.study, trial.train  # the rows that the preprocessing learns from
        in_target = study.in_cohort(trial.target)[trial.train]
        if trial.method not in WITHOUT_TRANSFER:
            teachers = trial.train[~in_target]
        study = self.patients.label_columns.as_indicators(study, teachers)
        prepare = Preprocessor.learn(study.X[teachers], study.y[teachers], self.select, self.n_features)
        training = study.subset(trial.train)
        model = seeded(self.models[trial.method], trial.seed)
        X, y = training.table(prepare(training.X), prepare.columns), training.y.astype(int)
        if in_target.any() and borrows(model):
            fit_with_sources(model, X, y, training, trial.target)
        else:
            aim(model, None)
            model.fit(X, y)
        return lambda rows: _scores(model, study.table(prepare(study.X[rows]), prepare.columns))


def scores_by_model(held_out: pd.DataFrame, n_rows: int) -> dict[str, Scores]:
    """From `cross_fit`'s table."""
    found = {}
    for name, part in held_out.groupby("method", sort=False):
        kinds = np.full((len(Scores._fields), part.repeat.max() + 1, n_rows), np.nan)
        kinds[:, part.repeat, part.row] = predicted_matrix(part).T
        found[name] = Scores(*kinds)
    return found
