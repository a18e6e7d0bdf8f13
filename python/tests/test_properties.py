"""Every function beside NumPy, on the arrays and arguments that Hypothesis draws."""

import unittest

import numpy as np

import duosort
import support
from support import assert_partitioned, assert_same, stable_order, stable_sort

hypothesis = support.need_module("hypothesis")
st = support.need_module("hypothesis.strategies")
hnp = support.need_module("hypothesis.extra.numpy")

setUpModule = support.need_backend
dtypes = st.sampled_from(support.TYPES).map(np.dtype)
shapes = hnp.array_shapes(max_dims=3, max_side=7) | hnp.array_shapes(max_dims=1, max_side=60)


def given(*strategies):
    settings = hypothesis.settings(
        max_examples=1000 if support.IS_FULL else 40,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    return lambda test: settings(hypothesis.given(*strategies)(test))


@st.composite
def arrays(draw, dtypes=dtypes, shapes=shapes):
    dtype, shape = draw(dtypes), draw(shapes)
    seeded = st.integers(0, 1 << 30).map(lambda seed: support.random_array(dtype, shape, seed))
    array = draw(seeded | hnp.arrays(dtype, shape) if dtype.isnative else seeded)
    return support.LAYOUTS[draw(st.sampled_from(list(support.LAYOUTS)))](array)


def axes(array):
    return st.integers(-array.ndim, array.ndim - 1)


class Properties(unittest.TestCase):
    def setUp(self):
        self.addCleanup(np.seterr, **np.seterr(invalid="ignore"))  # NumPy's, at signalling NaNs

    @given(arrays(), st.booleans(), st.data())
    def test_sort_and_argsort(self, array, descending, data):
        axis, before = data.draw(st.none() | axes(array)), array.copy()
        result = duosort.sort(array, axis, descending=descending)
        support.assert_ran()
        assert_same(result, stable_sort(array, axis, descending))
        like = np.sort(array, axis)
        self.assertEqual(result.squeeze().strides, like.squeeze().strides)
        self.assertTrue(result.flags.writeable and not np.shares_memory(result, array))
        order = duosort.argsort(array, axis, descending=descending)
        assert_same(order, stable_order(array, axis, descending))
        assert_same(array, before)

    @given(arrays(), st.integers(0, 9), st.booleans(), st.data())
    def test_topk(self, array, k, descending, data):
        axis = data.draw(axes(array))
        order = stable_order(array, axis, descending).take(range(min(k, array.shape[axis])), axis)
        expected = np.take_along_axis(array, order, axis), order
        assert_same(duosort.topk(array, k, axis, descending), expected)
        support.assert_ran()

    @given(arrays(), st.data())
    def test_partition_and_argpartition(self, array, data):
        axis = data.draw(axes(array))
        rank = st.integers(-array.shape[axis], array.shape[axis] - 1)
        kth = data.draw(rank | st.lists(rank, min_size=1, max_size=4))
        assert_partitioned(duosort.partition(array, kth, axis), array, kth, axis)
        order = duosort.argpartition(array, kth, axis)
        support.assert_ran()
        assert_partitioned(np.take_along_axis(array, order, axis), array, kth, axis)
        assert_same(np.sort(order, axis), np.argsort(np.zeros(array.shape), axis, "stable"))

    @given(shapes, st.data())
    def test_lexsort(self, shape, data):
        most = 4 if support.HAS_EVERY_TYPE else 2
        keys = data.draw(st.lists(arrays(shapes=st.just(shape)), min_size=1, max_size=most))
        axis = data.draw(axes(keys[0]))
        # NumPy's lexsort compares swapped strings as if they were not.
        expected = np.lexsort([key.astype(key.dtype.newbyteorder("=")) for key in keys], axis)
        assert_same(duosort.lexsort(keys, axis), expected)
        support.assert_ran()

    @given(arrays(), st.sampled_from(["left", "right"]), st.data())
    def test_searchsorted(self, array, side, data):
        keys = array.reshape(-1)
        kinds = "biuf" if keys.dtype.kind in "biuf" else keys.dtype.kind
        related = dtypes.filter(lambda dtype: dtype.kind in kinds)
        queries = data.draw(st.just(array) | st.just(keys[0]) | arrays(related))
        expected = np.searchsorted(stable_sort(keys), queries, side)
        assert_same(duosort.searchsorted(stable_sort(keys), queries, side), expected)
        assert_same(duosort.searchsorted(keys, queries, side, stable_order(keys)), expected)

    @given(arrays(), st.tuples(*[st.booleans()] * 3), st.booleans(), st.data())
    def test_unique(self, array, wanted, equal_nan, data):
        can_take_axis = array.ndim > 1 and support.HAS_EVERY_TYPE
        axis = data.draw(st.none() | axes(array)) if can_take_axis else None
        values, *others = support.stable_unique(array, axis, equal_nan)
        others = [result for result, is_wanted in zip(others, wanted) if is_wanted]
        result = duosort.unique(array, *wanted, axis, equal_nan=equal_nan)
        assert_same(result, (values, *others) if others else values)
        support.assert_ran(
            "numpy" if array.dtype.char == "e" and axis is not None else support.BACKEND
        )

    @given(st.integers(1, 40), st.booleans(), st.data())
    def test_sort_by_key(self, count, descending, data):
        def is_writeable(array):
            return array.flags.writeable

        keys = data.draw(arrays(shapes=st.just((count,))).filter(is_writeable))
        value_shapes = st.sampled_from([(count,), (count, 3), (count, 2, 2)])
        values = data.draw(st.lists(arrays(shapes=value_shapes).filter(is_writeable), max_size=3))
        order = stable_order(keys, 0, descending)
        expected = tuple(array[order] for array in (keys, *values))
        duosort.sort_by_key(keys, *values, descending=descending)
        assert_same((keys, *values), expected)
        support.assert_ran()
