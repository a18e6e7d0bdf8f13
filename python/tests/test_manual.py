"""The examples in the manual, the README and the docstrings."""

import doctest
import re
import unittest

import numpy as np

import duosort
import support


def examples(page):
    text = (support.ROOT / page).read_text()
    return re.findall(r"^```py(?:thon|con)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


class Manual(unittest.TestCase):
    def run_examples(self, page, blocks, names):
        """Those with prompts must print what they show. Each sees the names of those before it."""
        self.addCleanup(duosort.configure, **duosort.configure())
        for block in blocks:
            if block.startswith(">>>"):
                test = doctest.DocTestParser().get_doctest(block, names, page, page, 0)
                result = doctest.DocTestRunner(verbose=False).run(test, clear_globs=False)
                self.assertEqual(result.failed, 0)
                names = test.globs
            else:
                exec(compile(block, page, "exec"), names)

    def test_python_page(self):
        blocks = [block for block in examples("docs/python.md") if "pyopencl" not in block]
        self.assertTrue(blocks)
        self.run_examples("docs/python.md", blocks, {})

    def test_python_page_with_pyopencl(self):
        support.need_module("pyopencl")
        support.need_opencl()
        blocks = [block for block in examples("docs/python.md") if "pyopencl" in block]
        self.assertTrue(blocks)
        self.run_examples("docs/python.md", blocks, {"np": np, "duosort": duosort})

    def test_other_pages(self):
        for path in [support.ROOT / "README.md", *support.ROOT.glob("docs/*.md")]:
            arrays = {name: support.random_array("f4", 6) for name in ("keys", "depths", "masses")}
            names = {"np": np, "duosort": duosort, "positions": np.ones((6, 3)), **arrays}
            if path.name != "python.md":
                self.run_examples(path.name, examples(path), names)

    def test_docstrings(self):
        self.assertEqual(doctest.testmod(duosort, verbose=False).failed, 0)
        for name in duosort.__all__:
            self.assertTrue(getattr(duosort, name).__doc__, name)
