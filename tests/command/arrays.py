"""Arrays of plain types, in .npy files and raw."""

import numpy as np

from support import LEAST_MEMORY, CommandTest, loaded, order_of, ranks, saved

TYPES = """bool u1 i1 <u2 >i2 <i4 >u4 <u8 >i8 <f2 >f2 <f4 >f4 <f8 >f8 <M8[ns] >M8[D] <m8[s]
    S1 S8 S19 <U1 >U4 V5"""


class Arrays(CommandTest):
    def test_types(self):
        for dtype in TYPES.split():
            with self.subTest(dtype):
                array = self.keys(dtype, 100_000 // np.dtype(dtype).itemsize)
                self.assert_sorts(array, np.argsort(array, kind="stable"))
                self.assert_sorts(array, order_of(ranks(array, True)), "--descending")

    def test_complex(self):
        for dtype in ("<c8", ">c16"):
            array = self.keys(dtype, 9000)
            self.assert_sorts(array, np.argsort(array, kind="stable"))

    def test_total_order(self):
        for dtype in ("<f2", ">f4", ">f8"):
            array = self.keys(dtype, 20_000)
            bits = array.view(dtype.replace("f", "i"))
            order = order_of(ranks(np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits), True))
            self.assert_sorts(array, order, "--total-order", "--descending")

    def test_versions_give_the_file_that_numpy_would(self):
        array = self.keys("<i4", 1000)
        for version in ((1, 0), (2, 0), (3, 0)):
            self.assertEqual(self.sort(saved(array, version)), saved(np.sort(array), version))

    def test_header_of_python_2(self):
        data = saved(np.array([3, 1, 2], "<i2")).replace(b"(3,), } ", b"(3L,), }")
        self.assertEqual(self.sort(data), data[:-6] + b"\1\0\2\0\3\0")

    def test_shapes(self):
        shapes = (7, 5), (6000, 3), (3, 9000), (11, 13, 170), (1, 9000), (20_000, 1), (2, 1, 3, 4)
        for shape in shapes:
            for layout in "CF":
                with self.subTest(shape=shape, layout=layout):
                    array = self.keys(">f4" if len(shape) == 3 else "<f4", shape).copy(layout)
                    order = np.argsort(array, kind="stable")
                    self.assert_sorts(array, order)
                    self.assert_sorts(array, order[..., :2], "--top", 2, "--index-size", 8)

    def test_fortran_order_between_regular_files(self):
        array = self.keys("<f8", (9000, 3)).copy("F")
        options = ("--memory", "256K", "--top", 2, "--permutation", "order", "--npy-permutation")
        self.assertTrue(self.sort(saved(array), *options) == self.sort(saved(array), *options[2:4]))
        order = np.load(self.folder / "order")
        np.testing.assert_array_equal(order, np.argsort(array, kind="stable")[:, :2])

    def test_batches_large_enough_for_threads(self):
        array = self.keys("<u8", 600_000, 50_000)
        out = self.sort(saved(array), "--memory", "2M", "--permutation", "order")
        self.assertTrue(out == saved(np.sort(array)))
        order = np.fromfile(self.folder / "order", "u4")
        np.testing.assert_array_equal(order, np.argsort(array, kind="stable"))

    def test_empty(self):
        for shape in ((0,), (0, 5), (5, 0), (2, 0, 3)):
            array = np.zeros(shape, "f8")
            self.assert_sorts(array, np.argsort(array)[..., :2], "--top", 2)
        self.assert_sorts(np.zeros(0, "U3"), np.zeros(0, int), "--unique")

    def test_top(self):
        array = self.keys("<f4", 50_000)
        for top in (0, 1, 30, 5000, 10**9):
            self.assert_sorts(array, order_of(ranks(array, True), top=top), "--top", top, "--desc")
        matrix = np.asfortranarray(array.reshape(10, -1))
        self.assert_sorts(matrix, order_of(ranks(matrix), top=0), "--top", 0)

    def test_unique(self):
        for dtype, distinct in (("u1", 300), ("<f4", 9), ("<f8", 30_000), ("<M8[s]", 9000)):
            with self.subTest(dtype):
                array = self.keys(dtype, 60_000, distinct)
                self.assert_sorts(array, order_of(ranks(array), unique=True), "--unique")
                order = order_of(ranks(array), unique=True, top=4000)
                self.assert_sorts(array, order, "--unique", "--top", 4000, "--index-size", 8)

    def test_inputs_that_are_in_order(self):
        rising = np.arange(60_000, dtype="u4") // 7
        for array in (rising, rising[::-1].copy(), rising * 0, rising % 1000):
            self.assert_sorts_raw(array, np.argsort(array, kind="stable"), "--type", "u32")

    def test_several_merge_passes(self):
        array = self.keys("S400", 3000, 1500)
        for options in ((), ("--unique", "--top", 700)):
            order = order_of(ranks(array), unique=bool(options), top=700 if options else None)
            self.assert_sorts(array, order, *options)
        done = self.run_sort("--verbose", *LEAST_MEMORY, "-", "out", stdin=saved(array))
        self.assertRegex(done.stderr, rb"runs in [3-9] passes")

    def test_raw_types(self):
        halves = self.keys("f2", 40_000)
        self.assert_sorts_raw(halves, order_of(ranks(halves)), "--type", "f16")
        brains = self.keys("u2", 40_000, 9000)
        order = order_of(ranks((brains.astype("u4") << 16).view("f4")))
        self.assert_sorts_raw(brains, order, "--type", "bf16")
        self.assert_sorts(brains.view("V2"), order, "--type", "bf16")
        strings = self.keys("V21", 9000)
        self.assert_sorts_raw(strings, order_of(ranks(strings)), "--type", "bytes21")
        for name, high in (("u128", "u8"), ("i128", "i8")):
            wide = self.keys([("low", "u8"), ("high", high)], 9000)
            self.assert_sorts_raw(wide, np.lexsort((wide["low"], wide["high"])), "--type", name)

    def test_type_that_agrees(self):
        array = self.keys(">f8", 100)
        self.assert_sorts(array, np.argsort(array, kind="stable"), "--type", "f64")

    def test_permutation_is_raw_by_default(self):
        array = self.keys("i2", 100)
        out = self.sort(saved(array), "--permutation", "order")
        np.testing.assert_array_equal(loaded(out), np.sort(array))
        order = np.fromfile(self.folder / "order", "u4")
        np.testing.assert_array_equal(order, np.argsort(array, kind="stable"))
