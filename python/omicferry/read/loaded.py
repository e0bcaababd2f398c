"""A table of samples, with what was learnt and lost in reading it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicferry.core.errors import InputError, counted, listing, warn
from omicferry.data.missing import by_cohort
from omicferry.read.columns import id_column
from omicferry.read.tidying import with_columns

ANNOTATION, REPEAT = "sample annotations", "repeats of a name"  # reasons to set a column aside


class Loss(NamedTuple):
    """Samples that were left out, kept until the column of cohorts is known."""

    why: str
    ids: pd.Series
    labels: pd.DataFrame  # their columns of text


@dataclass
class Loaded:
    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)  # why some columns are no features by default
    aliases: dict[str, str] = field(default_factory=dict)  # other ids of features
    faults: dict[str, str] = field(default_factory=dict)  # by column, the error for a run that uses it
    strays: list[str] = field(default_factory=list)  # features from rows that hold a word among their numbers
    losses: list[Loss] = field(default_factory=list)
    file_column: str | None = None

    def annotate(self, columns: pd.DataFrame) -> None:
        self.table = with_columns(self.table, columns, 1 + np.arange(columns.shape[1]))
        self.set_aside |= dict.fromkeys(columns, ANNOTATION)

    def alert(self, note: str) -> None:
        """A note that is also a warning, so that it shows when notes do not."""
        self.notes.append(note)
        warn(note)

    def check_sound(self, name: str) -> None:
        if name in self.faults:
            raise InputError(self.faults[name])

    def lose(self, rows: pd.DataFrame, id_name: str, why: str) -> None:
        if len(rows):
            self.losses.append(Loss(why, rows[id_name], rows.select_dtypes(exclude=np.number)))

    def keep(self, rows: pd.Series | np.ndarray, why: str) -> None:
        if not rows.all():
            self.lose(self.table[~rows], id_column(self.table) or self.table.columns[0], why)
            self.table = self.table.take(np.flatnonzero(rows))

    def report_losses(self, domain: str | None) -> None:
        """Count the samples left out so far, by cause and, where they have one, by cohort."""
        for why, ids, labels in self.losses:
            cohorts = by_cohort(labels.get(domain))
            self.alert(f"Left out {counted(len(ids), 'sample')} {why}{cohorts}: {listing(ids, 3)}.")
        self.losses = []
