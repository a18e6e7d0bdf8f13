"""PyOpenCL arrays."""

import unittest

import numpy as np

import duosort
import support
from support import assert_same, random_array, stable_order, stable_sort

cl = support.need_module("pyopencl")
cl_array = support.need_module("pyopencl.array")


class Device(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need_opencl()
        cls.context = cl.create_some_context(interactive=False)
        cls.queue = cl.CommandQueue(cls.context)
        cls.addClassCleanup(duosort.release)

    def up(self, array):
        return cl_array.to_device(self.queue, array)

    def down(self, result):
        if isinstance(result, tuple):
            return tuple(map(self.down, result))
        self.assertEqual(result.queue, self.queue)
        support.assert_ran("opencl")
        return result.get()

    def test_sort_argsort_and_topk(self):
        cube = random_array("f8", (4, 6, 10))
        for host, axis in (cube[0, 0], 0), (cube, -1), (cube, 1), (cube[0], 0), (cube.T, None):
            for descending in False, True:
                with self.subTest(shape=host.shape, axis=axis, descending=descending):
                    array, order = self.up(host), stable_order(host, axis, descending)
                    values = np.take_along_axis(host, order, axis)
                    assert_same(self.down(duosort.sort(array, axis, descending=descending)), values)
                    assert_same(
                        self.down(duosort.argsort(array, axis, descending=descending)), order
                    )
                    first = values.take(range(3), axis), order.take(range(3), axis)
                    assert_same(self.down(duosort.topk(array, 3, axis, descending)), first)
                    assert_same(array.get(), host)

    def test_the_other_functions(self):
        host, other = random_array("f8", 201), random_array("f8", 201, seed=1)
        array, both = self.up(host), np.stack([other, host])
        assert_same(self.down(duosort.lexsort((self.up(other), array))), np.lexsort(both))
        assert_same(self.down(duosort.lexsort(self.up(both))), np.lexsort(both))
        assert_same(self.down(duosort.unique(array, True, True, True)), support.stable_unique(host))
        support.assert_partitioned(self.down(duosort.partition(array, [9, -9])), host, [9, -9])
        support.assert_partitioned(host[self.down(duosort.argpartition(array, 9))], host, 9)
        for side in "left", "right":
            places = duosort.searchsorted(duosort.sort(array), self.up(both), side)
            assert_same(self.down(places), np.searchsorted(stable_sort(host), both, side))

    def test_sort_by_key_on_slices(self):
        hosts = random_array("f8", 300), random_array("f4", (300, 3)), np.arange(300)
        arrays = tuple(map(self.up, hosts))
        duosort.sort_by_key(*(array[100:280] for array in arrays), descending=True)
        order = stable_order(hosts[0][100:280], 0, True)
        for host in hosts:
            host[100:280] = host[100:280][order]
        assert_same(self.down(arrays), hosts)

    def test_strided_arrays(self):
        host = random_array("f8", (240, 3))
        points = self.up(host)
        assert_same(self.down(duosort.sort(points[::-2, 1])), stable_sort(host[::-2, 1]))
        duosort.sort_by_key(points[:, 0], points[:, 1:])
        assert_same(self.down(points), host[stable_order(host[:, 0])])

    def test_empty_arrays(self):
        empty = cl_array.empty(self.queue, 0, np.float64)
        duosort.sort_by_key(empty, empty)
        for result in duosort.sort(empty), duosort.argsort(empty), *duosort.unique(empty, True):
            self.assertEqual(result.shape, (0,))
        assert_same(duosort.searchsorted(empty, self.up(np.ones(2))).get(), np.array([0, 0]))

    def test_a_call_waits_for_the_events_and_does_not_block(self):
        host = random_array("f8", 200)
        array = self.up(np.zeros_like(host))
        duosort.sort(array).finish()  # builds the kernels
        gate, other_queue = cl.UserEvent(self.context), cl.CommandQueue(self.context)
        array.add_event(
            cl.enqueue_copy(other_queue, array.data, host, wait_for=[gate], is_blocking=False)
        )
        other_queue.flush()
        result = duosort.sort(array)
        status = result.events[-1].command_execution_status
        gate.set_status(cl.command_execution_status.COMPLETE)
        self.assertNotEqual(status, cl.command_execution_status.COMPLETE)
        self.assertEqual(result.events[-1].command_queue, self.queue)
        self.assertEqual(array.events[-1], result.events[-1])
        assert_same(result.get(other_queue), stable_sort(host))

    def test_release_lets_go_of_the_context(self):
        duosort.release()
        before = self.context.reference_count
        duosort.argsort(self.up(np.ones((2, 3)))).finish()
        self.assertGreater(self.context.reference_count, before)
        duosort.release()
        self.queue.finish()
        self.assertLessEqual(self.context.reference_count, before)

    def test_refusals_name_their_cause(self):
        array, matrix = self.up(np.ones(8)), self.up(np.ones((2, 3, 4)))
        other_queue = cl.CommandQueue(cl.Context([self.queue.device]))
        elsewhere = cl_array.to_device(other_queue, np.ones(16))
        for error, words, call in (
            (ValueError, "out of bounds", lambda: duosort.sort(matrix, 3)),
            (ValueError, "no queue", lambda: duosort.sort(array.with_queue(None))),
            (ValueError, "no axis", lambda: duosort.unique(matrix, axis=2)),
            (ValueError, "overlap", lambda: duosort.sort_by_key(array, array)),
            (ValueError, "16 keys, not 17", lambda: duosort.lexsort([array] * 17)),
            (ValueError, "one context", lambda: duosort.sort_by_key(array, elsewhere[::2])),
            (TypeError, "complex", lambda: duosort.sort(array.view(np.complex128))),
            (TypeError, "every array", lambda: duosort.lexsort((array, np.ones(8)))),
            (TypeError, "ndarray", lambda: duosort.sort_by_key(array, np.ones(8))),
            (TypeError, "a's type", lambda: duosort.searchsorted(array, array.view(np.int64))),
        ):
            self.assertRaisesRegex(error, words, call)
