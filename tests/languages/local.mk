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

include_HEADERS += include/duosort.hpp
nobase_dist_doc_DATA += docs/cpp.md docs/fortran.md include/duosort.hpp include/duosort.f90 \
	docs/examples/CMakeLists.txt docs/examples/cells.f90 docs/examples/device.c \
	docs/examples/host.c docs/examples/neighbours.c

# These scripts compile their own programs, so that the build needs no C++ or Fortran compiler.
language_tests = tests/interface.sh tests/languages/cpp.sh tests/languages/fortran.sh \
	tests/languages/manual.sh
AM_TESTS_ENVIRONMENT += export LINK_FLAGS='$(LDFLAGS)' \
	LINK_STATIC='$(OPENMP_CFLAGS) -pthread $(LIBS)';
TESTS += $(language_tests)
EXTRA_DIST += $(language_tests) tests/installed.sh tests/languages/blocks.awk \
	tests/languages/faulty.md tests/languages/frames tests/languages/generics.f90 \
	tests/languages/layout.awk tests/languages/operations.f90 tests/languages/ranges.cpp \
	tests/languages/released.f90 tests/languages/setup.sh
