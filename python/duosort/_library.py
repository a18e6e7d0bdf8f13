"""The parts of duosort.h and duosort_cl.h that the package uses, for ctypes."""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

BACKENDS = ("auto", "cpu", "opencl")
KEY_TYPES = {
    "b1": 1, "u1": 1, "i1": 2, "u2": 3, "i2": 4, "u4": 5, "i4": 6, "u8": 7, "i8": 8,
    "f4": 9, "f8": 10, "f2": 11,
}  # fmt: skip
BYTES = 15
MAX_KEY_SIZE = 4096
MAX_LATER_KEYS = 15
MAX_KEYS = 1 + MAX_LATER_KEYS
KEEP_KEYS = 1


class Error(RuntimeError):
    """OpenCL failed, no device fits, or this build of the library cannot do what was asked."""

    __module__ = "duosort"


def _fields(ctype: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, ctype) for name in names.split()]


def _offsets(buffers: str) -> list[tuple[str, Any]]:
    return [(f"{name}_offset", c_size_t) for name in buffers.split()]


class Config(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("backend", c_int),
        ("threads", c_uint),
        *_fields(c_char_p, "device target cache_folder"),
        ("device_memory", c_size_t),
    )


class LaterKey(Structure):
    _fields_ = (*_fields(c_int, "key_type order"), *_fields(c_size_t, "key_size key_offset"))


class Desc(Structure):
    _fields_ = (
        *_fields(c_size_t, "struct_size max_count value_size index_size"),
        *_fields(c_int, "key_type order float_order layout"),
        *_fields(c_uint, "begin_bit end_bit"),
        ("flags", ctypes.c_uint64),
        *_fields(c_size_t, "record_size key_offset key_size later_key_count"),
        ("later_keys", POINTER(LaterKey)),
    )


class PlanInfo(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("backend", c_int),
        *_fields(c_uint, "key_words lanes keys_per_lane"),
        ("scratch_size", c_size_t),
        *_fields(c_char_p, "target steps"),
    )


class Run(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("backend", c_int),
        ("threads", c_uint),
        *_fields(c_char_p, "device reason"),
        ("pieces", c_size_t),
        ("seconds", c_double),
    )


class Column(Structure):
    _fields_ = (*_fields(c_void_p, "input output"), ("element_size", c_size_t))


class Arrays(Structure):
    _fields_ = (
        *_fields(c_size_t, "struct_size count padded_count"),
        *_fields(c_void_p, "keys keys_out values values_out permutation inverse"),
        ("segment_count", c_size_t),
        ("segment_offsets", c_void_p),
        ("later_keys", POINTER(Column)),
        ("more_value_count", c_size_t),
        ("more_values", POINTER(Column)),
        ("rank_count", c_size_t),
        ("ranks", c_void_p),
    )


class SearchArrays(Structure):
    _fields_ = (
        *_fields(c_size_t, "struct_size count query_count"),
        *_fields(c_void_p, "keys queries lower upper"),
    )


class UniqueArrays(Structure):
    _fields_ = (
        *_fields(c_size_t, "struct_size count max_groups"),
        *_fields(c_void_p, "keys keys_out later_keys offsets counts groups group_count"),
    )


class ClColumn(Structure):
    _fields_ = (*Column._fields_, *_offsets("input output"))


class ClBuffers(Structure):
    _fields_ = (
        *_fields(c_size_t, "struct_size count padded_count"),
        *_fields(c_void_p, "keys keys_out values values_out permutation inverse"),
        ("segment_count", c_size_t),
        ("segment_offsets", c_void_p),
        *_offsets("keys keys_out values values_out permutation inverse segment_offsets"),
        ("later_keys", POINTER(ClColumn)),
        ("more_value_count", c_size_t),
        ("more_values", POINTER(ClColumn)),
        ("rank_count", c_size_t),
        ("ranks", c_void_p),
        *_offsets("ranks"),
    )


class ClSearchBuffers(Structure):
    _fields_ = (*SearchArrays._fields_, *_offsets("keys queries lower upper"))


class ClUniqueBuffers(Structure):
    _fields_ = (
        *UniqueArrays._fields_,
        *_offsets("keys keys_out offsets counts groups group_count"),
    )


# Every call through a CDLL lets go of the interpreter's lock.
_library = ctypes.CDLL(str(Path(__file__).with_name("libduosort.so")))


def _function(name: str, *arguments: Any, result: Any = c_int) -> Any:
    function = getattr(_library, f"duosort_{name}")
    function.argtypes, function.restype = arguments, result
    return function


_handle_out = POINTER(c_void_p)
_events = (c_uint, POINTER(c_void_p), _handle_out)

version = _function("version", result=c_char_p)
last_error = _function("last_error", result=c_char_p)
last_run = _function("last_run", POINTER(Run))
context_create = _function("context_create", POINTER(Config), _handle_out)
context_destroy = _function("context_destroy", c_void_p, result=None)
plan_create = _function("plan_create", c_void_p, POINTER(Desc), _handle_out)
plan_destroy = _function("plan_destroy", c_void_p, result=None)
plan_describe = _function("plan_describe", c_void_p, c_size_t, POINTER(PlanInfo))

sort = _function("sort", c_void_p, POINTER(Arrays))
top = _function("top", c_void_p, POINTER(Arrays), c_size_t)
partition = _function("partition", c_void_p, POINTER(Arrays))
search = _function("search", c_void_p, POINTER(SearchArrays))
unique = _function("unique", c_void_p, POINTER(UniqueArrays))

cl_context_create = _function("cl_context_create", c_void_p, c_void_p, c_void_p, _handle_out)
cl_sort = _function("cl_sort", c_void_p, c_void_p, POINTER(ClBuffers), *_events)
cl_top = _function("cl_top", c_void_p, c_void_p, POINTER(ClBuffers), c_size_t, *_events)
cl_partition = _function("cl_partition", c_void_p, c_void_p, POINTER(ClBuffers), *_events)
cl_search = _function("cl_search", c_void_p, c_void_p, POINTER(ClSearchBuffers), *_events)
cl_unique = _function("cl_unique", c_void_p, c_void_p, POINTER(ClUniqueBuffers), *_events)

_EXCEPTIONS = {1: ValueError, 2: ValueError, 3: MemoryError}  # INVALID, TOO_LARGE, NO_MEMORY


def check(status: int) -> None:
    """Raises the library's own message, unless the status is DUOSORT_OK."""
    if status:
        raise _EXCEPTIONS.get(status, Error)(last_error().decode(errors="replace"))
