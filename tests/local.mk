# ---- Tests ----

check_LTLIBRARIES =
check_PROGRAMS =
test_cflags = $(AM_CFLAGS) $(CHECK_CFLAGS) $(OPENMP_CFLAGS)
LDADD = tests/libtrial.la libworkload.la libcore.la $(CHECK_LIBS)
AM_LDFLAGS = $(OPENMP_CFLAGS)

if HAVE_CHECK
check_LTLIBRARIES += tests/libtrial.la
tests_libtrial_la_SOURCES = tests/contract.c tests/reference.c tests/reference.h tests/trial.c tests/trial.h
check_PROGRAMS += tests/test_cpu tests/test_opencl tests/test_routes
check_LTLIBRARIES += tests/librig.la
tests_librig_la_SOURCES = tests/rig.c tests/rig.h
tests_test_routes_LDADD = tests/librig.la $(LDADD) -lOpenCL
endif
