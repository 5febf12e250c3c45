"""Sorting and lookup tricks for arrays of ids and times, each written once."""

from typing import Any

import numpy as np

from posesearch.pose.poses import Ints


def by_group(groups: Any, times: Any) -> np.ndarray:
    """Return keys that sort by group and then by time, for `np.sort`, `np.searchsorted` and `np.unique`.

    They are complex numbers, which NumPy orders by their real part and then their imaginary one.
    """
    return groups + 1j * times


def firsts_of(ids: Ints) -> Ints:
    """Return the position at which each distinct id first occurs, in rising order."""
    return np.sort(np.unique(ids, return_index=True)[1])


def rows_of(ids: Ints, among: Ints) -> Ints:
    """Return the position of each id in an unsorted array of distinct ones that holds them all."""
    order = np.argsort(among)
    return order[np.searchsorted(among, ids, sorter=order)]
