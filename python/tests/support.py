"""What the tests share. They run on the backend that DUOSORT_BACKEND names."""

import importlib
import os
import unittest
from pathlib import Path

import numpy as np

import duosort

ROOT = Path(__file__).resolve().parents[2]
BACKEND = os.environ.get("DUOSORT_BACKEND", "cpu")
IS_FULL = bool(os.environ.get("DUOSORT_TEST_FULL"))
NUMPY_2_5 = np.lib.NumpyVersion(np.__version__) >= "2.5.0"

# Each width of key, and each route for longer arrays, costs a device seconds of compiling. So it gets
# them all only in a full run.
HAS_EVERY_TYPE = BACKEND == "cpu" or IS_FULL
TYPES = ["f8", ">f8", "i8", "u8", "M8[s]", ">m8[ms]"]
if HAS_EVERY_TYPE:
    TYPES += ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "f2", ">f2", "f4", "S1", "S5", "S19", "U3"]


def skip(reason, requirement):
    if requirement in os.environ.get("DUOSORT_TEST_REQUIRE", ""):
        raise AssertionError(reason)
    raise unittest.SkipTest(reason)


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return skip(f"there is no {name}", "tools")


def need_opencl():
    try:
        duosort.configure(**duosort.configure(backend="opencl"))
    except duosort.Error as error:
        skip(str(error), "opencl")


def need_backend():
    if BACKEND == "opencl":
        need_opencl()


def random_array(dtype, shape, seed=0):
    """Random bits, with many ties and with the values that orders treat specially."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    count = int(np.prod(shape)) // 2 + 8
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind in "SU":
        unit = np.dtype("u1" if dtype.kind == "S" else "u4")
        letters = [0, 1, 97, 255] if dtype.kind == "S" else [0, 97, 255, 256, 0x1F600]
        size = count * dtype.itemsize // unit.itemsize
        values = random.choice(np.array(letters, unit), size).view(dtype)
    else:
        values = np.frombuffer(random.bytes(count * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        values[:6] = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf]
    if dtype.kind in "mM":
        values[:3] = np.array([-(2**63), 1 - 2**63, 2**63 - 1]).view(dtype.newbyteorder("="))
    picks = random.integers(0, np.where(random.random(shape) < 0.2, 8, count))
    return values[picks]


def unaligned(array):
    shifted = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


LAYOUTS = {
    "plain": lambda array: array,
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, -1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
    "unaligned": unaligned,
    "read-only": read_only,
}


def stable_order(array, axis=-1, descending=False):
    if not descending:
        return np.argsort(array, axis, "stable")
    if NUMPY_2_5:
        return np.argsort(array, axis, stable=True, descending=True)
    ranks = np.searchsorted(np.sort(array, None), array)
    return np.argsort(np.where(array != array, 1, -ranks), axis, "stable")


def stable_sort(array, axis=-1, descending=False):
    return np.take_along_axis(array, stable_order(array, axis, descending), axis)


def stable_unique(array, axis=None, equal_nan=True):
    """NumPy 2.5's four results."""
    values, index, inverse, counts = np.unique(array, True, True, True, axis, equal_nan=equal_nan)
    return values, index, inverse.reshape(array.shape if axis is None else -1), counts


def assert_same(actual, expected):
    """Byte for byte, so that the signs of zeros and the payloads of NaNs count."""
    assert type(actual) is type(expected), (type(actual), type(expected))
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
        assert actual.tobytes() == expected.tobytes(), (actual, expected)


def assert_ran(backend=BACKEND):
    assert duosort.last_run().backend == backend, duosort.last_run()


def assert_partitioned(actual, array, kth, axis=-1):
    """Each part between two ranks holds the elements that it would after a sort."""
    assert (actual.dtype, actual.shape) == (array.dtype, array.shape)
    actual, array = np.moveaxis(actual, axis, -1), np.moveaxis(array, axis, -1)
    ranks = np.atleast_1d(kth).astype(int) % array.shape[-1]
    cuts = np.union1d(ranks, ranks + 1)
    parts = [stable_sort(part) for part in np.split(actual, cuts, -1)]
    assert_same(np.concatenate(parts, -1).astype(array.dtype), stable_sort(array))
