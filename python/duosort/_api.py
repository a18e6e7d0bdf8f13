"""The public functions. Each checks its arguments, and picks the host, a device or NumPy.

A host array with an argument that is out of the ordinary goes to NumPy, which raises its own
exception if the argument is wrong.
"""

import operator
import sys
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import _device, _host, _numpy
from ._device import DeviceArray
from ._keys import Array, encoding_of, is_readable
from ._plans import record_handover

Fields = str | Sequence[str] | None

_UNUSUAL = "an argument is out of the ordinary"
# A copy of the keys costs about as much as one search for every so many of them.
_KEYS_PER_SEARCH = 64


def _is_on_device(a: object) -> bool:
    return type(a) is not np.ndarray and isinstance(
        a, getattr(sys.modules.get("pyopencl.array"), "Array", ())
    )


def _host_array(a: Any, method: str = "") -> Array | None:
    """`a` as a plain array, or None if it is for NumPy, which would call `a`'s own `method`."""
    if type(a) is np.ndarray:
        array = a
    elif not isinstance(a, np.memmap) and (hasattr(a, "__array_function__") or hasattr(a, method)):
        record_handover(f"a {type(a).__name__} may sort in its own way")
        return None
    else:
        array = np.asarray(a)
    if encoding_of(array.dtype) is None:
        record_handover(f"the library has no keys of type {array.dtype}")
        return None
    if array.size == 0:
        record_handover("the array is empty")
        return None
    return array


def _is_axis(axis: Any, ndim: int) -> bool:
    return (type(axis) is int or isinstance(axis, np.integer)) and -ndim <= int(axis) < ndim


