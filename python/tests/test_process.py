"""Threads, worker processes, settings and memory."""

import multiprocessing
import os
import subprocess
import sys
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

import duosort
import support
from duosort import _library, _plans
from support import assert_same, random_array, stable_order

LONG = 150_000  # enough for the library's own threads


def check_a_sort(seed, count=LONG):
    array = random_array("i4", count, seed)
    order = stable_order(array)
    assert_same(duosort.argsort(array), order)
    assert_same(duosort.sort(array), array[order])
    return duosort.last_run().backend


def run_script(script, **variables):
    command = [sys.executable, "-c", f"import duosort, numpy as np\n{script}"]
    return subprocess.run(
        command,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


class Threads(unittest.TestCase):
    def test_sorts_while_another_thread_releases_and_configures(self):
        self.addCleanup(duosort.configure, **duosort.configure())
        with ThreadPoolExecutor(4) as pool:
            sorts = [pool.submit(check_a_sort, i, LONG if i % 8 == 0 else 3000) for i in range(48)]
            for turn, sort in enumerate(sorts):
                duosort.configure(threads=turn % 6, kept_memory=turn % 2 << 30)
                duosort.release()
                self.assertEqual(sort.result(), "cpu")

    def test_each_thread_has_its_own_last_run(self):
        duosort.sort([1j])
        with ThreadPoolExecutor(1) as pool:
            self.assertIsNone(pool.submit(duosort.last_run).result())
            self.assertEqual(pool.submit(check_a_sort, 0, 10).result(), "cpu")
        support.assert_ran("numpy")

    def test_exit_while_a_daemon_thread_sorts(self):
        result = run_script("""
import threading
keys, started = np.random.default_rng(0).random(300_000), threading.Event()
def sort_for_ever():
    while True:
        duosort.sort(keys)
        started.set()
threading.Thread(target=sort_for_ever, daemon=True).start()
started.wait()""")
        self.assertEqual((result.returncode, result.stderr), (0, ""))


class Workers(unittest.TestCase):
    def test_each_start_method_while_another_thread_sorts(self):
        stop = threading.Event()

        def keep_sorting(array):
            while not stop.wait(0.005):
                duosort.sort(array)

        check_a_sort(0)
        sorter = threading.Thread(target=keep_sorting, args=[random_array("i4", LONG)])
        sorter.start()
        self.addCleanup(sorter.join)
        self.addCleanup(stop.set)
        for method in "fork", "forkserver", "spawn":
            with self.subTest(method), warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # of a fork beside threads
                with multiprocessing.get_context(method).Pool(2) as pool:
                    self.assertEqual(pool.map_async(check_a_sort, [1, 2]).get(60), ["cpu"] * 2)

    def test_a_forked_worker_is_told_that_its_parent_has_opencl(self):
        support.need_opencl()
        result = run_script("""
import multiprocessing
duosort.configure(backend="opencl")
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply(duosort.sort, [[2, 1]])""")
        self.assertRegex(result.stderr, "duosort.Error: .*forked")


class Settings(unittest.TestCase):
    def setUp(self):
        self.addCleanup(duosort.configure, **duosort.configure())

    def test_threads(self):
        duosort.configure(backend="cpu", threads=1)
        check_a_sort(0, 4 * LONG)
        self.assertEqual(duosort.last_run(), duosort.Run("cpu", "this backend was asked for", 1))

    def test_what_is_left_out_stays(self):
        defaults = duosort.configure(backend="cpu", threads=1)
        self.assertEqual(
            defaults, {"backend": "auto", "threads": 0, "device": "", "kept_memory": 1 << 30}
        )
        duosort.configure(kept_memory=5)
        self.assertEqual(
            duosort.configure(**defaults),
            {"backend": "cpu", "threads": 1, "device": "", "kept_memory": 5},
        )
        self.assertEqual(duosort.configure(), defaults)

    def test_bad_settings_change_nothing(self):
        duosort.configure(backend="cpu")
        for name, value in (
            ("backend", "gpu"),
            ("threads", -1),
            ("threads", 9999),
            ("kept_memory", -1),
        ):
            self.assertRaisesRegex(ValueError, name, duosort.configure, **{name: value})
        with self.assertRaises(duosort.Error):
            duosort.configure(backend="opencl", device="no such device")
        self.assertEqual(check_a_sort(0, 10), "cpu")

    def test_a_bad_variable_is_named(self):
        result = run_script("duosort.sort([2, 1])", DUOSORT_BACKEND="gpu")
        self.assertIn('ValueError: DUOSORT_BACKEND is "gpu"', result.stderr)


class Memory(unittest.TestCase):
    def setUp(self):
        self.addCleanup(duosort.configure, **duosort.configure())
        self.addCleanup(duosort.release)
        duosort.release()
        self.created, self.destroyed = self.spy("plan_create"), self.spy("plan_destroy")

    def spy(self, name):
        patch = mock.patch.object(_library, name, wraps=getattr(_library, name))
        self.addCleanup(patch.stop)
        return patch.start()

    def living_plans(self):
        return self.created.call_count - self.destroyed.call_count

    def test_a_plan_is_reused_until_it_is_released(self):
        for count in 10, LONG, 10:
            duosort.sort(np.ones(count))
        self.assertEqual((self.created.call_count, self.living_plans()), (1, 1))
        duosort.release()
        self.assertEqual(self.living_plans(), 0)

    def test_the_plans_that_were_used_last_are_kept(self):
        duosort.configure(kept_memory=3 * _plans._LEAST_PLAN_SIZE)
        for size in range(1, 11):
            duosort.sort(np.ones(3))
            duosort.sort(np.zeros(3, f"S{size}"))
        self.assertEqual((self.created.call_count, self.living_plans()), (11, 3))

    def test_a_plan_past_the_limit_is_not_kept(self):
        duosort.configure(kept_memory=16 << 20)
        duosort.sort(np.ones(3, np.int8))
        duosort.sort(np.ones(2 << 20))
        self.assertEqual(self.living_plans(), 1)
        duosort.configure(kept_memory=0)
        self.assertEqual(self.living_plans(), 0)
