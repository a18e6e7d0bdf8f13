"""Structured types, and raw records."""

import numpy as np

from support import CommandTest, order_of, ranks, saved

BODY = [("cell", ">u2"), ("position", "<f4", (3,))]
PARTICLE = [("kind", "i1"), ("mass", "<f8"), ("body", BODY), (("Label", "name"), "<U2")]


class Records(CommandTest):
    def test_all_fields_by_default(self):
        types = (
            np.dtype(PARTICLE),
            np.dtype(PARTICLE, align=True),
            np.dtype(
                {"names": ["a", "b"], "formats": ["u1", "f4"], "offsets": [3, 9], "itemsize": 20}
            ),
            np.dtype([(f"column{i}", "u1" if i % 2 else "<i4") for i in range(40)]),
        )
        for dtype in types:
            with self.subTest(str(dtype)[:70]):
                array = self.keys(dtype, 2000)
                self.assert_sorts(array, np.argsort(array, kind="stable"))

    def test_key_longer_than_the_librarys(self):
        array = self.keys([("image", "u1", (70, 70)), ("none", "f4", (0,)), ("label", "?")], 200)
        array["image"][:, :69] = 0
        expected = saved(np.sort(array, kind="stable"))
        self.assertTrue(self.sort(saved(array)) == expected)
        self.assertTrue(self.sort(saved(array), "--memory", "1M") == expected)

    def test_keys(self):
        array = self.keys(np.dtype(PARTICLE, align=True), 5000)
        position = array["body"]["position"]
        cases = {
            "mass": [ranks(array["mass"])],
            "kind:desc mass": [ranks(array["kind"], True), ranks(array["mass"])],
            "Label:desc body.cell": [ranks(array["name"], True), ranks(array["body"]["cell"])],
            "body.position[2]:desc": [ranks(position[:, 2], True)],
            "body.position": [ranks(position[:, i]) for i in range(3)],
        }
        for keys, key_ranks in cases.items():
            with self.subTest(keys):
                options = [f"--key={key}" for key in keys.split()]
                self.assert_sorts(array, order_of(*key_ranks), *options)
                self.assert_sorts(array, order_of(*key_ranks, unique=True), *options, "--unique")
                self.assert_sorts(array, order_of(*key_ranks, top=9), *options, "--top", 9)

    def test_descending_is_the_default_of_keys(self):
        array = self.keys("u1,f4", (20, 900)).copy("F")
        order = order_of(ranks(array["f0"], True), ranks(array["f1"]))
        self.assert_sorts(array, order, "--descending", "--key", "f0", "--key", "f1:asc")

    def test_names(self):
        latin = ["größe", "it's", "a\"b'\\\n\x07\xa0", "a.b", "x[0]", "t:desc", "with space"]
        for names in (latin, ["温度", "\u200b\U000e0001"]):
            array = self.keys([(name, "u2") for name in names], 50)
            for name in names:
                with self.subTest(name):
                    self.assert_sorts(array, order_of(ranks(array[name])), "--key", name)

    def test_payload_that_cannot_be_a_key(self):
        array = self.keys([("key", "i4"), ("payload", "V16")], 99)
        wide = array.view(
            [("key", "i4"), ("payload", np.longdouble, (16 // np.longdouble().itemsize,))]
        )
        self.assert_sorts(wide, order_of(ranks(array["key"])), "--key", "key")

    def test_raw_records(self):
        array = self.keys([("tag", "V3"), ("depth", "f4"), ("id", "i8"), ("rest", "V6")], 9000)
        size = ("--record-size", 21)
        order = order_of(ranks(array["depth"], True), ranks(array["tag"]))
        self.assert_sorts_raw(array, order, *size, "--key", "f32@3:desc", "--key", "bytes3@0")
        order = order_of(ranks(array["id"]), unique=True)
        self.assert_sorts_raw(array, order, *size, "--key", "i64@7", "--unique")
        self.assert_sorts_raw(array, order_of(ranks(array["tag"])), *size, "--type", "bytes3")
