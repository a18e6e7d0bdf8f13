# ---- The library's tests ----

LDADD = tests/libtrial.la libworkload.la libcore.la $(CHECK_LIBS)
cl_libraries = tests/libcl_fixture.la $(LDADD) -lOpenCL

# Drivers keep their caches here, as pocl finds no device if it cannot write its own.
AM_TESTS_ENVIRONMENT = \
	unset DUOSORT_BACKEND DUOSORT_THREADS DUOSORT_VERBOSE DUOSORT_DEVICE_MEMORY; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(abs_builddir)/kernel-cache}" \
	CUDA_CACHE_PATH="$${CUDA_CACHE_PATH:-$(abs_builddir)/kernel-cache}" \
	CC='$(CC)' CXX='$(CXX)' CPPFLAGS='$(CPPFLAGS)' HAVE_OPENCL=$(have_opencl);

# Each test of a suite has a shorter limit of its own.
LOG_COMPILER = $(TIMEOUT)

TESTS += tests/selftest.sh
EXTRA_DIST += tests/selftest.sh tests/released

tests_libtrial_la_SOURCES = \
	tests/contract/groups.c tests/contract/pipeline.c tests/contract/primitives.c \
	tests/contract/selection.c tests/contract/sort.c tests/contract/tables.c \
	tests/support/keys.c tests/support/keys.h \
	tests/support/fixture.c tests/support/fixture.h tests/support/harness.c \
	tests/support/harness.h tests/support/reference.c tests/support/reference.h \
	tests/support/trial.c tests/support/trial.h
tests_libcl_fixture_la_SOURCES = tests/support/cl_fixture.c tests/support/cl_fixture.h
tests_libspies_la_SOURCES = tests/support/spies.c tests/support/spies.h
spy_libraries = tests/libspies.la $(cl_libraries)
spy_flags = -Wl,--wrap=malloc,--wrap=calloc,--wrap=strdup,--wrap=free
tests_test_buffers_LDADD = $(cl_libraries)
tests_test_cancel_LDADD = $(cl_libraries)
tests_test_migration_LDADD = $(cl_libraries)
tests_test_pieces_LDADD = $(cl_libraries)
tests_test_routes_SOURCES = tests/test_routes.c tests/routes/float_map.c tests/routes/presorted.c \
	tests/routes/routes.h tests/routes/short_segments.c
tests_test_routes_LDADD = $(cl_libraries)
tests_test_rows_LDADD = $(cl_libraries)
tests_test_two_devices_LDADD = $(cl_libraries)
tests_test_driver_LDADD = $(spy_libraries)
tests_test_driver_LDFLAGS = $(spy_flags)
tests_test_host_CPPFLAGS = $(AM_CPPFLAGS) -DSHARED_LIBRARY='"$(abs_builddir)/.libs/libduosort.so"'
tests_test_host_LDFLAGS = -Wl,--wrap=dlopen
tests_test_faults_LDADD = $(spy_libraries)
tests_test_faults_LDFLAGS = $(spy_flags)

if HAVE_CHECK
check_LTLIBRARIES += tests/libtrial.la
# The longest come first, so that a parallel run ends evenly.
check_PROGRAMS += tests/test_cpu
if LIBOPENCL
check_LTLIBRARIES += tests/libcl_fixture.la tests/libspies.la
check_PROGRAMS += tests/test_buffers tests/test_routes tests/test_rows tests/test_driver \
	tests/test_pieces tests/test_two_devices tests/test_faults tests/test_migration \
	tests/test_cancel
endif
if OPENCL
check_PROGRAMS += tests/test_opencl tests/test_threads tests/test_planner
endif
check_PROGRAMS += tests/test_api tests/test_table_api tests/test_costs tests/test_process tests/test_host
else
check-local:
	@echo "Check 0.13 or later is missing (the package check or check-devel), so only the" \
	"self-test, the examples and the command run."
endif

# For scripts/check-kernels.
EXTRA_PROGRAMS += tests/write_programs
tests_write_programs_SOURCES = tests/write_programs.c tests/support/devices.h
tests_write_programs_LDADD = libcore.la

# ---- The long runs, which docs/testing.md describes ----

EXTRA_PROGRAMS += tests/test_long tests/fuzz_calls tests/fuzz_strings
tests_fuzz_calls_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_strings_LDFLAGS = -fsanitize=fuzzer

.PHONY: check-full check-long check-portability fuzz
check-full:
	DUOSORT_TEST_FULL=1 $(MAKE) $(AM_MAKEFLAGS) check
check-long: all tests/test_long$(EXEEXT)
	tests/test_long$(EXEEXT)
check-portability:
	$(srcdir)/scripts/check-portability
fuzz:
	$(srcdir)/scripts/fuzz

clean-local:
	rm -rf kernel-cache
