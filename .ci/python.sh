# shellcheck shell=bash disable=SC2154 # .ci/run sets root and work
# The Python package. `make check` has tested it with Debian's NumPy 1.24 and PyOpenCL.

packages+=(python3-numpy python3-hypothesis python3-pyopencl python3-pip python3-setuptools
    python3-wheel ccache)
stages+=(python)

# python_environment NAME PACKAGE...
python_environment() {
    [ -d "$work/$1" ] || micromamba create -y -q -p "$work/$1" -c conda-forge "${@:2}"
}

# python_install INTERPRETER SOURCE FOLDER
python_install() {
    "$1" -m pip install --quiet --no-index --no-deps --no-build-isolation --no-cache-dir \
        --root-user-action=ignore --target "$3" "$2"
}

# python_sorts INTERPRETER FOLDER: the copy there sorts with its own library, where OpenCL is absent.
python_sorts() {
    (cd / && PYTHONPATH=$2 OCL_ICD_VENDORS=/nonexistent "$1" - "$2") <<'END'
import pathlib, sys
import duosort, numpy

keys = numpy.random.default_rng(0).random(200_000)
assert (duosort.argsort(keys) == keys.argsort(kind="stable")).all()
assert duosort.last_run().backend == "cpu"
loaded = {line.split(maxsplit=5)[5].strip() for line in open("/proc/self/maps") if "libduosort" in line}
assert loaded == {f"{sys.argv[1]}/duosort/libduosort.so"}, loaded
assert pathlib.Path(sys.argv[1], "duosort/py.typed").exists()
print("duosort", duosort.__version__, "sorts in", sys.argv[1], "with Python", sys.version.split()[0])
END
}

python_style() {
    ruff check --no-cache python setup.py
    ruff format --no-cache --check python setup.py
    # The stub hides __init__.py from mypy, but not the modules behind it.
    MYPYPATH=python mypy --strict --cache-dir "$work/python-mypy" setup.py python/duosort \
        python/bench python/tests/typing_examples.py
}

# The suite, on the library in build/. The environment's own OpenCL loader finds Debian's drivers.
python_suite() {
    (cd build && PYTHON=$1 OCL_ICD_VENDORS=/etc/OpenCL/vendors HAVE_OPENCL=yes \
        "$root/python/tests/run.sh") >"$work/python.log" 2>&1 || { cat "$work/python.log" && return 1; }
    grep -A2 '^Ran ' "$work/python.log"
}

stage_python() {
    local out=$work/python-packages new=$work/python-new/bin/python oldest=$work/python-3.10/bin/python
    python_environment python-new python=3.13 numpy=2.5 hypothesis pyopencl mypy ruff=0.16 \
        setuptools types-setuptools python-build pip auditwheel patchelf
    python_environment python-3.10 python=3.10 numpy
    PATH=$work/python-new/bin:$PATH
    (python_style && python_suite "$new") &

    # These builds test the packaging, so they are not optimised.
    export CC='ccache gcc' CFLAGS=-O0 CCACHE_DIR=$work/python-ccache
    rm -rf "$out" && mkdir "$out"
    "$new" -m build --no-isolation --outdir "$out" >"$out/log" 2>&1 || { cat "$out/log" && return 1; }
    auditwheel repair --wheel-dir "$out/repaired" "$out"/duosort-*-py3-none-linux_*.whl
    python_install "$oldest" "$out"/repaired/duosort-*-py3-none-manylinux*.whl "$out/wheel"
    python_sorts "$oldest" "$out/wheel"
    PYTHONPATH=$out/wheel:python/tests "$oldest" -B -m unittest test_cases
    wait $!

    (python_install "$new" "git+file://$root" "$out/git" && python_sorts "$new" "$out/git") &
    # With Debian's old setuptools, and as if there were no OpenCL headers.
    ac_cv_header_CL_cl_h=no python_install /usr/bin/python3 "$out"/duosort-*.tar.gz "$out/sdist"
    python_sorts /usr/bin/python3 "$out/sdist"
    wait $!
}
