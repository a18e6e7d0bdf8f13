"""Fixed cases, which need NumPy alone."""

import inspect
import tempfile
import unittest
import warnings

import numpy as np

import duosort
import support
from support import assert_ran, assert_same, random_array, stable_order, stable_sort

AxisError = getattr(np, "exceptions", np).AxisError


def setUpModule():
    support.need_backend()
    if not support.HAS_EVERY_TYPE:
        raise unittest.SkipTest("a device gets these cases only in a full run")


class LongArrays(unittest.TestCase):
    """Long enough for threads on the CPU, and for radix passes on a device."""

    def setUp(self):
        self.addCleanup(np.seterr, **np.seterr(invalid="ignore"))

    def test_every_type(self):
        for dtype in support.TYPES:
            array = random_array(dtype, 140_001 if dtype in ("f8", "u4") else 5_003)
            for descending in False, True:
                with self.subTest(dtype=dtype, descending=descending):
                    order = stable_order(array, 0, descending)
                    assert_same(duosort.sort(array, descending=descending), array[order])
                    assert_same(duosort.argsort(array, descending=descending), order)
                    top = duosort.topk(array, 70, descending=descending)
                    assert_same(top, (array[order[:70]], order[:70]))
                    assert_ran()

    def test_every_layout_and_axis(self):
        for name, layout in support.LAYOUTS.items():
            array = layout(random_array("f8", (5, 300, 17)))
            for axis in None, 0, 1, -1:
                with self.subTest(layout=name, axis=axis):
                    assert_same(duosort.sort(array, axis), np.sort(array, axis, "stable"))
                    assert_same(duosort.argsort(array, axis), stable_order(array, axis))

    def test_the_other_functions(self):
        array, other = random_array("f8", 140_001), random_array("i8", 140_001, seed=1)
        assert_same(duosort.lexsort((other, array)), np.lexsort((other, array)))
        assert_same(duosort.unique(array, True, True, True), support.stable_unique(array))
        keys = stable_sort(array)
        assert_same(duosort.searchsorted(keys, array), np.searchsorted(keys, array))
        kth = [70_000, -1, 5, 5]
        support.assert_partitioned(duosort.partition(array, kth), array, kth)
        support.assert_partitioned(array[duosort.argpartition(array, kth)], array, kth)
        expected = keys, other[stable_order(array)]
        duosort.sort_by_key(array, other)
        assert_same((array, other), expected)

    def test_partitions_of_long_rows(self):
        array = random_array("f4", (3, 70_000))
        support.assert_partitioned(duosort.partition(array, 9), array, 9)
        order = duosort.argpartition(array, 9)
        support.assert_partitioned(np.take_along_axis(array, order, -1), array, 9)

    def test_more_keys_than_a_plan_takes(self):
        keys = np.random.default_rng(0).random((35, 4, 900)) < 0.02
        assert_same(duosort.lexsort(keys), np.lexsort(keys))
        rows = keys[:, 0].T
        assert_same(duosort.unique(rows, True, True, True, 0), support.stable_unique(rows, 0))


class Inputs(unittest.TestCase):
    def test_lists_scalars_and_empty_arrays(self):
        for a in [3, 1, 2], [[2.5, 1], [0, -1]], (b"b", b"a"), range(3, 0, -1), [], np.ones((0, 2)):
            with self.subTest(a=a):
                assert_same(duosort.sort(a), np.sort(a))
                assert_same(duosort.sort(a, descending=True), np.flip(np.sort(a), -1))
                assert_same(duosort.argsort(a), np.argsort(a))
                assert_same(duosort.unique(a), np.unique(a))
                assert_same(duosort.topk(a, 1), (np.sort(a)[..., :1], np.argsort(a)[..., :1]))
        assert_same(duosort.sort(3, None), np.array([3]))
        assert_same(duosort.argsort(3, descending=True), np.array([0]))
        assert_same(duosort.unique(3, return_inverse=True), (np.array([3]), np.array(0)))
        assert_same(duosort.searchsorted([1, 2], 2), np.intp(1))
        assert_same(duosort.searchsorted([], [1]), np.array([0]))
        self.assertEqual(duosort.lexsort([3, 1]), 0)

    def test_queries_are_promoted_and_not_cut(self):
        assert_same(duosort.searchsorted(np.uint8([1, 255]), [-1, 256]), np.array([0, 2]))
        assert_same(duosort.searchsorted(np.float32([0.1]), 0.1, "right"), np.intp(0))
        assert_same(duosort.searchsorted([b"a", b"b"], b"aa"), np.intp(1))
        days = np.array(["2020-01-01", "2020-01-02", "NaT"], "M8[D]")
        assert_same(duosort.searchsorted(days, np.datetime64("2020-01-01T12")), np.intp(1))
        assert_ran()

    def test_a_few_searches_copy_no_keys(self):
        assert_same(duosort.searchsorted(np.arange(9000)[::2], 7), np.intp(4))
        assert_ran("numpy")

    def test_a_mapped_file_is_sorted_by_the_library(self):
        with tempfile.TemporaryFile() as file:
            keys = np.memmap(file, np.int64, "w+", shape=3)
            keys[:] = 3, 1, 2
            assert_same(duosort.sort(keys), np.array([1, 2, 3]))
            duosort.sort_by_key(keys)
            assert_ran()
            self.assertEqual(keys.tolist(), [1, 2, 3])


