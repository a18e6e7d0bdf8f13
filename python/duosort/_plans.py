"""The settings, the contexts and plans that calls reuse, and the record of what ran.

Nothing here takes a lock, which a fork could copy while it is held. Each plan belongs to one
thread, and is destroyed when the last reference to it goes, so dropping one that is in use is safe.
"""

import itertools
import operator
import os
import threading
import weakref
from collections.abc import Callable
from ctypes import c_void_p, sizeof
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _library
from ._keys import Key

INDEX_SIZE = np.dtype(np.intp).itemsize
_KEPT_MEMORY = 1 << 30  # keeps the plan of a sort of 10^7 keys of any type, and a few others
_LEAST_PLAN_SIZE = 4 << 20  # covers the scratch of a short call, and limits the number of plans


class Handle:
    """Owns a context or a plan of the library."""

    def __init__(self, create: Callable[..., int], destroy: Any, *arguments: object) -> None:
        self.pointer = c_void_p()
        _library.check(create(*arguments, self.pointer))
        # Not at exit, when a daemon thread may still be sorting.
        finalizer: Any = weakref.finalize(self, _destroy, destroy, self.pointer, os.getpid())
        finalizer.atexit = False


def _destroy(destroy: Callable[[c_void_p], None], pointer: c_void_p, owner: int) -> None:
    # A forked child may have copied it in the middle of another thread's call.
    if os.getpid() == owner:
        destroy(pointer)


class Plan(Handle):
    def __init__(
        self, context: Handle, keys: tuple[Key, ...], descending: bool, keeps_keys: bool
    ) -> None:
        later = [_library.LaterKey(key.type, descending, key.size) for key in keys[1:]]
        desc = _library.Desc(
            sizeof(_library.Desc),
            index_size=INDEX_SIZE,
            key_type=keys[0].type,
            key_size=keys[0].size,
            order=descending,
            flags=_library.KEEP_KEYS if keeps_keys else 0,
            later_key_count=len(later),
            later_keys=(_library.LaterKey * len(later))(*later) if later else None,
        )
        super().__init__(_library.plan_create, _library.plan_destroy, context.pointer, desc)
        self.most_data = -1
        self.size = _LEAST_PLAN_SIZE
        self.last_use = next(_clock)

    def finish(self, status: int, count: int, data_size: int) -> None:
        """Follows each call, which had `count` keys and `data_size` bytes to move."""
        self.last_use = next(_clock)
        _thread.handed_over = None
        try:
            _library.check(status)
        finally:
            if data_size > self.most_data:
                self._grow(count, data_size)

    def _grow(self, count: int, data_size: int) -> None:
        # The library describes a plain sort's scratch. Two more copies of the data cover the other
        # operations, and what a host array takes on a device and in pinned memory.
        info = _library.PlanInfo(sizeof(_library.PlanInfo))
        _library.plan_describe(self.pointer, count, info)
        self.most_data = data_size
        self.size = max(self.size, info.scratch_size + 2 * data_size)
        _trim()


class _Settings(NamedTuple):
    backend: int = 0
    threads: int = 0
    device: bytes | None = None


_settings = _Settings()
_kept_memory = _KEPT_MEMORY
_plans: dict[tuple[object, ...], Plan] = {}
_clock = itertools.count()
_thread = threading.local()


# A context holds compiled kernels, which take seconds to build. A program may switch among a few.
@lru_cache(maxsize=4)
def _host_context(settings: _Settings) -> Handle:
    config = _library.Config(sizeof(_library.Config), *settings)
    return Handle(_library.context_create, _library.context_destroy, config)


@lru_cache(maxsize=16)  # a node's GPUs
def device_context(cl_context: int, device: int) -> Handle:
    """It retains `cl_context`, so that address cannot come to mean another."""
    return Handle(_library.cl_context_create, _library.context_destroy, cl_context, device, None)