def _checked_axis(axis: Any, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise _numpy.AxisError(axis, ndim)
    return operator.index(axis) % ndim


def _operand(a: Any, axis: Any, order: Fields, method: str = "") -> tuple[Any, Any, int] | None:
    """The module that sorts `a`, with the array and the axis to give it. None if it is NumPy."""
    if _is_on_device(a):
        if order is not None:
            raise ValueError("a PyOpenCL array cannot be sorted by fields")
        if axis is None:
            return _device, _device.flatten(a), 0
        return _device, a, _checked_axis(axis, a.ndim)
    array = _host_array(a, method)
    if array is None:
        return None
    if order is None and axis is None:
        return _host, array.reshape(-1), 0
    if order is None and _is_axis(axis, array.ndim):
        return _host, array, int(axis) % array.ndim
    record_handover(_UNUSUAL)
    return None


def _is_descending(kind: Any, stable: object, descending: object) -> bool:
    if kind is not None:
        np.empty(0).sort(kind=kind)  # checks the name
        if stable is not None or descending is not None:
            raise ValueError("`kind` cannot be given together with `stable` or `descending`")
    bool(stable)  # fails for what is neither true nor false
    return bool(descending)


def sort(
    a: ArrayLike | DeviceArray,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> Any:
    """Returns a sorted copy of an array, as `numpy.sort` does with `stable=True`.

    Args:
        a: an array, what NumPy can make one of, or a PyOpenCL array.
        axis: the axis to sort along; None sorts the flattened array.
        kind, stable: checked as in NumPy. Every sort is stable, whatever they say.
        order: the fields of a structured array to compare first.
        descending: puts the greatest first. Ties keep their order, and NaN and NaT stay last.
    """
    descending = _is_descending(kind, stable, descending)
    if operand := _operand(a, axis, order):
        module, array, axis = operand
        return module.sort(array, axis, descending)
    return _numpy.sort(a, axis, order, descending)


def argsort(
    a: ArrayLike | DeviceArray,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: Fields = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> Any:
    """Returns the indices that sort an array, as `numpy.argsort` does with `stable=True`.

    The arguments are those of `sort`.
    """
    descending = _is_descending(kind, stable, descending)
    if operand := _operand(a, axis, order, "argsort"):
        module, array, axis = operand
        return module.argsort(array, axis, descending)
    return _numpy.argsort(a, axis, order, descending)


def topk(
    a: ArrayLike | DeviceArray,
    k: SupportsIndex,
    axis: SupportsIndex | None = -1,
    descending: bool = False,
) -> tuple[Any, Any]:
    """Returns the first `k` of `sort` and of `argsort`, or all if the axis is shorter.

    So it finds the least values, and with `descending` the greatest.
    """
    k, descending = operator.index(k), bool(descending)
    if k < 0:
        raise ValueError(f"k is {k}, which is negative")
    if operand := _operand(a, axis, None):
        module, array, axis = operand
        values, indices = module.topk(array, min(k, array.shape[axis]), axis, descending)
        return values, indices
    whole: Any = a
    whole = np.asanyarray(whole) if axis is not None else np.ravel(whole)
    axis = _checked_axis(-1 if axis is None else axis, whole.ndim)
    first = np.arange(min(k, whole.shape[axis]))
    indices = _numpy.argsort(whole, axis, None, descending).take(first, axis)
    return np.take_along_axis(whole, indices, axis), indices


def _ranks(kth: Any, kind: Any, length: int) -> list[int]:
    """`kth` as the library takes it: from 0, and rising."""
    if kind != "introselect":
        np.zeros(1).partition(0, kind=kind)  # checks the name
    if type(kth) is int:
        ranks = [kth]
    else:
        given = np.asarray(kth)
        if given.ndim > 1 or given.dtype.kind == "b":
            raise ValueError("kth must be an integer or a sequence of integers")
        if given.dtype.kind not in "iu":
            raise TypeError(f"kth must be an integer, not {given.dtype}")
        ranks = given.reshape(-1).tolist()
    for rank in ranks:
        if not -length <= rank < length:
            raise ValueError(f"kth(={rank}) out of bounds ({length})")
    return sorted({rank % length for rank in ranks})


def partition(
    a: ArrayLike | DeviceArray,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: Fields = None,
) -> Any:
    """Returns a partitioned copy of an array, as `numpy.partition` does.

    Each position in `kth` gets the element that `sort` would put there. None before it is greater,
    and none after it is less.
    """
    if operand := _operand(a, axis, order):
        module, array, axis = operand
        return module.sort(array, axis, False, _ranks(kth, kind, array.shape[axis]))
    return _numpy.partition(np.partition, a, kth, axis, kind, order)


def argpartition(
    a: ArrayLike | DeviceArray,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: Fields = None,
) -> Any:
    """Returns the indices that partition an array, as `numpy.argpartition` does."""
    if operand := _operand(a, axis, order, "argpartition"):
        module, array, axis = operand
        return module.argsort(array, axis, False, _ranks(kth, kind, array.shape[axis]))
    return _numpy.partition(np.argpartition, a, kth, axis, kind, order)


def _host_keys(keys: Any) -> list[Array] | None:
    """lexsort's keys as plain arrays of one shape, or None if they are for NumPy."""
    is_matrix = type(keys) in (np.ndarray, np.memmap) and keys.ndim > 1
    if not (is_matrix or isinstance(keys, (tuple, list))) or len(keys) == 0:
        record_handover(_UNUSUAL)
        return None
    arrays: list[Array] = []
    for key in keys:
        array = _host_array(key)
        if array is None:
            return None
        if arrays and array.shape != arrays[0].shape:
            raise ValueError("all keys need to be the same shape")
        arrays.append(array)
    return arrays


def lexsort(
    keys: ArrayLike | DeviceArray | Sequence[ArrayLike | DeviceArray], axis: SupportsIndex = -1
) -> Any:
    """Returns the indices that sort by several keys, as `numpy.lexsort` does.

    The last key decides first. `keys` is a sequence of arrays of one shape, or an array whose first
    axis runs over the keys.
    """
    given: Any = keys
    if _is_on_device(given):
        given = [given[i] for i in range(len(given))]
    if isinstance(given, (tuple, list)) and any(map(_is_on_device, given)):
        _demand_device_arrays(given)
        return _device.lexsort(given, _checked_axis(axis, given[0].ndim))
    if arrays := _host_keys(given):
        if _is_axis(axis, arrays[0].ndim):
            return _host.lexsort(arrays, int(axis) % arrays[0].ndim)
        record_handover(_UNUSUAL)
    return np.lexsort(given, axis)


def _demand_device_arrays(arrays: Sequence[object]) -> None:
    if not all(map(_is_on_device, arrays)):
        other = next(type(array) for array in arrays if not _is_on_device(array))
        raise TypeError(
            f"either every array or none must be a PyOpenCL array, but one is of type {other.__name__}"
        )


def _search_operands(a: Any, v: Any, sorter: Any) -> tuple[Array, Array] | None:
    """The sorted keys and the queries, of their common type, or None if they are for NumPy."""
    keys = _host_array(a, "searchsorted")
    queries = None if keys is None else _host_array(v)
    if keys is None or queries is None:
        return None
    dtype = keys.dtype
    if dtype != queries.dtype:
        kinds = {dtype.kind, queries.dtype.kind}
        if len(kinds) > 1 and not kinds <= set("biuf"):
            record_handover("the keys and the queries are of different kinds")
            return None
        try:
            dtype = np.promote_types(dtype, queries.dtype)
        except (TypeError, OverflowError):  # units of time that have no common one
            record_handover("the keys and the queries have no common type")
            return None
    if keys.ndim != 1:
        record_handover(_UNUSUAL)
        return None
    encoding = encoding_of(dtype)
    is_ready = encoding and encoding.is_identity and is_readable(keys) and sorter is None
    if not is_ready and queries.size * _KEYS_PER_SEARCH < keys.size:
        record_handover("a few searches are quicker than a copy of the keys")
        return None
    if sorter is not None:
        sorter = np.asarray(sorter)
        is_plain = sorter.dtype.kind == "i" and sorter.shape == keys.shape
        if not (is_plain and sorter.min() >= 0 and sorter.max() < len(keys)):
            record_handover(_UNUSUAL)
            return None
        keys = keys[sorter]
    return keys.astype(dtype, copy=False), queries.astype(dtype, copy=False)


def searchsorted(
    a: ArrayLike | DeviceArray,
    v: ArrayLike | DeviceArray,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | DeviceArray | None = None,
) -> Any:
    """Returns where to insert `v` to keep `a` sorted, as `numpy.searchsorted` does.

    Args:
        a: a 1-D array that ascends, or does so in the order of `sorter`.
        v: a value, or an array of any shape.
        side: "left" gives the first such place, and "right" the last.
        sorter: the indices that sort `a`.
    """
    if side not in ("left", "right"):
        np.empty(0).searchsorted(0, side)  # checks its type
        raise ValueError(f"side is {side!r}, not 'left' or 'right'")
    if _is_on_device(a) or _is_on_device(v):
        _demand_device_arrays((a, v) if sorter is None else (a, v, sorter))
        return _device.searchsorted(a, v, side, sorter)
    if operands := _search_operands(a, v, sorter):
        return _host.searchsorted(*operands, side)
    return _numpy.searchsorted(a, v, side, sorter)


def unique(
    ar: ArrayLike | DeviceArray,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Returns the distinct values of an array in ascending order, as `numpy.unique` does.

    Of equal values with different bits, such as 0.0 and -0.0, it keeps the first.

    Args:
        ar: the array, which is flattened unless `axis` is given.
        return_index: also return where each value first occurs.
        return_inverse: also return the indices that make `ar` from the values.
        return_counts: also return how often each value occurs.
        axis: find the distinct slices along this axis.
        equal_nan: count all NaNs as one value.
        sorted: NumPy may give any order if this is false. Here it changes nothing.
    """
    wanted = bool(return_index), bool(return_inverse), bool(return_counts)
    operand = _operand(ar, axis, None)
    if not operand:
        return _numpy.unique(ar, wanted, axis, equal_nan)
    module, array, along = operand
    if array.ndim > 1 and module is _host and array.dtype.char == "e":
        record_handover("NumPy orders slices of float16 in its own way, with NaNs first")
        return _numpy.unique(ar, wanted, axis, equal_nan)
    if array.ndim > 1:
        results = module.unique_slices(array, along, *wanted)
    else:
        results = module.unique(array, *wanted, equal_nan)
        if return_inverse:
            inverse = 1 + wanted[0]
            results[inverse] = results[inverse].reshape(np.shape(ar))
    return tuple(results) if len(results) > 1 else results[0]


def sort_by_key(
    keys: Array | DeviceArray, *arrays: Array | DeviceArray, descending: bool = False
) -> None:
    """Sorts `keys` in place, and moves the elements of each further array with them.

    `keys` has one dimension. The arrays may have any type and any further dimensions, and may
    share memory with the keys, as a matrix does with its column. A call that fails changes nothing.
    """
    everything: tuple[Any, ...] = (keys, *arrays)
    on_device = any(map(_is_on_device, everything))
    if on_device:
        _demand_device_arrays(everything)
    for array in everything:
        if not (on_device or isinstance(array, np.ndarray)):
            raise TypeError(
                "sort_by_key works in place, on NumPy arrays or on PyOpenCL arrays, "
                f"and cannot take this {type(array).__name__}"
            )
        if keys.ndim != 1:
            raise ValueError(f"keys has {keys.ndim} dimensions, not 1")
        if array.shape[:1] != keys.shape:
            raise ValueError(f"there are {keys.shape[0]} keys, but an array of shape {array.shape}")
        if not (on_device or array.flags.writeable):
            raise ValueError("sort_by_key works in place, but an array is read-only")
        if getattr(array, "hardmask", False):
            raise ValueError("sort_by_key cannot move the elements under a hard mask")
    if on_device:
        _device.sort_by_key(keys, arrays, bool(descending))
        return
    first, *others = [np.asarray(a) if type(a) is np.memmap else a for a in everything]
    if _host.can_sort_in_place(first, others):
        _host.sort_by_key(first, others, bool(descending))
    else:
        order = argsort(keys, descending=descending)
        for array, moved in zip(everything, [array[order] for array in everything]):
            array[...] = moved