class HandedToNumPy(unittest.TestCase):
    ARRAYS = (
        np.array([2, 1j, 2, 0, -0.0]),
        np.array([2, np.nan, 2, 0, -1], np.longdouble),
        np.array([3, 1.0, 1, 2, 3], object),
        np.array([(2, 1.0), (1, 3.0), (1, 2.0), (2, 1.0)], "i4,f4"),
        np.array([b"b", b"a", b"b", b"c"], "S4097"),
    )

    def test_types_that_the_library_lacks(self):
        for array in self.ARRAYS:
            with self.subTest(dtype=array.dtype):
                order = stable_order(array)
                self.assertEqual(repr(duosort.sort(array)), repr(array[order]))
                self.assertIn(str(array.dtype), duosort.last_run().reason)
                assert_same(duosort.argsort(array), order)
                assert_same(duosort.topk(array, 2)[1], order[:2])
                assert_same(duosort.argpartition(array, 1), np.argpartition(array, 1))
                assert_same(
                    duosort.searchsorted(array[order], array[:1]),
                    np.searchsorted(array[order], array[:1]),
                )
                assert_same(
                    duosort.unique(array, return_counts=True)[1], support.stable_unique(array)[3]
                )
                assert_ran("numpy")

    def test_descending_with_any_version(self):
        nan = np.nan
        for array, order in (
            (np.array([1, nan, 2, complex(1, nan), 2, complex(2, nan)]), [2, 4, 0, 5, 3, 1]),
            (self.ARRAYS[1], [0, 2, 3, 4, 1]),
            (self.ARRAYS[4], [3, 0, 2, 1]),
        ):
            self.assertEqual(duosort.argsort(array, descending=True).tolist(), order)
            self.assertEqual(repr(duosort.sort(array, descending=True)), repr(array[order]))

    def test_slices_of_float16(self):
        rows = np.array([[1], [np.nan], [0]], np.float16)
        assert_same(duosort.unique(rows, axis=0), np.unique(rows, axis=0))

    def test_fields(self):
        records = self.ARRAYS[3]
        assert_same(duosort.sort(records, order="f1"), np.sort(records, order="f1"))

    def test_arrays_with_a_sort_of_their_own(self):
        class Series:
            def __array__(self, dtype=None, copy=None):
                return np.array([2, 1])

            def argsort(self, **_):
                return "its own"

        self.assertEqual(
            duosort.sort(np.ma.array([3, 1, 2], mask=[0, 1, 0])).tolist(), [2, 3, None]
        )
        self.assertEqual(duosort.argsort(Series()), "its own")
        assert_same(duosort.sort(Series()), np.array([1, 2]))
        assert_ran()


class SortByKey(unittest.TestCase):
    def test_arrays_may_share_memory(self):
        points = np.array([[3.0, 30], [1, 10], [2, 20]])
        duosort.sort_by_key(points[:, 0], points, points)
        self.assertEqual(points.tolist(), [[1, 10], [2, 20], [3, 30]])
        keys = np.array([3, 1, 2])
        duosort.sort_by_key(keys, keys)
        self.assertEqual(keys.tolist(), [1, 2, 3])

    def test_values_of_any_type_and_size(self):
        for values in (
            np.array(["x", None, 3], object),
            np.array([(1, 2), (3, 4), (5, 6)], "u1,>f8"),
            np.array([1, 2, 3], "M8[D]"),
            np.zeros((3, 0)),
            np.arange(3 * 300_000).reshape(3, -1),
        ):
            keys, expected = np.array([3, 1, 2]), values[[1, 2, 0]]
            duosort.sort_by_key(keys, values)
            assert_same((keys, values), (np.array([1, 2, 3]), expected))

    def test_fields_outside_a_view_stay(self):
        table = np.array([(3, 1, 7), (1, 2, 8), (2, 3, 9)], "i4, f4, i4")
        duosort.sort_by_key(np.array([3, 1, 2]), table[["f0", "f1"]])
        self.assertEqual(table.tolist(), [(1, 2, 7), (2, 3, 8), (3, 1, 9)])

    def test_a_hard_mask_is_refused(self):
        keys, values = np.array([2, 1]), np.ma.array([1, 2], mask=[1, 0], hard_mask=True)
        self.assertRaisesRegex(ValueError, "hard mask", duosort.sort_by_key, keys, values)
        self.assertEqual((keys.tolist(), values.data.tolist()), ([2, 1], [1, 2]))

    def test_a_refused_call_changes_nothing(self):
        keys, values = np.array([3, 1, 2]), np.arange(3)
        for error, words, bad in (
            (TypeError, "list", [1, 2, 3]),
            (ValueError, "3 keys", np.arange(4)),
            (ValueError, "3 keys", np.array(3)),
            (ValueError, "read-only", support.read_only(np.arange(3))),
        ):
            self.assertRaisesRegex(error, words, duosort.sort_by_key, keys, values, bad)
        self.assertRaisesRegex(ValueError, "2 dimensions", duosort.sort_by_key, keys[None])
        assert_same((keys, values), (np.array([3, 1, 2]), np.arange(3)))


