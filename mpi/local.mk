# ---- libduosort_mpi ----

mpi_cppflags = $(AM_CPPFLAGS) $(MPI_CFLAGS)

mpi_liblayer_la_SOURCES = \
	mpi/agreement.c mpi/agreement.h mpi/base.c mpi/base.h mpi/bins.c mpi/bins.h \
	mpi/columns.c mpi/columns.h mpi/compress.c mpi/compress.h \
	mpi/exchange.c mpi/exchange.h mpi/key_words.c mpi/key_words.h \
	mpi/node.c mpi/node.h mpi/partition.c mpi/partition.h mpi/plan.c mpi/plan.h mpi/request.c \
	mpi/request.h mpi/route.c mpi/route.h mpi/sample.c mpi/selection.c mpi/selection.h \
	mpi/sort.c
mpi_liblayer_la_CPPFLAGS = $(mpi_cppflags)
mpi_liblayer_la_CFLAGS = $(library_cflags)

libduosort_mpi_la_SOURCES =
libduosort_mpi_la_LIBTOOLFLAGS =
libduosort_mpi_la_LIBADD = mpi/liblayer.la libduosort.la $(MPI_LIBS)
libduosort_mpi_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(OPENMP_CFLAGS)

if MPI
noinst_LTLIBRARIES += mpi/liblayer.la
lib_LTLIBRARIES += libduosort_mpi.la
include_HEADERS += include/duosort_mpi.h include/duosort_mpi.f90
pkgconfig_DATA += mpi/packaging/duosort-mpi.pc
cmake_DATA += mpi/packaging/duosort-mpi.cmake
dist_man_MANS += docs/man/duosort_mpi.3
endif

nobase_dist_doc_DATA += docs/mpi.md include/duosort_mpi.h mpi/examples/CMakeLists.txt \
	mpi/examples/balance.c mpi/examples/cells.f90
EXTRA_DIST += mpi/packaging/duosort-mpi.pc.in mpi/packaging/duosort-mpi.cmake.in

mpi/packaging/duosort-mpi.pc: mpi/packaging/duosort-mpi.pc.in Makefile
	@$(MKDIR_P) mpi/packaging
	$(fill_in)
mpi/packaging/duosort-mpi.cmake: mpi/packaging/duosort-mpi.cmake.in Makefile
	@$(MKDIR_P) mpi/packaging
	$(fill_in)

# ---- Its tests. The programs are not in check_PROGRAMS, all of which run without a launcher. ----

EXTRA_PROGRAMS += mpi/tests/suite mpi/examples/balance
mpi_tests_suite_SOURCES = \
	mpi/tests/costs.c mpi/tests/failures.c mpi/tests/harness.c mpi/tests/harness.h \
	mpi/tests/reference.c mpi/tests/reference.h mpi/tests/results.c mpi/tests/spies.c \
	mpi/tests/spies.h mpi/tests/trial.c mpi/tests/trial.h mpi/tests/yielding.c
mpi_tests_suite_CPPFLAGS = $(mpi_cppflags)
mpi_tests_suite_LDADD = mpi/liblayer.la libcore.la $(MPI_LIBS)
mpi_tests_suite_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=free \
	-Wl,--wrap=duosort_context_create,--wrap=duosort_plan_create,--wrap=duosort_sort

mpi_examples_balance_CPPFLAGS = $(mpi_cppflags)
mpi_examples_balance_LDADD = libduosort_mpi.la libduosort.la $(MPI_LIBS)

TESTS += mpi/tests/ranks.sh
EXTRA_DIST += mpi/tests/ranks.sh mpi/tests/launch.sh mpi/tests/installed.sh
AM_TESTS_ENVIRONMENT += export HAVE_MPI=$(have_mpi) MPIEXEC='$(MPIEXEC)' TIMEOUT='$(TIMEOUT)';
if MPI
check_DATA = mpi/tests/suite$(EXEEXT) mpi/examples/balance$(EXEEXT)
endif

# A message past 2^31 bytes, which takes 10 GB of memory, and the traffic on 64 ranks.
.PHONY: check-mpi-long
check-mpi-long: all
	$(MAKE) $(AM_MAKEFLAGS) mpi/tests/suite$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) . $(srcdir)/mpi/tests/launch.sh && \
	launch 2 mpi/tests/suite 2 long-messages && launch 64 mpi/tests/suite 64 traffic

# ---- Its benchmark. It also runs the peers that configure found. ----

EXTRA_PROGRAMS += bench-mpi
bench_mpi_SOURCES = mpi/bench/bench.c mpi/bench/peers.c mpi/bench/peers.h
bench_mpi_CPPFLAGS = $(mpi_cppflags) $(PETSC_CFLAGS) $(SC_CFLAGS)
bench_mpi_LDADD = mpi/liblayer.la libcore.la libworkload.la $(PETSC_LIBS) $(SC_LIBS) $(MPI_LIBS)
EXTRA_DIST += mpi/bench/run
