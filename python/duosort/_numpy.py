"""Calls that are handed to NumPy, with the stable results of its version 2.5 from older ones too."""

from typing import Any

import numpy as np

from ._keys import Array

_VERSION = tuple(int(part) for part in np.__version__.split(".")[:2])

AxisError: Any = getattr(np, "exceptions", np).AxisError


def _descending_order(a: Any, axis: Any, order: Any) -> Array:
    """What `descending` gives from NumPy 2.5 on."""
    array = np.asanyarray(a)
    if array.size <= 1 or order is not None and array.dtype.names is None:
        return np.argsort(array, axis, "stable", order)
    if array.dtype.kind in "OVT" or type(array) is not np.ndarray:
        raise TypeError(f"NumPy {np.__version__} cannot sort such an array in descending order")
    if axis is None:
        array, axis = array.ravel(), 0
    if array.dtype.kind in "fc":  # NaNs stay last
        return np.argsort(-array, axis, "stable")
    backwards = np.argsort(np.flip(array, axis), axis, "stable")
    return np.ascontiguousarray(array.shape[axis] - 1 - np.flip(backwards, axis))


def argsort(a: Any, axis: Any, order: Any, descending: bool) -> Any:
    if not descending:
        return np.argsort(a, axis, "stable", order)
    if _VERSION >= (2, 5):
        return np.argsort(a, axis, None, order, stable=True, descending=True)
    return _descending_order(a, axis, order)


def sort(a: Any, axis: Any, order: Any, descending: bool) -> Any:
    if descending and _VERSION >= (2, 5):
        return np.sort(a, axis, None, order, stable=True, descending=True)
    result = np.sort(a, axis, "stable", order)
    if descending:
        result[...] = np.take_along_axis(np.asarray(a), _descending_order(a, axis, order), axis)
    return result


def unique(ar: Any, wanted: tuple[Any, Any, Any], axis: Any, equal_nan: bool) -> Any:
    """NumPy sorts stably only if it is asked for the index."""
    wants_index, wants_inverse, wants_counts = wanted
    if not isinstance(ar, np.ndarray) and hasattr(ar, "__array_function__"):
        return np.unique(ar, *wanted, axis, equal_nan=equal_nan)
    results = list(np.unique(ar, True, wants_inverse, wants_counts, axis, equal_nan=equal_nan))
    if wants_inverse:  # whose shape has changed between versions
        results[2] = results[2].reshape(np.shape(ar) if axis is None else -1)
    if not wants_index:
        del results[1]
    return tuple(results) if len(results) > 1 else results[0]


def partition(function: Any, a: Any, kth: Any, *options: object) -> Any:
    """`function` is NumPy's partition or argpartition. Older versions take booleans for ranks."""
    if np.asarray(kth).dtype.kind == "b":
        raise ValueError("kth must be an integer, not a boolean")
    return function(a, kth, *options)


def searchsorted(a: Any, v: Any, side: Any, sorter: Any) -> Any:
    return np.searchsorted(a, v, side, sorter)
