"""The ctypes structs and constants, beside what a C compiler makes of the headers."""

import ctypes
import os
import re
import shlex
import subprocess
import unittest

import support
from duosort import _library


def assertions(has_opencl):
    for name, struct in vars(_library).items():
        is_struct = isinstance(struct, type) and issubclass(struct, ctypes.Structure)
        if is_struct and struct is not ctypes.Structure and (has_opencl or name[:2] != "Cl"):
            c_name = "duosort" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
            for field_name, _ in struct._fields_:
                field = getattr(struct, field_name)
                yield f"offsetof({c_name}, {field_name}) == {field.offset}"
                yield f"sizeof((({c_name} *)0)->{field_name}) == {field.size}"
            if not hasattr(struct, "struct_size"):
                yield f"sizeof({c_name}) == {ctypes.sizeof(struct)}"
    for code, value in _library.KEY_TYPES.items():
        yield f"DUOSORT_{code[0].upper().replace('B', 'U')}{8 * int(code[1])} == {value}"
    for value, name in enumerate(_library.BACKENDS):
        yield f"DUOSORT_BACKEND_{name.upper()} == {value}"
    for name in "BYTES", "MAX_KEY_SIZE", "MAX_LATER_KEYS", "KEEP_KEYS":
        yield f"DUOSORT_{name} == {getattr(_library, name)}"


class Bindings(unittest.TestCase):
    def test_they_match_the_headers(self):
        has_opencl = os.environ.get("HAVE_OPENCL") == "yes"
        source = f"#include <duosort{'_cl' * has_opencl}.h>\n" + "".join(
            f'_Static_assert({claim}, "{claim}");\n' for claim in assertions(has_opencl)
        )
        compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CPPFLAGS', '')}")
        flags = ["-DCL_TARGET_OPENCL_VERSION=120", f"-I{support.ROOT}/include", "-fsyntax-only"]
        subprocess.run(
            [*compiler, *flags, "-std=c11", "-xc", "-"], input=source.encode(), check=True
        )
