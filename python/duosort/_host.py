"""The operations on NumPy arrays that are not empty, and whose types the library has.

Each takes an axis that is in range and not negative.
"""

from collections.abc import Sequence
from ctypes import addressof, c_char, c_size_t, sizeof
from typing import Any

import numpy as np

from . import _library
from ._keys import Array, Key, decode, encode, encoding_of, is_readable
from ._library import MAX_KEYS
from ._plans import INDEX_SIZE, plan_for

_ARRAYS_SIZE = sizeof(_library.Arrays)


def _address(array: Array) -> int:
    try:
        return addressof(c_char.from_buffer(array))  # a microsecond sooner than the other way
    except (TypeError, ValueError):  # it is read-only, empty, or of a type without a buffer
        return array.ctypes.data


def _columns(arrays: Sequence[Array], count: int) -> Any:
    columns = (_library.Column * len(arrays))()
    for i, array in enumerate(arrays):
        column = columns[i]
        column.input, column.element_size = _address(array), array.nbytes // count
    return columns


def _axis_last(array: Array, axis: int) -> Array:
    """Its own inverse."""
    return array if axis == array.ndim - 1 else array.swapaxes(axis, -1)


def _order_rows(
    keys: Array,
    formats: tuple[Key, ...],
    descending: bool,
    *,
    keys_out: Array | None = None,
    indices: Array | None = None,
    later_keys: Sequence[Array] = (),
    ranks: Sequence[int] | None = None,
    k: int | None = None,
) -> None:
    """Sorts each row, partitions it at `ranks`, or finds its first `k`."""
    count, length = keys.size, keys.shape[-1]
    data_size = keys.nbytes
    call = _library.Arrays(_ARRAYS_SIZE, count, 0, _address(keys))
    if keys_out is not None:
        call.keys_out = _address(keys_out)
    if indices is not None:
        call.permutation = _address(indices)
        data_size += indices.nbytes
    if later_keys:
        call.later_keys = _columns(later_keys, count)
        for key in later_keys:
            data_size += key.nbytes
    if length < count:
        offsets = np.arange(0, count + 1, length, dtype=np.intp)
        call.segment_count, call.segment_offsets = len(offsets) - 1, _address(offsets)

    plan = plan_for(formats, descending, keys_out is None)
    if k is not None:
        status = _library.top(plan.pointer, call, k)
    elif ranks and length == count:
        rank_array = (c_size_t * len(ranks))(*ranks)
        call.rank_count, call.ranks = len(ranks), addressof(rank_array)
        status = _library.partition(plan.pointer, call)
    else:  # The library partitions no segments, but a sorted row is partitioned at every rank.
        status = _library.sort(plan.pointer, call)
    plan.finish(status, count, data_size)

    if indices is not None and length < count:
        indices -= offsets[:-1].reshape(*keys.shape[:-1], 1)


def sort(array: Array, axis: int, descending: bool, ranks: Sequence[int] | None = None) -> Array:
    rows = _axis_last(array, axis)
    keys, key = encode(rows, descending)
    result = np.empty_like(keys) if keys is rows else keys
    _order_rows(keys, (key,), descending, keys_out=result, ranks=ranks)
    if keys is array:
        return result
    result = _axis_last(decode(result, array.dtype, descending), axis)
    if array.ndim == 1 or result.strides == array.strides:
        return result
    laid_out = np.empty_like(array)  # as NumPy's is, with its axes in the input's order in memory
    laid_out[...] = result
    return laid_out


def argsort(array: Array, axis: int, descending: bool, ranks: Sequence[int] | None = None) -> Array:
    keys, key = encode(_axis_last(array, axis), descending)
    indices = np.empty(keys.shape, np.intp)
    _order_rows(keys, (key,), descending, indices=indices, ranks=ranks)
    return np.ascontiguousarray(_axis_last(indices, axis))


def topk(array: Array, k: int, axis: int, descending: bool) -> tuple[Array, Array]:
    keys, key = encode(_axis_last(array, axis), descending)
    shape = (*keys.shape[:-1], k)
    values, indices = np.empty(shape, keys.dtype), np.empty(shape, np.intp)
    _order_rows(keys, (key,), descending, keys_out=values, indices=indices, k=k)
    return _axis_last(decode(values, array.dtype, descending), axis), _axis_last(indices, axis)


def _lexsort_rows(arrays: Sequence[Array]) -> Array:
    keys, formats = zip(*map(encode, arrays[::-1]))
    indices = np.empty(keys[0].shape, np.intp)
    _order_rows(keys[0], formats, False, indices=indices, later_keys=keys[1:])
    return indices


def lexsort(arrays: Sequence[Array], axis: int) -> Array:
    if axis < arrays[0].ndim - 1:
        rows = [_axis_last(array, axis) for array in arrays]
        return np.ascontiguousarray(_axis_last(lexsort(rows, arrays[0].ndim - 1), axis))
    order = _lexsort_rows(arrays[:MAX_KEYS])
    # Each stable sort by more significant keys keeps the order so far among its ties.
    for start in range(MAX_KEYS, len(arrays), MAX_KEYS):
        ordered = [np.take_along_axis(key, order, -1) for key in arrays[start : start + MAX_KEYS]]
        order = np.take_along_axis(order, _lexsort_rows(ordered), -1)
    return order


def searchsorted(array: Array, values: Array, side: str) -> Any:
    """Both have the same type."""
    keys, key = encode(array)
    queries, _ = encode(values if values.ndim else values.reshape(1))
    places = np.empty(values.shape, np.intp)
    call = _library.SearchArrays(
        sizeof(_library.SearchArrays), keys.size, queries.size, _address(keys), _address(queries)
    )
    setattr(call, "lower" if side == "left" else "upper", _address(places))
    plan = plan_for((key,))
    plan.finish(
        _library.search(plan.pointer, call), 0, keys.nbytes + queries.nbytes + places.nbytes
    )
    return places if places.ndim else places[()]


