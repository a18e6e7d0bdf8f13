"""Runs the command, and sorts with NumPy for comparison."""

import io
import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np

LEAST_MEMORY = ("--memory", "64K")
SEED = int(os.environ.get("DUOSORT_TEST_SEED", "0"))


def saved(array, version=None):
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that old versions of NumPy cannot read it
        np.lib.format.write_array(file, array, version)
    return file.getvalue()


def loaded(data):
    file = io.BytesIO(data)
    array = np.load(file)
    assert file.read() == b""
    return array


def opaque(array):
    """The same bytes, of which NumPy then copies the padding too."""
    return array.view(f"V{array.itemsize}")


def ranks(keys, descending=False):
    """Integers that sort as the keys should. NaN and NaT tie, and are last either way."""
    missing = np.isnan(keys) if keys.dtype.kind in "fmM" else np.zeros(keys.shape, bool)
    result = np.full(keys.shape, keys.size)
    present = np.unique(keys[~missing], return_inverse=True)[1]
    result[~missing] = -present if descending else present
    return result


def order_of(*key_ranks, top=None, unique=False):
    order = np.lexsort(key_ranks[::-1])
    if unique and order.size:
        differs = np.any([np.diff(each[order]) != 0 for each in key_ranks], axis=0)
        order = order[np.r_[True, differs]]
    return order[..., :top]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=".")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(SEED)

    def edges(self, dtype, count):
        if dtype.kind == "b":
            return self.random.integers(0, 2, count)
        if dtype.kind == "f":
            return [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf]
        if dtype.kind == "c":
            return [complex(a, b) for a in (np.nan, -0.0, 0, 1) for b in (np.nan, -1, np.inf)]
        if dtype.kind in "mM":
            return np.array([-(2**63), 2**63 - 1, 1 - 2**63, 0]).view(dtype.newbyteorder("="))
        if dtype.kind == "U":
            return ["".join(self.random.choice(list("aé\u0100😀"), i % 5)) for i in range(count)]
        return []

    def keys(self, dtype, shape, distinct=300):
        """Random bits with many ties, and the values at which an order tends to break."""
        dtype = np.dtype(dtype)
        if dtype.names:
            array = self.keys(f"V{dtype.itemsize}", shape).view(dtype)
            for name in dtype.names:
                array[name] = self.keys(dtype[name].base, array[name].shape, 4)
            return array
        pool = np.frombuffer(self.random.bytes(distinct * dtype.itemsize), dtype).copy()
        edges = self.edges(dtype, distinct)
        if dtype.kind == "c":
            pool[:] = self.random.integers(-9, 9, distinct) + 1j * self.random.random(distinct)
        pool[: len(edges)] = edges[:distinct]
        return self.random.choice(pool, shape)

    def run_sort(self, *arguments, stdin=b""):
        return subprocess.run(
            [os.environ["DUOSORT"], "sort", *map(str, arguments)],
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            check=False,
        )

    def sort(self, data, *options, piped=False):
        """OUT, after a sort in place or through pipes."""
        if not piped:
            (self.folder / "data").write_bytes(data)
        files = ("-", "-") if piped else ("data", "data")
        done = self.run_sort(*options, *files, stdin=data if piped else b"")
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout if piped else (self.folder / "data").read_bytes()

    def sort_every_way(self, data, *options):
        """OUT and the permutation, which depend neither on the memory nor on the kind of file."""
        positions = self.folder / "order"
        with_positions = (*options, "--permutation", "order", "--npy-permutation")
        out = self.sort(data, *with_positions)
        order = positions.read_bytes()
        self.assertTrue(self.sort(data, *with_positions, *LEAST_MEMORY, piped=True) == out)
        self.assertTrue(positions.read_bytes() == order)
        self.assertTrue(self.sort(data, *options, *LEAST_MEMORY) == out)
        return out, loaded(order)

    def assert_sorts(self, array, order, *options, version=None):
        out, positions = self.sort_every_way(saved(array, version), *options)
        np.testing.assert_array_equal(positions, order)
        result = loaded(out)
        self.assertEqual((result.dtype, result.shape), (array.dtype, order.shape))
        is_fortran = b"'fortran_order': True" in saved(array)[:200]
        self.assertTrue(result.flags["F" if is_fortran else "C"])
        expected = np.take_along_axis(opaque(array), order, -1)
        self.assertTrue(out.endswith(expected.tobytes("F" if is_fortran else "C")))

    def assert_sorts_raw(self, array, order, *options):
        out, positions = self.sort_every_way(array.tobytes(), *options)
        np.testing.assert_array_equal(positions, order)
        self.assertTrue(out == opaque(array)[order].tobytes())

    def assert_refuses(self, words, data, *options):
        """With one line, and nothing written, from a file and from a pipe."""
        (self.folder / "data").write_bytes(data)
        before = sorted(self.folder.iterdir())
        for files in (("data", "data"), ("-", "-")):
            done = self.run_sort(*options, *files, stdin=data)
            self.assertRegex(done.stderr.decode(), rf"\Aduosort: .*{words}.*\n\Z")
            self.assertIn(done.returncode, (1, 2))
            self.assertEqual(done.stdout, b"")
        self.assertEqual(sorted(self.folder.iterdir()), before)
        self.assertTrue((self.folder / "data").read_bytes() == data)
