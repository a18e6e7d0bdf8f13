"""The operations on PyOpenCL arrays.

Each is enqueued on the queue of the keys, after the events of all its arrays.
"""

from collections.abc import Sequence
from ctypes import Structure, c_void_p, sizeof
from typing import Any, Protocol

import numpy as np

from . import _buffers, _library
from ._buffers import buffer_of, empty, pyopencl, readable, temporary, upload
from ._keys import Key, encoding_of
from ._plans import plan_for


class DeviceArray(Protocol):
    """What tells a `pyopencl.array.Array` from a NumPy array."""

    @property
    def base_data(self) -> object: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...


def _key_of(array: Any) -> Key:
    encoding = encoding_of(array.dtype)
    if not (encoding and encoding.is_identity):
        raise TypeError(f"a PyOpenCL array of type {array.dtype} cannot be sorted on its device")
    return encoding.key


class _Call:
    """The struct of one call, and the arrays that it names."""

    def __init__(self, struct: type[Structure], keys: Any) -> None:
        self.struct = struct(sizeof(struct), keys.size)
        self.keys = keys
        self.arrays: list[Any] = []
        self.add(keys=keys)

    def _place(self, array: Any, element_size: int) -> tuple[int, int]:
        """The cl_mem of the array or of a copy, and its offset in elements."""
        if array.context != self.keys.context:
            raise ValueError("the PyOpenCL arrays of a call must be in one context")
        array = readable(array, self.keys, element_size)
        self.arrays.append(array)
        return buffer_of(array).int_ptr, array.offset // element_size

    def add(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            if array is not None and array.size:
                buffer, offset = self._place(array, array.dtype.itemsize)
                setattr(self.struct, name, buffer)
                setattr(self.struct, f"{name}_offset", offset)

    def columns(self, arrays: Sequence[Any]) -> Any:
        columns = (_library.ClColumn * len(arrays))()
        for column, array in zip(columns, arrays):
            column.element_size = array.nbytes // self.keys.size
            column.input, column.input_offset = self._place(array, column.element_size)
        return columns

    def enqueue(
        self,
        function: Any,
        formats: tuple[Key, ...],
        *options: int,
        descending: bool = False,
        keeps_keys: bool = False,
    ) -> None:
        queue = _buffers.queue_of(self.keys)
        plan = plan_for(formats, descending, keeps_keys, _buffers.context_of(queue))
        awaited = {event.int_ptr: event for array in self.arrays for event in array.events}
        wait_list = (c_void_p * len(awaited))(*awaited) if awaited else None
        done = c_void_p()
        status = function(
            plan.pointer, queue.int_ptr, self.struct, *options, len(awaited), wait_list, done
        )
        plan.finish(status, self.keys.size, sum(array.nbytes for array in self.arrays))
        event = pyopencl().Event.from_int_ptr(done.value, retain=False)
        _buffers.add_event(queue, event, self.arrays)


def flatten(array: Any) -> Any:
    return readable(array, array).reshape(array.size)


def _axis_last(array: Any, axis: int) -> Any:
    """Its own inverse."""
    axes = list(range(array.ndim))
    axes[axis], axes[-1] = axes[-1], axes[axis]
    return array.transpose(axes)


def _axis_restored(rows: Any, axis: int) -> Any:
    """In C or Fortran order, as PyOpenCL works on no other."""
    view = _axis_last(rows, axis)
    if view.flags.c_contiguous or view.flags.f_contiguous:
        return view
    return _buffers.copy(view, empty(view, view.shape, view.dtype), view.queue)


def _order_rows(
    keys: Any,
    descending: bool,
    *,
    keys_out: Any = None,
    indices: Any = None,
    later_keys: Sequence[Any] = (),
    ranks: Sequence[int] | None = None,
    k: int | None = None,
) -> None:
    """Sorts each row, partitions it at `ranks`, or finds its first `k`."""
    formats = tuple(map(_key_of, (keys, *later_keys)))
    count, length = keys.size, keys.shape[-1]
    if count == 0 or k == 0:
        return
    call = _Call(_library.ClBuffers, keys)
    call.add(keys_out=keys_out, permutation=indices)
    if later_keys:
        call.struct.later_keys = call.columns(later_keys)
    function, options = (_library.cl_sort, []) if k is None else (_library.cl_top, [k])
    if length < count:
        call.struct.segment_count = count // length
        call.add(segment_offsets=upload(keys, np.arange(0, count + 1, length)))
    elif ranks:
        function, call.struct.rank_count = _library.cl_partition, len(ranks)
        call.add(ranks=upload(keys, ranks))
    call.enqueue(function, formats, *options, descending=descending, keeps_keys=keys_out is None)
    if indices is not None and length < count:
        _buffers.count_within_rows(indices, length)


def sort(array: Any, axis: int, descending: bool, ranks: Sequence[int] | None = None) -> Any:
    keys = _axis_last(array, axis)
    result = empty(keys, keys.shape, keys.dtype)
    _order_rows(keys, descending, keys_out=result, ranks=ranks)
    return _axis_restored(result, axis)


def argsort(array: Any, axis: int, descending: bool, ranks: Sequence[int] | None = None) -> Any:
    keys = _axis_last(array, axis)
    indices = empty(keys, keys.shape)
    _order_rows(keys, descending, indices=indices, ranks=ranks)
    return _axis_restored(indices, axis)


def topk(array: Any, k: int, axis: int, descending: bool) -> tuple[Any, Any]:
    keys = _axis_last(array, axis)
    shape = (*keys.shape[:-1], k)
    values, indices = empty(keys, shape, keys.dtype), empty(keys, shape)
    _order_rows(keys, descending, keys_out=values, indices=indices, k=k)
    return _axis_restored(values, axis), _axis_restored(indices, axis)


def lexsort(arrays: Sequence[Any], axis: int) -> Any:
    if any(array.shape != arrays[0].shape for array in arrays):
        raise ValueError("all keys need to be the same shape")
    if len(arrays) > _library.MAX_KEYS:
        raise ValueError(f"on a device, lexsort takes {_library.MAX_KEYS} keys, not {len(arrays)}")
    keys, *later_keys = (_axis_last(array, axis) for array in reversed(arrays))
    indices = empty(keys, keys.shape)
    _order_rows(keys, False, indices=indices, later_keys=later_keys)
    return _axis_restored(indices, axis)


def searchsorted(keys: Any, queries: Any, side: str, sorter: Any) -> Any:
    if keys.ndim != 1:
        raise ValueError(f"a has {keys.ndim} dimensions, not 1")
    if keys.dtype != queries.dtype:
        raise TypeError(f"on a device, v must have a's type {keys.dtype}, not {queries.dtype}")
    if sorter is not None:
        raise ValueError("a search on a device takes no sorter")
    places = empty(keys, queries.shape)
    if queries.size:
        call = _Call(_library.ClSearchBuffers, keys)
        call.struct.query_count = queries.size
        call.add(queries=queries, **{"lower" if side == "left" else "upper": places})
        call.enqueue(_library.cl_search, (_key_of(keys),))
    return places


def _gather(source: Any, indices: Any, like: Any) -> Any:
    result = empty(like, indices.shape)
    awaited = source.events + indices.events
    return pyopencl().array.take(source, indices, out=result, wait_for=awaited)


def _own_copy(part: Any, like: Any) -> Any:
    """A slice would keep its whole buffer."""
    return _buffers.copy(part, empty(like, part.shape, part.dtype), like.queue)


def unique(
    array: Any, wants_index: bool, wants_inverse: bool, wants_counts: bool, equal_nan: bool
) -> list[Any]:
    """Waits for the device, as the number of values is the length of the results."""
    formats, count = (_key_of(array),), array.size
    if not equal_nan and array.dtype.kind == "f":
        raise ValueError("on a device, equal_nan must be true")
    if count == 0:
        others = wants_index + wants_inverse + wants_counts
        return [empty(array, 0, array.dtype)] + [empty(array, 0)] * others
    keys, order = temporary(array, count, array.dtype), temporary(array, count * wants_index)
    inverse, groups = (temporary(array, count * wants_inverse) for _ in range(2))
    call = _Call(_library.ClBuffers, array)
    call.add(keys_out=keys, permutation=order, inverse=inverse)
    call.enqueue(_library.cl_sort, formats)

    offsets, group_count = temporary(array, (count + 1) * wants_index), temporary(array, 1)
    values, counts = temporary(array, count, array.dtype), temporary(array, count * wants_counts)
    call = _Call(_library.ClUniqueBuffers, keys)
    call.add(
        keys_out=values, offsets=offsets, counts=counts, groups=groups, group_count=group_count
    )
    call.enqueue(_library.cl_unique, formats)
    found = slice(int(group_count.get()[0]))

    results = [_own_copy(values[found], array)]
    if wants_index:
        results.append(_gather(order, offsets[found], array))
    if wants_inverse:
        results.append(_gather(groups, inverse, array))
    if wants_counts:
        results.append(_own_copy(counts[found], array))
    return results


def unique_slices(*_: object) -> list[Any]:
    raise ValueError("on a device, unique takes no axis")


def sort_by_key(keys: Any, arrays: Sequence[Any], descending: bool) -> None:
    formats = (_key_of(keys),)
    if keys.size == 0:
        return
    arrays = [array for array in arrays if array.size]
    call = _Call(_library.ClBuffers, keys)
    if arrays:
        call.struct.more_value_count, call.struct.more_values = len(arrays), call.columns(arrays)
    call.enqueue(_library.cl_sort, formats, descending=descending)
    for array, moved in zip([keys, *arrays], call.arrays):
        if moved is not array:
            _buffers.copy(moved, array, keys.queue)
