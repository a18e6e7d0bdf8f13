"""Files and options that get a message, and files that only resemble them."""

import io
import struct

import numpy as np

from support import LEAST_MEMORY, CommandTest, saved


def with_header(text):
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(text)) + text.encode()


def with_entries(descr="'<u4'", shape="(0,)"):
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")


class Refusals(CommandTest):
    def test_truncated(self):
        data = saved(self.keys("u4", 10))
        for size in (3, 6, 9, 50, 128, 130, len(data) - 4):
            self.assert_refuses("truncated", data[:size])

    def test_truncated_after_some_is_sorted(self):
        for array in (self.keys("u4", 90_000), self.keys("u4", (9000, 10))):
            for data in (saved(array), saved(np.asfortranarray(array))):
                self.assert_refuses("truncated", data[:-4], *LEAST_MEMORY)
                self.assert_refuses("more bytes follow", data + data, *LEAST_MEMORY)
        self.assert_refuses("not a multiple", array.tobytes()[1:], "--type=u32", *LEAST_MEMORY)

    def test_objects(self):
        self.assert_refuses("object array", saved(np.array([1, "a", None])))
        self.assert_refuses("object array", saved(np.zeros(2, "i4,O")), "--key", "f0")

    def test_archives(self):
        for save, arrays in ((np.savez, [[1]]), (np.savez_compressed, [[1], [2]]), (np.savez, [])):
            file = io.BytesIO()
            save(file, *arrays)
            self.assert_refuses(r"\.npz", file.getvalue())
            self.assert_refuses(r"\.npz", file.getvalue(), "--type", "u8")

    def test_headers(self):
        cases = {
            "limit of 1 MiB": b"\x93NUMPY\2\0\xff\xff\xff\xff",
            "version": b"\x93NUMPY\4\0\0\0\0\0",
            "not the Python dictionary": with_header("{'descr': '<u4"),
            "keys are not": with_header("{'descr': '<u4', 'shape': (1,)}"),
            "unknown type": with_entries(descr="'<x4'"),
            "<u3 cannot be a key": with_entries(descr="'<u3'"),
            "long double": with_entries(descr="'<f16'"),
            "2 GiB": with_entries(descr="[('a', '<u4', (65536, 65536))]"),
            "nested deeper": with_entries(descr="[('a', " * 9999),
            "whole number": with_entries(shape="(-1,)"),
            r"2\^63 bytes": with_entries(shape=f"({2**32}, {2**32})"),
            "more dimensions": with_entries(shape=str((1,) * 65)),
            "truncated": with_entries(shape=f"({2**60},)", descr="'|u1'") + b"x",
            "0-dimensional": saved(np.array(1.5)),
            "no bytes": saved(np.zeros(3, [])),
            "limit of 65536 bytes": saved(np.zeros(1, "S70000")),
        }
        for words, data in cases.items():
            with self.subTest(words):
                self.assert_refuses(words, data)

    def test_options(self):
        floats, records = saved(np.zeros((2, 2), "f4")), saved(np.zeros(2, "u1,3f4"))
        self.assert_refuses("--type is u32, but .* holds .f4", floats, "--type", "u32")
        self.assert_refuses("a structured type", records, "--type", "bytes13")
        self.assert_refuses("have 13 bytes", records, "--record-size", 16)
        self.assert_refuses("one dimension", floats, "--unique")
        self.assert_refuses("needs a structured array", floats, "--key", "0")
        self.assert_refuses("takes one index", records, "--key", "f1[1,1]")
        self.assert_refuses(":asc or :desc", records, "--key", "f0:descending")
        self.assert_refuses("needs --type.* is empty", b"")
        self.assert_refuses("needs --type.* does not start as", b"\x1f\x8b\x08\0")
        for key in ("f2", "f1[3]", "f0[0]", "f1.x", "f0:down", ""):
            self.assert_refuses("no field .* it has f0, f1", records, "--key", key)
        self.assert_refuses("needs --record-size", bytes(8), "--key", "u32@0")
        self.assert_refuses("TYPE@OFFSET", bytes(8), "--record-size", 8, "--key", "mass")
        self.assert_refuses("not within", bytes(8), "--record-size", 8, "--key", "u32@5")
        self.assert_refuses("record size, 5", bytes(8), "--record-size", 5, "--key", "u8@0")
        self.assert_refuses("more than 16", bytes(8), *["--key=u8@0"] * 17)
        self.assert_refuses("at least 64K", floats, "--memory", "200")
        self.assert_refuses("needs --permutation", floats, "--npy-permutation")
        huge = saved(np.zeros(9, "u1,V30000"))
        self.assert_refuses("raise --memory", huge, "--key", "f0", *LEAST_MEMORY)

    def test_text(self):
        table = io.StringIO()
        np.savetxt(table, self.random.normal(size=(2000, 3)), header="x y z\nin metres")
        texts = (
            b"30\n10\n20\n40\n",
            b"30\r\n10\r\n20\r\n40\r\n",
            b"30\r10\r20\r40\r",
            b"30\n10",
            b"7\n",
            "30\r\n10\r\n".encode("utf-8-sig"),
            b"\xff\xfe" + "größe\r\n30\r\n10\r\n".encode("utf-16-le"),
            b"\xfe\xff" + "30\n10\n".encode("utf-16-be"),
            "Messung\n\ngröße;zeit\n1,5;2\n-3,25;4\n\n".encode("latin-1"),
            b'"id","mass"\n"1","1.5e-3"\n"2","-2E+10"\n',
            b"  1.0D+00\t-.5\n  nan\tinf\n",
            b"name,age\nAda,36\nAlan,41\n",
            b"3, 1, 2",
            b'{"v":12}\n{"v":7}\n',
            b"x=12\nx=7\n",
            b"a,b\n1,2\n,\n3,4\n,\n,\n",
            table.getvalue().encode(),
        )
        for text in texts:
            with self.subTest(text[:30]):
                self.assert_refuses("text, with lines of decimal.*--raw", text, "--type", "u16")
        self.assert_refuses("--raw", texts[0], "--record-size", 6, "--key", "f32@1")
        self.assert_refuses("needs --type.* text", texts[0])

    def test_a_raw_output_named_npy_gets_a_warning(self):
        (self.folder / "in").write_bytes(bytes([2, 1]))
        done = self.run_sort("--type=u8", "--permutation=p.npy", "in", "out.npy")
        self.assertRegex(done.stderr, b"out.npy will be raw.*\n.*p.npy will be .*--npy-permutation")
        self.assertEqual((done.returncode, (self.folder / "out.npy").read_bytes()), (0, b"\1\2"))

    def test_what_is_sorted_as_bytes(self):
        text, npy = b"30\n10\n20\n40\n", saved(np.arange(4))
        cases = (
            (text, "u4", "--type=u32", "--raw"),
            (npy, "u4", "--type=u32", "--raw"),
            (text, "u1", "--type=u8"),
            (text, "S3", "--type=bytes3"),
            (b"\x93NUM", "u2", "--type=u16"),
            (b"PK\3\4" + bytes(96), "u4", "--type=u32"),
            (b"0" * 4000, "u2", "--type=u16"),
            (self.random.integers(0x0A20, 0x0A7F, 999, "u2").tobytes(), "u2", "--type=u16"),
        )
        for data, dtype, *options in cases:
            with self.subTest(data[:12]):
                expected = np.sort(np.frombuffer(data, dtype)).tobytes()
                self.assertEqual(self.sort(data, *options), expected)
