ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120
AM_CFLAGS = -std=c11 -Wall -Wextra $(OPENMP_CFLAGS) $(CHECK_CFLAGS)
AM_CXXFLAGS = -std=c++17 -Wall -Wextra
# Static libraries take the objects of shared ones, so the parts need not be compiled twice.
AM_LIBTOOLFLAGS = --tag=disable-static

c_headers = include/duosort.h include/duosort_cl.h
include_HEADERS = $(c_headers) include/duosort.f90
# The manual and all that it links to, laid out as in the source tree so that the links resolve.
nobase_dist_doc_DATA = LICENSE README.md $(c_headers) packaging/exports.txt \
	docs/api.md docs/architecture.md docs/building.md docs/dispatch.md docs/migrating.md \
	docs/order.md docs/performance.md docs/process.md docs/tables.md \
	docs/targets.md docs/testing.md \
	docs/figures/cpu.svg docs/figures/gpu.svg
EXTRA_DIST = scripts
CLEANFILES =
EXTRA_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
TESTS = $(check_PROGRAMS)

# ---- The library. Tests link the core, whose internals the installed library hides. ----

lib_LTLIBRARIES = libduosort.la
libduosort_la_SOURCES =
libduosort_la_LIBADD = libcore.la
libduosort_la_LIBTOOLFLAGS =
# Releases only add functions, so each raises the first and the last of these numbers together.
libduosort_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(OPENMP_CFLAGS) \
	-export-symbols $(srcdir)/packaging/exports.txt
EXTRA_libduosort_la_DEPENDENCIES = packaging/exports.txt

library_cflags = $(AM_CFLAGS) $(VECTOR_CFLAGS) -fvisibility=hidden
noinst_LTLIBRARIES = libcore.la
libcore_la_CFLAGS = $(library_cflags)

include lib/local.mk
include cpu/local.mk
include kernels/local.mk
include packaging/local.mk
include tests/local.mk
include tests/languages/local.mk
include tools/local.mk
include bench/local.mk
include mpi/local.mk
include python/local.mk
