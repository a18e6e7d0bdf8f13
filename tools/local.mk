# ---- The duosort command, and the peer benchmarks that `make peers` builds ----

noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = tools/workload.c tools/workload.h
libworkload_la_LIBADD = -lm

bin_PROGRAMS = duosort
duosort_SOURCES = tools/bench.c tools/command.c tools/command.h tools/devices.c tools/files.c \
	tools/files.h tools/main.c tools/progress.c tools/progress.h tools/selftest.c tools/sort.c \
	tools/timing.c tools/timing.h tools/tune.c
duosort_LDADD = libduosort.la libworkload.la

EXTRA_PROGRAMS = bench-vqsort bench-vqsort-pipeline bench-boost-compute bench-dispatch
cuda_programs = bench-cub bench-cub-pipeline
EXTRA_DIST += tools/peers/cub.cu tools/peers/cub_pipeline.cu tools/peers/cuda.cuh
CLEANFILES += $(EXTRA_PROGRAMS) $(cuda_programs)
peer_headers = tools/peers/contest.hpp tools/peers/device_sort.hpp
peer_libraries = libcore.la libworkload.la
peer_flags = $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
peer_programs = bench-dispatch

bench_dispatch_SOURCES = tools/peers/dispatch.cpp $(peer_headers)
bench_dispatch_CXXFLAGS = $(peer_flags)
bench_dispatch_LDADD = $(peer_libraries)

bench_vqsort_SOURCES = tools/peers/vqsort.cpp
bench_vqsort_CXXFLAGS = $(peer_flags) $(HWY_CFLAGS)
bench_vqsort_LDADD = $(peer_libraries) $(HWY_LIBS)
bench_vqsort_pipeline_SOURCES = tools/peers/vqsort_pipeline.cpp
bench_vqsort_pipeline_CXXFLAGS = $(bench_vqsort_CXXFLAGS)
bench_vqsort_pipeline_LDADD = $(bench_vqsort_LDADD)
if VQSORT
peer_programs += bench-vqsort bench-vqsort-pipeline
endif

bench_boost_compute_SOURCES = tools/peers/boost_compute.cpp
bench_boost_compute_CXXFLAGS = $(peer_flags)
bench_boost_compute_LDADD = $(peer_libraries) -lOpenCL
if BOOST_COMPUTE
peer_programs += bench-boost-compute
endif

cuda_headers = $(peer_headers) tools/peers/cuda.cuh $(c_headers) tools/workload.h
cuda_compile = $(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -I$(srcdir) $(AM_CPPFLAGS) $(CPPFLAGS) -o $@ -c
cuda_link = $(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -o $@
cuda_libraries = .libs/libcore.a .libs/libworkload.a -Xcompiler "$(OPENMP_CFLAGS) $(LDFLAGS)" \
	-lOpenCL $(LIBS)
cub.o: tools/peers/cub.cu $(cuda_headers)
	$(cuda_compile) $(srcdir)/tools/peers/cub.cu
cub_pipeline.o: tools/peers/cub_pipeline.cu $(cuda_headers)
	$(cuda_compile) $(srcdir)/tools/peers/cub_pipeline.cu
bench-cub: cub.o $(peer_libraries)
	$(cuda_link) cub.o $(cuda_libraries)
bench-cub-pipeline: cub_pipeline.o $(peer_libraries)
	$(cuda_link) cub_pipeline.o $(cuda_libraries)
if CUB
peer_programs += $(cuda_programs)
endif

.PHONY: peers
peers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(peer_programs)