def _find_groups(keys: Array, key: Key, count: int, outputs: dict[str, Array]) -> int:
    """Fills duosort_unique's outputs for the first `count` sorted keys, and counts the groups."""
    group_count = c_size_t()
    call = _library.UniqueArrays(sizeof(_library.UniqueArrays), count, 0, _address(keys))
    call.group_count = addressof(group_count)
    data_size = keys.nbytes
    for name, output in outputs.items():
        setattr(call, name, _address(output))
        data_size += output.nbytes
    plan = plan_for((key,))
    plan.finish(_library.unique(plan.pointer, call), 0, data_size)
    return group_count.value


def _count_before_nans(keys: Array, dtype: np.dtype[Any]) -> int:
    if dtype.kind not in "fmM":
        return len(keys)
    nan = keys.dtype.type(np.nan if dtype.kind == "f" else np.iinfo(np.int64).max)
    return int(keys.searchsorted(nan))


def _add_singles(keys: Array, start: int, first_group: int, outputs: dict[str, Array]) -> int:
    """Gives each key from `start` on a group of its own, and counts all groups."""
    end = first_group + len(keys) - start
    for name, singles in (
        ("keys_out", keys[start:]),
        ("offsets", range(start, len(keys))),
        ("counts", 1),
    ):
        if name in outputs:
            outputs[name][first_group:end] = singles
    if "groups" in outputs:
        outputs["groups"][start:] = np.arange(first_group, end)
    return end


def unique(
    array: Array, wants_index: bool, wants_inverse: bool, wants_counts: bool, equal_nan: bool
) -> list[Array]:
    """Of a 1-D array: its values, and then each result that is wanted."""
    count = len(array)
    source, key = encode(array)
    keys = np.empty_like(source) if source is array else source
    order = np.empty(count if wants_index or wants_inverse else 0, np.intp)
    _order_rows(source, (key,), False, keys_out=keys, indices=order if len(order) else None)

    # Pages that no group reaches are never touched.
    outputs = {"keys_out": np.empty_like(keys)}
    for name, wanted in (
        ("offsets", wants_index),
        ("groups", wants_inverse),
        ("counts", wants_counts),
    ):
        if wanted:
            outputs[name] = np.empty(count + 1 if name == "offsets" else count, np.intp)
    grouped = count if equal_nan else _count_before_nans(keys, array.dtype)
    group_count = _find_groups(keys, key, grouped, outputs)
    if grouped < count:
        group_count = _add_singles(keys, grouped, group_count, outputs)

    outputs["keys_out"].resize(group_count, refcheck=False)
    results = [decode(outputs["keys_out"], array.dtype)]
    if wants_index:
        results.append(order[outputs["offsets"][:group_count]])
    if wants_inverse:
        results.append(np.empty(count, np.intp))
        results[-1][order] = outputs["groups"]
    if wants_counts:
        outputs["counts"].resize(group_count, refcheck=False)
        results.append(outputs["counts"])
    return results


def unique_slices(
    array: Array, axis: int, wants_index: bool, wants_inverse: bool, wants_counts: bool
) -> list[Array]:
    """As `unique`, of the slices along an axis. As in NumPy, a slice with a NaN equals no other."""
    slices = np.moveaxis(array, axis, 0)
    rows = slices.reshape(len(slices), -1)
    order = lexsort(list(rows.T[::-1]), 0)
    rows = rows.take(order, 0)
    is_first = np.append(True, (rows[1:] != rows[:-1]).any(1))
    starts = np.flatnonzero(is_first)
    results = [np.moveaxis(rows.take(starts, 0).reshape(-1, *slices.shape[1:]), 0, axis)]
    if wants_index:
        results.append(order[starts])
    if wants_inverse:
        results.append(np.empty_like(order))
        results[-1][order] = np.cumsum(is_first) - 1
    if wants_counts:
        results.append(np.diff(starts, append=len(order)))
    return results


def _has_gaps(dtype: np.dtype[Any]) -> bool:
    """As a view of some fields has, where the array's other fields lie."""
    if dtype.subdtype:
        return _has_gaps(dtype.base)
    fields = [dtype[name] for name in dtype.names or ()]
    return bool(fields) and (
        sum(field.itemsize for field in fields) != dtype.itemsize or any(map(_has_gaps, fields))
    )


def can_sort_in_place(keys: Array, arrays: Sequence[Array]) -> bool:
    """Whether the library can move all of them where they lie."""
    encoding = encoding_of(keys.dtype) if type(keys) is np.ndarray else None
    if not (encoding and encoding.is_identity and keys.size and is_readable(keys)):
        return False
    seen = [keys]
    for array in arrays:
        if type(array) is not np.ndarray or array.dtype.hasobject or not array.size:
            return False
        if not is_readable(array) or _has_gaps(array.dtype):
            return False
        if any(np.may_share_memory(array, other) for other in seen):
            return False
        seen.append(array)
    return True


def sort_by_key(keys: Array, arrays: Sequence[Array], descending: bool) -> None:
    count = len(keys)
    call = _library.Arrays(_ARRAYS_SIZE, count, 0, _address(keys))
    if arrays:
        call.more_value_count, call.more_values = len(arrays), _columns(arrays, count)
    plan = plan_for((encode(keys)[1],), descending)
    data_size = keys.nbytes + sum([array.nbytes for array in arrays]) + count * INDEX_SIZE
    plan.finish(_library.sort(plan.pointer, call), count, data_size)
