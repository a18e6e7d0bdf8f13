"""Makes, copies and locates PyOpenCL arrays, without waiting for the device.

PyOpenCL is imported only once such an array has been seen.
"""

import importlib
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ._plans import Handle, device_context

# PyOpenCL has no remainder, and copies only contiguous arrays.
_SOURCE = """
/* `axes` holds a length, a source stride and a target stride for each axis, the last one first. */
kernel void copy(global const uchar *source, long from, global uchar *target, long to,
                 global const long *axes, long axis_count, long element_size) {
    long rest = get_global_id(0);
    for (global const long *axis = axes; axis < axes + 3 * axis_count; axis += 3) {
        from += rest % axis[0] * axis[1];
        to += rest % axis[0] * axis[2];
        rest /= axis[0];
    }
    for (long i = 0; i < element_size; i++) {
        target[to + i] = source[from + i];
    }
}

kernel void count_within_rows(global INDEX *indices, long row_length) {
    indices[get_global_id(0)] %= row_length;
}
"""
_programs: WeakKeyDictionary[Handle, Any] = WeakKeyDictionary()


def pyopencl() -> Any:
    return importlib.import_module("pyopencl")


def queue_of(array: Any) -> Any:
    if array.queue is None:
        raise ValueError("the PyOpenCL array has no queue: give it one with with_queue()")
    return array.queue


def context_of(queue: Any) -> Handle:
    return device_context(queue.context.int_ptr, queue.device.int_ptr)


def buffer_of(array: Any) -> Any:
    if not isinstance(array.base_data, pyopencl().MemoryObjectHolder):
        raise TypeError("a PyOpenCL array must lie in a buffer, not in shared virtual memory")
    return array.base_data


def empty(like: Any, shape: int | tuple[int, ...], dtype: Any = np.intp) -> Any:
    return pyopencl().array.empty(queue_of(like), shape, dtype, allocator=like.allocator)


def temporary(like: Any, shape: int | tuple[int, ...], dtype: Any = np.intp) -> Any:
    """Never from the caller's pool, which would hand it out again while a kernel still uses it."""
    return pyopencl().array.empty(queue_of(like), shape, dtype)


def upload(like: Any, integers: Any, dtype: Any = np.intp) -> Any:
    cl, host = pyopencl(), np.ascontiguousarray(integers, dtype)
    buffer = cl.Buffer(like.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
    return cl.array.Array(like.queue, host.shape, host.dtype, data=buffer)


def add_event(queue: Any, event: Any, arrays: list[Any]) -> None:
    """Inputs get it too, so that a later write waits for this read."""
    queue.flush()  # as another queue may come to wait for the event
    for array in arrays:
        array.add_event(event)


def _launch(queue: Any, name: str, arrays: list[Any], *arguments: Any) -> None:
    cl, context = pyopencl(), context_of(queue)
    if context not in _programs:
        index = "long" if np.dtype(np.intp).itemsize == 8 else "int"
        program = cl.Program(queue.context, _SOURCE)
        _programs[context] = program.build([f"-DINDEX={index}"], [queue.device])
    kernel = cl.Kernel(_programs[context], name)  # threads cannot share one
    kernel.set_args(*(np.int64(a) if isinstance(a, (int, np.integer)) else a for a in arguments))
    awaited = [event for array in arrays for event in array.events]
    event = cl.enqueue_nd_range_kernel(queue, kernel, (arrays[0].size,), None, wait_for=awaited)
    add_event(queue, event, arrays)


def copy(source: Any, target: Any, queue: Any) -> Any:
    """Between arrays of one shape and type, with any strides. Returns the target."""
    if source.size:
        axes = upload(source, [*zip(source.shape, source.strides, target.strides)][::-1], np.int64)
        places = buffer_of(source), source.offset, buffer_of(target), target.offset
        sizes = source.ndim, source.dtype.itemsize
        _launch(queue, "copy", [source, target], *places, axes.data, *sizes)
    return target


def readable(array: Any, like: Any, element_size: int = 0) -> Any:
    """The array itself if the library can read its elements where they lie, or else a copy."""
    if array.flags.c_contiguous and array.offset % (element_size or array.dtype.itemsize) == 0:
        return array
    return copy(array, temporary(like, array.shape, array.dtype), queue_of(like))


def count_within_rows(indices: Any, row_length: int) -> None:
    """The library's indices refer to the whole array, and NumPy's to a row."""
    _launch(indices.queue, "count_within_rows", [indices], indices.data, row_length)
