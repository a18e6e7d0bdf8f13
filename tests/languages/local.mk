# ---- The manual's examples, and the library as C, C++, Fortran and CMake see it ----

check_PROGRAMS += docs/examples/host
docs_examples_host_LDADD = libduosort.la
docs_examples_device_LDADD = libduosort.la -lOpenCL
docs_examples_neighbours_LDADD = libduosort.la -lOpenCL
if LIBOPENCL
check_PROGRAMS += docs/examples/device docs/examples/neighbours
endif

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) prefix='$(prefix)' bindir='$(bindir)' libdir='$(libdir)' \
	includedir='$(includedir)' docdir='$(docdir)' mandir='$(mandir)' \
	$(SHELL) $(srcdir)/tests/installed.sh

nobase_dist_doc_DATA += docs/examples/CMakeLists.txt docs/examples/cells.f90 \
	docs/examples/device.c docs/examples/host.c docs/examples/neighbours.c
TESTS += tests/interface.sh
EXTRA_DIST += tests/interface.sh tests/installed.sh
