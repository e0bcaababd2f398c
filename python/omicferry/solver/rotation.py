"""Rotate rows so that a random linear effect becomes independent noise, and solve ridge on such rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import linalg

from omicferry.core.arrays import Floats
from omicferry.solver.ridge import inverse_factor

RANK_TOLERANCE = 1e-10  # of the largest eigenvalue
PIECE = 512  # rows or columns that are copied at a time


def rotated(X: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """The non-zero eigenvalues of X diag(variances) X', their vectors U, and the rotated rows U'X."""
    scaled, wide = X * np.sqrt(variances), len(X) <= X.shape[1]
    gram = scaled @ scaled.T if wide else scaled.T @ scaled
    values, vectors = linalg.eigh(gram.T, driver="evd", overwrite_a=True, check_finite=False)
    kept = values > RANK_TOLERANCE * values[-1]
    values, vectors = values[kept], vectors[:, kept]
    if wide:
        return values, vectors, vectors.T @ X
    roots = np.sqrt(values)
    return values, scaled @ (vectors / roots), (vectors * roots).T / np.sqrt(variances)


class ScaledRows:
    """The matrix B that stacks `blocks` and scales their rows and columns. It is never held whole."""

    def __init__(self, blocks: Sequence[Floats], row_scale: Floats, column_scale: Floats) -> None:
        self.blocks, self.row_scale, self.column_scale = blocks, row_scale[:, None], column_scale[:, None]
        self.edges = np.cumsum([0, *map(len, blocks)])
        self.slices = [slice(*edges) for edges in pairwise(self.edges)]
        self.wide = len(row_scale) < len(column_scale)

    def times(self, right: Floats) -> Floats:
        right = self.column_scale * right
        return self.row_scale * np.concatenate([block @ right for block in self.blocks])

    def transposed_times(self, right: Floats) -> Floats:
        right, total = self.row_scale * right, np.zeros((len(self.column_scale), right.shape[1]))
        for block, rows in zip(self.blocks, self.slices, strict=True):
            total += block.T @ right[rows]
        total *= self.column_scale
        return total

    def part(self, first: int, stop: int, columns: slice = slice(None)) -> Floats:
        """The rows of the blocks from `first` to before `stop`."""
        part = np.concatenate([block[:, columns] for block in self.blocks[first:stop]])
        part *= self.row_scale[self.edges[first] : self.edges[stop]]
        part *= self.column_scale[columns].T
        return part

    def runs(self) -> Iterator[tuple[int, int]]:
        """The blocks, in runs of about `PIECE` rows."""
        starts = np.unique(self.edges[:-1] // PIECE, return_index=True)[1]
        return pairwise([*starts, len(self.blocks)])

    def gram(self) -> Floats:
        """The lower triangle of BB' if B is wide, and else of B'B."""
        n_rows, n_columns = len(self.row_scale), len(self.column_scale)
        if self.wide:
            columns = (slice(start, start + PIECE) for start in range(0, n_columns, PIECE))
            pieces = (self.part(0, len(self.blocks), some) for some in columns)
        else:
            pieces = (self.part(*run) for run in self.runs())
        gram = np.zeros((min(n_rows, n_columns),) * 2, order="F")
        for piece in pieces:
            if piece.size:
                gram = linalg.blas.dsyrk(
                    1.0, piece.T, 1.0, gram, trans=self.wide, lower=True, overwrite_c=True
                )
        return gram

    def spectrum(self) -> tuple[Floats, Floats]:
        """The non-zero eigenvalues of B'B, and their vectors."""
        values, vectors = linalg.eigh(self.gram(), overwrite_a=True, check_finite=False)
        first = np.searchsorted(values, RANK_TOLERANCE * values[-1], "right")
        values, vectors = values[first:], vectors[:, first:]
        return values, self.transposed_times(vectors / np.sqrt(values)) if self.wide else vectors


class UnitRidge:
    """The posterior of u in y = B @ u + e, where u and e are standard normal. It works on B's shorter side."""

    def __init__(self, B: ScaledRows) -> None:
        self.B, gram = B, B.gram()
        gram[np.diag_indices_from(gram)] += 1.0
        self.half_inverse = inverse_factor(gram.T)

    def _solve(self, right: Floats) -> Floats:
        half = linalg.blas.dtrmm(1.0, self.half_inverse, right, lower=True)
        return linalg.blas.dtrmm(1.0, self.half_inverse, half, lower=True, trans_a=True, overwrite_b=True)

    def mean(self, y: Floats) -> Floats:
        B = self.B
        return B.transposed_times(self._solve(y)) if B.wide else self._solve(B.transposed_times(y))

    def covariance_times(self, right: Floats) -> Floats:
        return right - self.mean(self.B.times(right)) if self.B.wide else self._solve(right)

    def _roots(self) -> Iterator[Floats]:
        """By block, the columns of R. R'R is the hat matrix if B is tall, and else the identity less that."""
        B = self.B
        if B.wide:
            yield from (self.half_inverse[:, rows] for rows in B.slices)
            return
        for first, stop in B.runs():
            root = linalg.blas.dtrmm(
                1.0, self.half_inverse, B.part(first, stop).T, lower=True, overwrite_b=True
            )
            yield from np.split(root, B.edges[first + 1 : stop] - B.edges[first], axis=1)

    @cached_property
    def leverage(self) -> Floats:
        squares = np.concatenate([np.einsum("ij,ij->j", root, root) for root in self._roots()])
        return 1 - squares if self.B.wide else squares

    @cached_property
    def precisions(self) -> list[Floats]:
        """By block, the inverse covariance of its rows' responses, given all the other rows."""
        products = (root.T @ root for root in self._roots())
        found: list[Floats] = [
            product if self.B.wide else np.eye(len(product)) - product for product in products
        ]
        self.leverage = 1 - np.concatenate(
            [precision.diagonal() for precision in found]
        )  # at no further cost
        return found
