ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120
AM_CFLAGS = -std=c11 -Wall -Wextra $(OPENMP_CFLAGS) $(CHECK_CFLAGS)
AM_CXXFLAGS = -std=c++17 -Wall -Wextra

c_headers = include/duosort.h include/duosort_cl.h
include_HEADERS = $(c_headers) include/duosort.f90
dist_doc_DATA = LICENSE README.md
EXTRA_DIST = docs/api.md docs/architecture.md docs/building.md docs/dispatch.md docs/migrating.md \
	docs/order.md docs/performance.md docs/targets.md docs/testing.md docs/figures scripts
CLEANFILES =

# ---- The library. Tests link the core, whose internals the installed library hides. ----

lib_LTLIBRARIES = libduosort.la
libduosort_la_SOURCES =
libduosort_la_LIBADD = libcore.la
# Releases only add functions, so each raises the first and the last of these numbers together.
libduosort_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(OPENMP_CFLAGS) \
	-export-symbols $(srcdir)/packaging/exports.txt
EXTRA_libduosort_la_DEPENDENCIES = packaging/exports.txt

library_cflags = $(AM_CFLAGS) $(VECTOR_CFLAGS) -fvisibility=hidden
noinst_LTLIBRARIES = libcore.la libportable.la
libcore_la_CFLAGS = $(library_cflags)
libcore_la_LIBADD = libportable.la
libcore_la_SOURCES = \
	lib/backend.h lib/base.c lib/base.h lib/cgroup.c lib/context.c lib/costs.c lib/costs.h \
	lib/dispatch.c lib/extents.c lib/format.c lib/front.h lib/host_calls.c lib/job.h \
	lib/oneline.c lib/pieces.c lib/plan.c lib/record.c lib/rehearsal.c lib/request.c \
	lib/request.h lib/scratch.c lib/structs.c lib/threads.c lib/threads.h cpu/bounds.c \
	cpu/cached.c cpu/column.h cpu/elements.c cpu/elements.h cpu/isa.c cpu/map.c cpu/map.h \
	cpu/merge.c cpu/msd.c cpu/msd.h cpu/operations.h cpu/outputs.c cpu/outputs.h cpu/part.h \
	cpu/reorder.c cpu/reorder.h cpu/run.c cpu/scan.c cpu/sort.c cpu/split.c cpu/tally.c \
	cpu/top.c

leaves = cpu/leaves32.c cpu/leaves64.c cpu/bench.h cpu/bucket.h cpu/few.h cpu/leaves.h \
	cpu/network.h cpu/quicksort.h cpu/ranks.h cpu/slots.h cpu/vector.h
libportable_la_SOURCES = $(leaves) cpu/vector_portable.h
libportable_la_CFLAGS = $(library_cflags)
if X86_LEAVES
noinst_LTLIBRARIES += libavx2.la libavx512.la
libcore_la_LIBADD += libavx2.la libavx512.la
libavx2_la_SOURCES = $(leaves) cpu/vector_avx2.h
libavx2_la_CFLAGS = $(library_cflags) -DLEAVES_AVX2 -mavx2
libavx512_la_SOURCES = $(leaves) cpu/vector_avx512.h
libavx512_la_CFLAGS = $(library_cflags) -DLEAVES_AVX512 $(AVX512_CFLAGS)
endif

kernel_files = \
	kernels/arrays.cl kernels/batch.cl kernels/bounds.cl kernels/chain.cl kernels/column.cl \
	kernels/count.cl kernels/deal.cl kernels/finish.cl kernels/group.cl kernels/lanes_local.cl \
	kernels/lanes_ptx.cl kernels/lanes_subgroup.cl kernels/launch.h kernels/match.cl \
	kernels/memory.cl kernels/merge.cl kernels/offsets.cl kernels/order.h kernels/passes.cl \
	kernels/reorder.cl kernels/rules.h kernels/scan.cl kernels/schedule.cl kernels/search.cl \
	kernels/segments.cl kernels/stage.cl kernels/survey.cl kernels/tile.cl kernels/top.cl \
	kernels/types.cl kernels/utility.h kernels/words.cl kernels/write.cl
EXTRA_DIST += $(kernel_files)

if OPENCL
libcore_la_SOURCES += \
	lib/cl_calls.c lib/opencl/cache.c lib/opencl/choice.c lib/opencl/device.c \
	lib/opencl/device.h lib/opencl/discovery.c lib/opencl/executor.c lib/opencl/interop.h \
	lib/opencl/jobs.c lib/opencl/loader.c lib/opencl/loader.h lib/opencl/plan.c \
	lib/opencl/plan.h lib/opencl/prepare.c lib/opencl/primitives.c lib/opencl/programs.c \
	lib/opencl/programs.h lib/opencl/routes.c lib/opencl/selfcheck.c lib/opencl/shape.c \
	lib/opencl/shape.h lib/opencl/source.c lib/opencl/split.c lib/opencl/steps.c \
	lib/opencl/steps.h lib/opencl/target.c lib/opencl/target.h lib/opencl/transfer.c
BUILT_SOURCES = kernels/embedded.h
else
libcore_la_SOURCES += lib/opencl/absent.c
endif

CLEANFILES += kernels/embedded.h
kernels/embedded.h: $(kernel_files) scripts/embed-kernels
	$(AM_V_GEN)$(MKDIR_P) kernels && \
	(cd $(srcdir) && $(SHELL) scripts/embed-kernels $(kernel_files)) >$@.tmp && mv $@.tmp $@

include packaging/local.mk
include tools/local.mk
include tests/local.mk
