# ---- The duosort command, and the peer benchmarks that `make peers` builds ----

noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = tools/workload.c tools/workload.h
libworkload_la_LIBADD = -lm

bin_PROGRAMS = duosort
duosort_SOURCES = tools/bench.c tools/command.c tools/command.h tools/devices.c tools/files.c \
	tools/files.h tools/main.c tools/progress.c tools/progress.h tools/sort.c tools/timing.c \
	tools/timing.h tools/tune.c
duosort_LDADD = libduosort.la libworkload.la

EXTRA_PROGRAMS = bench-vqsort bench-boost-compute
EXTRA_DIST += tools/peers/cub.cu
CLEANFILES += $(EXTRA_PROGRAMS) bench-cub
peer_headers = tools/peers/contest.hpp tools/peers/device_sort.hpp
peer_libraries = libcore.la libworkload.la
peer_programs =

bench_vqsort_SOURCES = tools/peers/vqsort.cpp $(peer_headers)
bench_vqsort_CXXFLAGS = $(AM_CXXFLAGS) $(HWY_CFLAGS) $(OPENMP_CFLAGS)
bench_vqsort_LDADD = $(peer_libraries) $(HWY_LIBS)
if VQSORT
peer_programs += bench-vqsort
endif

bench_boost_compute_SOURCES = tools/peers/boost_compute.cpp $(peer_headers)
bench_boost_compute_CXXFLAGS = $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
bench_boost_compute_LDADD = $(peer_libraries) -lOpenCL
if BOOST_COMPUTE
peer_programs += bench-boost-compute
endif

cub.o: tools/peers/cub.cu $(peer_headers) include/duosort.h include/duosort_cl.h tools/workload.h
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -I$(srcdir) $(AM_CPPFLAGS) $(CPPFLAGS) \
	-c $(srcdir)/tools/peers/cub.cu -o $@
bench-cub: cub.o $(peer_libraries)
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) cub.o .libs/libcore.a .libs/libworkload.a \
	-Xcompiler "$(OPENMP_CFLAGS) $(LDFLAGS)" -lOpenCL $(LIBS) -o $@
if CUB
peer_programs += bench-cub
endif

.PHONY: peers
peers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(peer_programs)
