#!/bin/sh
# The Python package's tests, on each backend, with the library of this build folder. PYTHON picks
# the interpreter. With DUOSORT_TEST_REQUIRE=tools, whatever is missing is a failure.
set -eu
tests=$(cd "$(dirname "$0")" && pwd)
library=.libs/libduosort.so

skip() {
    echo "Skipped: $1"
    case ${DUOSORT_TEST_REQUIRE-} in *tools*) exit 1 ;; esac
    exit 77
}

find_python() {
    for python in "$@"; do
        "$python" -c 'import sys, numpy
sys.exit(sys.version_info < (3, 10) or numpy.lib.NumpyVersion(numpy.__version__) < "1.24.0")' \
            2>/dev/null && return
    done
    skip "there is no Python from 3.10 on with NumPy 1.24 or later (tried: $*)"
}

if [ -n "${PYTHON-}" ]; then find_python "$PYTHON"; else find_python python3 /usr/bin/python3; fi
[ -f $library ] || skip "the package needs the shared library"
! grep -q '__[at]san_init' $library || skip "Python cannot load a library with sanitizers"

work=$(mktemp -d "$PWD/python-XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir "$work/duosort"
cp "$tests"/../duosort/*.py $library "$work/duosort"
cd "$work"
export PYTHONPATH="$work:$tests" PYTHONDONTWRITEBYTECODE=1 PYOPENCL_NO_CACHE=1

DUOSORT_BACKEND=cpu "$python" -m unittest -v \
    test_bindings test_cases test_properties test_process test_manual
DUOSORT_BACKEND=opencl "$python" -m unittest -v test_properties test_device test_cases