def plan_for(
    keys: tuple[Key, ...],
    descending: bool = False,
    keeps_keys: bool = False,
    context: Handle | None = None,
) -> Plan:
    """This thread's plan for such sorts, by default of host arrays."""
    settings = _settings
    name = (threading.get_ident(), context or settings, keys, descending, keeps_keys)
    plan = _plans.get(name)
    if plan is None:
        plan = _plans[name] = Plan(context or _host_context(settings), keys, descending, keeps_keys)
    return plan


def _trim() -> None:
    """Keeps the plans that were used last, as far as they fit."""
    room = _kept_memory
    for name, plan in sorted(_plans.copy().items(), key=lambda item: -item[1].last_use):
        if plan.size <= room:
            room -= plan.size
        else:
            _plans.pop(name, None)


def configure(
    *,
    backend: Literal["auto", "cpu", "opencl"] | None = None,
    threads: int | None = None,
    device: int | str | None = None,
    kept_memory: int | None = None,
) -> dict[str, Any]:
    """Sets where the whole process sorts NumPy arrays. What is left out stays as it is.

    Returns the settings as they were, so `configure(**those)` restores them. If the call fails,
    nothing changes. The defaults of the first three leave the choice to DUOSORT_BACKEND,
    DUOSORT_THREADS and DUOSORT_DEVICE, or else to the library.

    Args:
        backend: "auto", the default, takes a GPU where it is sooner done; "opencl" never falls back.
        threads: the most CPU threads of one call; 0 for the default.
        device: an OpenCL device's index, or part of its name; "" for the default.
        kept_memory: the most bytes of scratch memory that are kept for later calls.
    """
    global _settings, _kept_memory
    before: dict[str, Any] = {
        "backend": _library.BACKENDS[_settings.backend],
        "threads": _settings.threads,
        "device": (_settings.device or b"").decode(),
        "kept_memory": _kept_memory,
    }
    given = zip(before, (backend, threads, device, kept_memory))
    wanted: dict[str, Any] = before | {name: value for name, value in given if value is not None}
    _settings, _kept_memory = _checked(**wanted)
    _trim()
    return before


def _checked(
    backend: str, threads: int, device: int | str, kept_memory: int
) -> tuple[_Settings, int]:
    if backend not in _library.BACKENDS:
        raise ValueError(f"backend is {backend!r}, not 'auto', 'cpu' or 'opencl'")
    if not 0 <= operator.index(threads) < 1 << 32:
        raise ValueError(f"threads is {threads}, which is out of range")
    if operator.index(kept_memory) < 0:
        raise ValueError(f"kept_memory is {kept_memory}, which is negative")
    settings = _Settings(_library.BACKENDS.index(backend), threads, str(device).encode() or None)
    _host_context(settings)
    return settings, kept_memory


def release() -> None:
    """Frees the memory that is kept for later calls, and lets go of PyOpenCL's contexts.

    A call that another thread is making frees its share when it ends.
    """
    _plans.clear()
    device_context.cache_clear()


def _start_afresh() -> None:
    release()
    _host_context.cache_clear()


os.register_at_fork(after_in_child=_start_afresh)


class Run(NamedTuple):
    """What ran a call, and why."""

    backend: str
    """One of "cpu" and "opencl", or "numpy" for a call that was handed to NumPy."""
    reason: str
    threads: int = 1
    """CPU threads; 0 on a device."""
    device: str = ""


def record_handover(reason: str) -> None:
    _thread.handed_over = reason


def last_run() -> Run | None:
    """What ran this thread's latest call, or None if it has made none."""
    reason = getattr(_thread, "handed_over", None)
    if reason:
        return Run("numpy", reason)
    run = _library.Run(sizeof(_library.Run))
    if _library.last_run(run):
        return None
    return Run(
        _library.BACKENDS[run.backend],
        run.reason.decode(errors="replace"),
        run.threads,
        run.device.decode(errors="replace"),
    )