WRONG_CALLS = {
    ValueError: """
        sort(a, kind="stable", stable=True); sort(a, kind="stable", descending=False)
        argsort(a, kind="x"); sort(a, order="x"); argsort(a, order="x", descending=True)
        sort(a, descending=a); sort(a, stable=a); sort([[1], [1, 2]])
        lexsort((a, a[1:])); unique(m, axis=0, return_index=a)
        partition(a, 3); argpartition(a, -4); partition(a, True); partition(a, [[1]])
        partition(a, 1, kind="quick"); partition(m, [0, 2], 0); partition(a + 1j, True)
        searchsorted(a, 1, "l"); searchsorted(m, 1); searchsorted(3, 1)
        searchsorted(a, 1, sorter=[0, 5, 1]); searchsorted(a, 1, sorter=[0])""",
    TypeError: """
        sort(a, kind=3); sort(a, 1.0); argsort(m, True); sort(a.astype(object), descending=True)
        lexsort(()); lexsort(3); lexsort(m, None); lexsort(iter([a]))
        partition(a, 1.0); partition(a, []); partition(a, 1, kind=None)
        searchsorted(a, 1, 3); searchsorted(a, 1, sorter=[0.0, 1, 2]); unique(m, axis=1.0)""",
    AxisError: """
        sort(a, 1); sort(3); argsort(m, -3); sort(m, 2, descending=True); lexsort(m, 1)
        partition(a, 0, 1); argpartition(a, 0, 1); unique(m, axis=2); unique(a, axis=1)""",
}


class Arguments(unittest.TestCase):
    def test_exceptions_are_those_of_numpy_2_5(self):
        arrays = {"a": np.array([1, 2, 3]), "m": np.arange(6).reshape(2, 3)}
        for error, calls in WRONG_CALLS.items():
            for call in calls.strip().replace("\n", ";").split(";"):
                for module in [duosort, np] if support.NUMPY_2_5 else [duosort]:
                    with self.subTest(call=call.strip(), module=module.__name__):
                        with self.assertRaises(error) as raised, warnings.catch_warnings():
                            warnings.simplefilter("ignore")
                            eval(call.strip(), {**vars(module), **arrays})
                        self.assertIs(type(raised.exception), error)

    def test_topk(self):
        self.assertRaisesRegex(ValueError, "negative", duosort.topk, [1], -1)
        self.assertRaises(TypeError, duosort.topk, [1], 1.0)
        self.assertRaises(AxisError, duosort.topk, [1], 1, 1)
        assert_same(duosort.topk([[4, 1], [3, 2]], 2**70, None)[1], np.array([1, 3, 2, 0]))

    def test_every_kind_is_stable(self):
        array = random_array("f8", 100)
        for options in {"kind": "quicksort"}, {"kind": "heapsort"}, {"stable": False}:
            assert_same(duosort.argsort(array, **options), stable_order(array))

    @unittest.skipUnless(support.NUMPY_2_5, "the signatures are those of NumPy 2.5")
    def test_signatures(self):
        def parameters(function):
            return [
                (each.name, each.kind, None if each.default is np._NoValue else each.default)
                for each in inspect.signature(function).parameters.values()
            ]

        for name in [
            "sort",
            "argsort",
            "lexsort",
            "searchsorted",
            "unique",
            "partition",
            "argpartition",
        ]:
            self.assertEqual(parameters(getattr(duosort, name)), parameters(getattr(np, name)))
