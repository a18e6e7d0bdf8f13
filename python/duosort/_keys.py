"""NumPy's types as the library's keys."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _library

Array = NDArray[Any]


class Key(NamedTuple):
    """A key as a plan describes it."""

    type: int
    size: int


class Encoding(NamedTuple):
    key: Key
    dtype: np.dtype[Any]  # of the array that the library is given
    is_identity: bool


@lru_cache(maxsize=256)
def encoding_of(dtype: np.dtype[Any]) -> Encoding | None:
    """None for a type that the library lacks."""
    kind, size = dtype.kind, dtype.itemsize
    if dtype.char not in np.typecodes["All"] or dtype.isbuiltin == 2:  # another package's type
        return None
    if kind in "SU" and 0 < size <= _library.MAX_KEY_SIZE:
        # Big-endian code points are in the order of their bytes.
        key_type, encoded = _library.BYTES, dtype.newbyteorder(">")
    elif kind in "mM":
        key_type, encoded = _library.KEY_TYPES["i8"], np.dtype(np.int64)
    elif f"{kind}{size}" in _library.KEY_TYPES:
        key_type, encoded = _library.KEY_TYPES[f"{kind}{size}"], dtype.newbyteorder("=")
    else:
        return None
    return Encoding(Key(key_type, size), encoded, encoded == dtype)


def is_readable(array: Array) -> bool:
    """Whether the library can read the array's elements where they lie."""
    flags = array.flags
    return flags.c_contiguous and flags.aligned


def encode(array: Array, descending: bool = False) -> tuple[Array, Key]:
    """The array itself if the library can sort it as it is, or else a copy that it can."""
    encoding = encoding_of(array.dtype)
    assert encoding
    if encoding.is_identity and is_readable(array):
        return array, encoding.key
    if array.dtype.kind in "mM":
        # NaT is the least integer, and comes last in either direction. Less one, it is the greatest.
        ticks = array.view(encoding.dtype.newbyteorder(array.dtype.byteorder))
        return np.subtract(ticks, int(not descending), order="C"), encoding.key
    return array.astype(encoding.dtype, order="C"), encoding.key


def decode(keys: Array, dtype: np.dtype[Any], descending: bool = False) -> Array:
    """Undoes `encode`, in place where it can."""
    if dtype.kind in "mM":
        if not descending:
            keys += 1
        keys = keys.view(dtype.newbyteorder("="))
    return keys.astype(dtype, copy=False)
