"""Has setuptools drive the Autotools build, and put the library inside the Python package."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

BUILD_FOLDER = "build-python"  # build/ is the Autotools build's
CONFIGURE_FLAGS = ["--disable-static", "--disable-dependency-tracking", "--without-mpi"]
# An installer may unpack an sdist with new time stamps, and the machine may have no Autotools.
MAKE = ["make", "--silent", "ACLOCAL=:", "AUTOCONF=:", "AUTOMAKE=:"]


@contextmanager
def configured() -> Iterator[Path]:
    """A fresh build folder. configure reads CC, CFLAGS, CPPFLAGS and LDFLAGS as usual."""
    if Path(".git").exists() or not Path("configure").exists():
        subprocess.run(["autoreconf", "--install"], check=True)
    os.makedirs(BUILD_FOLDER, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD_FOLDER) as folder:
        # By a relative path, as configure refuses one with a space in it.
        command = ["sh", "../../configure", *CONFIGURE_FLAGS]
        subprocess.run(command, cwd=folder, env={"CFLAGS": "-O2", **os.environ}, check=True)
        yield Path(folder)


class BuildLibrary(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        with configured() as folder:
            subprocess.run([*MAKE, jobs, "libduosort.la"], cwd=folder, check=True)
            shutil.copy(folder / ".libs/libduosort.so", target)


class SourceArchive(sdist):
    """The tarball of `make dist`, with Python's metadata."""

    def make_release_tree(self, base_dir: Any, files: Any) -> None:
        with configured() as folder:
            subprocess.run([*MAKE, "distdir", "distdir=tree"], cwd=folder, check=True)
            shutil.copytree(folder / "tree", base_dir, dirs_exist_ok=True)
        super().make_release_tree(base_dir, [f for f in files if not Path(base_dir, f).exists()])


# Before version 70.1 of setuptools, this command came from another package.
bdist_wheel: Any = Distribution().get_command_class("bdist_wheel")


class Wheel(bdist_wheel):  # type: ignore[misc]
    """One for every Python, as the library does not link to it."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r"AC_INIT\(\[duosort\], \[(.*?)\]", Path("configure.ac").read_text())[0],
    ext_modules=[Extension("duosort.libduosort", sources=[])],
    cmdclass={"build_ext": BuildLibrary, "sdist": SourceArchive, "bdist_wheel": Wheel},
    options={"build": {"build_base": BUILD_FOLDER}},
)
