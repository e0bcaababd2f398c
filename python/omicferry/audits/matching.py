"""Put a target and the reference on one footing: the same mix of strata, and weights for censoring."""

from typing import Any, NamedTuple

import numpy as np

from omicferry.assess.intervals import Interval, auroc_interval, effective_size
from omicferry.assess.measures import ordered_pairs
from omicferry.assess.resampling import AS_OBSERVED, percentile_interval, resample_donors
from omicferry.audits.patients import NEGATIVE, POSITIVE, Patients
from omicferry.core.arrays import Floats, Ints, Mask
from omicferry.core.errors import counted

CHANCE = 0.5


class Aurocs(NamedTuple):
    """One model's AUROC in one group."""

    by_repeat: Floats  # NaN where training failed
    by_resample: Floats  # the median over the repeats
    interval: Interval  # with the trained models held fixed


def resample_patients(patients: Patients, seed: int) -> Floats:
    """Rows x resamples, drawn within group and class. Every model meets the same resamples."""
    return resample_donors(patients.study.donors, patients.group_and_class, seed)


class Match:
    """Measures are taken within each stratum, and averaged with the same weights in both groups."""

    def __init__(self, patients: Patients, target: Any, resamples: Floats, level: float) -> None:
        self.patients, self.target, self.resamples, self.level = patients, target, resamples, level
        groups = {"target": patients.members(target), "reference": patients.members(patients.reference)}
        self.mix = self._common_mix(list(groups.values()))
        groups["both"] = groups["target"] | groups["reference"]
        self.members = {name: rows & (self.mix[patients.stratum] > 0) for name, rows in groups.items()}

    def _common_mix(self, groups: list[Mask]) -> Floats:
        """A stratum counts by how precisely it compares the groups, and not at all if one lacks a class there."""
        patients = self.patients
        if patients.n_strata == 1:
            return np.ones(1)
        cells = [rows & (patients.study.y == k) for rows in groups for k in (POSITIVE, NEGATIVE)]
        sizes = np.array([np.bincount(patients.stratum[cell], minlength=patients.n_strata) for cell in cells])
        with np.errstate(divide="ignore"):
            return 1 / (1 / sizes).sum(axis=0)

    def notes(self) -> list[str]:
        n_lost = (self.patients.members(self.target) & ~self.members["target"]).sum()
        if not n_lost:
            return []
        return [
            f"{counted(n_lost, f'{self.target} sample')} could not be compared: their {self.patients.strata_name} "
            f"lacks a class in {self.target} or in {self.patients.reference}."
        ]

    def weights(self, rows: Ints) -> Floats:
        """The censoring weights of these rows, scaled so that each stratum has its share of the mix."""
        stratum, weight = self.patients.stratum[rows], self.patients.weight[rows]
        return weight * self.mix[stratum] / np.bincount(stratum, weight)[stratum]

    def has_both_classes(self, group: str) -> bool:
        return len(np.unique(self.patients.study.y[self.members[group]])) > 1

    def aurocs(self, scores: Floats, group: str) -> Aurocs:
        """Of `scores`, which are repeats x all rows. Only patients of one stratum are ranked against each other."""
        by_repeat = np.full(len(scores), np.nan)
        rows = np.flatnonzero(self.members[group])
        usable = ~np.isnan(scores[:, rows]).any(axis=1)
        if not (usable.any() and self.has_both_classes(group)):
            return Aurocs(by_repeat, np.full(self.resamples.shape[1], np.nan), Interval())
        stratum, wins, pairs = self.patients.stratum[rows], [], []
        for code in np.unique(stratum):
            own_wins, own_pairs = self._within(scores[usable], rows[stratum == code])
            wins.append(self.mix[code] * (own_wins / own_pairs[AS_OBSERVED]))
            pairs.append(self.mix[code] * (own_pairs / own_pairs[AS_OBSERVED]))
        with np.errstate(invalid="ignore"):  # a resample may leave no stratum with both classes
            values = np.sum(wins, axis=0) / np.sum(pairs, axis=0)
        by_repeat[usable], median = values[:, AS_OBSERVED], np.median(values, axis=0)
        return Aurocs(by_repeat, median, self._interval(median, rows))

    def _within(self, scores: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """One stratum's rightly ordered pairs (repeats x resamples) and all its pairs."""
        patients = self.patients
        positives, negatives = (rows[patients.study.y[rows] == k] for k in (POSITIVE, NEGATIVE))
        positive_weights, negative_weights = (
            self.resamples[part] * patients.weight[part, None] for part in (positives, negatives)
        )
        wins = np.array(
            [
                ordered_pairs(one[positives], one[negatives], positive_weights, negative_weights)
                for one in scores
            ]
        )
        pairs = positive_weights.sum(axis=0) * negative_weights.sum(axis=0)
        return wins, pairs

    def _interval(self, resampled: Floats, rows: Ints) -> Interval:
        """Resamples of few cases that happen to rank well cannot show how badly others might, but theory can."""
        study, drawn = self.patients.study, percentile_interval(resampled, self.level)
        classes = (rows[study.y[rows] == k] for k in (POSITIVE, NEGATIVE))
        n_positive, n_negative = (effective_size(self.weights(part), study.donors[part]) for part in classes)
        expected = auroc_interval(drawn.estimate, n_positive, n_negative, self.level)
        return drawn._replace(
            low=min(drawn.low, expected.low) if drawn.estimate >= CHANCE else drawn.low,
            high=max(drawn.high, expected.high) if drawn.estimate <= CHANCE else drawn.high,
        )
