# ---- Tests, and the manual's examples ----

LDADD = tests/libtrial.la libworkload.la libcore.la $(CHECK_LIBS)
rig_libraries = tests/librig.la $(LDADD) -lOpenCL

# pocl finds no device if it cannot write its cache, as with a read-only home.
AM_TESTS_ENVIRONMENT = \
	unset DUOSORT_BACKEND DUOSORT_THREADS DUOSORT_VERBOSE; \
	export POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(abs_builddir)/pocl-cache}" \
	CC='$(CC)' CXX='$(CXX)' CPPFLAGS='$(CPPFLAGS)' PUBLIC_HEADERS='$(include_HEADERS)';

check_LTLIBRARIES =
check_PROGRAMS = docs/examples/host
test_scripts = tests/command.sh tests/interface.sh
TESTS = $(check_PROGRAMS) $(test_scripts)
EXTRA_DIST += $(test_scripts)

docs_examples_host_LDADD = libduosort.la
docs_examples_device_LDADD = libduosort.la -lOpenCL
if LIBOPENCL
check_PROGRAMS += docs/examples/device
endif

tests_libtrial_la_SOURCES = tests/bed.c tests/bed.h tests/contract.c tests/harness.c \
	tests/harness.h tests/pipeline.c tests/primitives.c tests/reference.c tests/reference.h \
	tests/trial.c tests/trial.h
tests_librig_la_SOURCES = tests/rig.c tests/rig.h
tests_libspies_la_SOURCES = tests/spies.c tests/spies.h
spy_libraries = tests/libspies.la $(rig_libraries)
spy_flags = -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=strdup,--wrap=free
tests_test_buffers_LDADD = $(rig_libraries)
tests_test_pieces_LDADD = $(rig_libraries)
tests_test_routes_LDADD = $(rig_libraries)
tests_test_rows_LDADD = $(rig_libraries)
tests_test_two_devices_LDADD = $(rig_libraries)
tests_test_driver_LDADD = $(spy_libraries)
tests_test_driver_LDFLAGS = $(spy_flags)
tests_test_faults_LDADD = $(spy_libraries)
tests_test_faults_LDFLAGS = $(spy_flags)

if HAVE_CHECK
check_LTLIBRARIES += tests/libtrial.la
if LIBOPENCL
check_LTLIBRARIES += tests/librig.la tests/libspies.la
check_PROGRAMS += tests/test_buffers tests/test_routes tests/test_rows tests/test_driver \
	tests/test_pieces tests/test_two_devices tests/test_faults
endif
if OPENCL
check_PROGRAMS += tests/test_opencl tests/test_threads
endif
check_PROGRAMS += tests/test_api tests/test_costs tests/test_cpu tests/test_process
else
check-local:
	@echo "Check is not installed, so only the examples and the command were tested."
endif

# Needs 36 GB of memory. DUOSORT_BACKEND=opencl runs it on the device.
EXTRA_PROGRAMS += tests/test_long
.PHONY: check-long
check-long: all tests/test_long$(EXEEXT)
	tests/test_long$(EXEEXT)

clean-local:
	rm -rf pocl-cache
