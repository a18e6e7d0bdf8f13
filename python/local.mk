# ---- The Python package ----

python_package = python/duosort/__init__.py python/duosort/__init__.pyi python/duosort/_api.py \
	python/duosort/_buffers.py python/duosort/_device.py python/duosort/_host.py \
	python/duosort/_keys.py python/duosort/_library.py python/duosort/_numpy.py \
	python/duosort/_plans.py python/duosort/py.typed
python_tests = python/tests/support.py python/tests/test_bindings.py python/tests/test_cases.py \
	python/tests/test_device.py python/tests/test_manual.py python/tests/test_process.py \
	python/tests/test_properties.py python/tests/typing_examples.py

nobase_dist_doc_DATA += docs/python.md
TESTS += python/tests/run.sh
EXTRA_DIST += pyproject.toml setup.py python/bench/beside_numpy.py python/tests/run.sh \
	$(python_package) $(python_tests)
