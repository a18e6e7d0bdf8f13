# ---- The benchmarks beside peers, which `make peers` builds ----

EXTRA_PROGRAMS += bench-vqsort bench-vqsort-pipeline bench-vqsort-tables bench-boost-compute bench-dispatch
cuda_programs = bench-cub bench-cub-pipeline bench-cub-tables
EXTRA_DIST += bench/cub.cu bench/cub_pipeline.cu bench/cub_tables.cu bench/cuda.cuh
CLEANFILES += $(EXTRA_PROGRAMS) $(cuda_programs)
peer_headers = bench/contest.hpp bench/device_sort.hpp
peer_libraries = libcore.la libworkload.la
peer_flags = $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
peer_programs = bench-dispatch

bench_dispatch_SOURCES = bench/dispatch.cpp $(peer_headers)
bench_dispatch_CXXFLAGS = $(peer_flags)
bench_dispatch_LDADD = $(peer_libraries)

bench_vqsort_SOURCES = bench/vqsort.cpp
bench_vqsort_CXXFLAGS = $(peer_flags) $(HWY_CFLAGS)
bench_vqsort_LDADD = $(peer_libraries) $(HWY_LIBS)
bench_vqsort_pipeline_SOURCES = bench/vqsort_pipeline.cpp
bench_vqsort_pipeline_CXXFLAGS = $(bench_vqsort_CXXFLAGS)
bench_vqsort_pipeline_LDADD = $(bench_vqsort_LDADD)
bench_vqsort_tables_SOURCES = bench/vqsort_tables.cpp
bench_vqsort_tables_CXXFLAGS = $(bench_vqsort_CXXFLAGS)
bench_vqsort_tables_LDADD = $(bench_vqsort_LDADD)
if VQSORT
peer_programs += bench-vqsort bench-vqsort-pipeline bench-vqsort-tables
endif

bench_boost_compute_SOURCES = bench/boost_compute.cpp
bench_boost_compute_CXXFLAGS = $(peer_flags)
bench_boost_compute_LDADD = $(peer_libraries) -lOpenCL
if BOOST_COMPUTE
peer_programs += bench-boost-compute
endif

cuda_headers = $(peer_headers) bench/cuda.cuh $(c_headers) tools/workload.h
cuda_compile = $(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -I$(srcdir) $(AM_CPPFLAGS) $(CPPFLAGS) -o $@ -c
cuda_link = $(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -forward-unknown-to-host-compiler -o $@
cuda_libraries = .libs/libcore.a .libs/libworkload.a $(OPENMP_CFLAGS) $(LDFLAGS) -lOpenCL $(LIBS)
cub.o: bench/cub.cu $(cuda_headers)
	$(cuda_compile) $(srcdir)/bench/cub.cu
cub_pipeline.o: bench/cub_pipeline.cu $(cuda_headers)
	$(cuda_compile) $(srcdir)/bench/cub_pipeline.cu
cub_tables.o: bench/cub_tables.cu $(cuda_headers)
	$(cuda_compile) $(srcdir)/bench/cub_tables.cu
bench-cub: cub.o $(peer_libraries)
	$(cuda_link) cub.o $(cuda_libraries)
bench-cub-pipeline: cub_pipeline.o $(peer_libraries)
	$(cuda_link) cub_pipeline.o $(cuda_libraries)
bench-cub-tables: cub_tables.o $(peer_libraries)
	$(cuda_link) cub_tables.o $(cuda_libraries)
if CUB
peer_programs += $(cuda_programs)
endif

.PHONY: peers
peers: $(peer_programs)
