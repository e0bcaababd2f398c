"""Columns that are named like the response, as `IC50_erlotinib` is like `IC50_cisplatin`."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

MAX_LEADING = 10  # other columns, such as age and sex, between the siblings and the table's edge
_SEPARATORS = re.compile(r"[_.:\s]+")  # not the hyphen of a gene's symbol


class Siblings(NamedTuple):
    names: list[str]
    stand_apart: bool  # at an edge of the table, as outcomes do; a family of genes lies among the others


def _marks(name: Any) -> set[tuple[str, str]]:
    """The first and last words of a name that has several. A number, such as an id's version, is no word."""
    first, *others = _SEPARATORS.split(str(name))
    ends = {("first", first), ("last", others[-1])} if others else set()
    return {(end, word) for end, word in ends if word and not word.isdecimal()}


def find_siblings(responses: Collection[str], candidates: Sequence[str]) -> Siblings:
    """The `candidates` for features that start or end as a response does, and as most of the others do not."""
    by_mark: dict[tuple[str, str], list[int]] = {mark: [] for name in responses for mark in _marks(name)}
    for place, name in enumerate(candidates if by_mark else ()):
        for mark in _marks(name) & by_mark.keys():
            by_mark[mark].append(place)
    places = sorted({place for own in by_mark.values() if 2 * len(own) < len(candidates) for place in own})
    if not places:
        return Siblings([], stand_apart=False)
    from_an_edge = min(max(places) + 1, len(candidates) - min(places))
    return Siblings([candidates[place] for place in places], from_an_edge - len(places) <= MAX_LEADING)
