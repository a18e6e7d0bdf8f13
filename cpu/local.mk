# ---- The CPU backend. Its leaves are compiled once for each instruction set. ----

libcore_la_SOURCES += \
	cpu/leaves/elements.c cpu/leaves/elements.h cpu/leaves/isa.c cpu/leaves/map.c \
	cpu/leaves/map.h cpu/ops/bounds.c cpu/ops/column.h cpu/ops/merge.c cpu/ops/operations.h \
	cpu/ops/reorder.c \
	cpu/ops/run.c cpu/ops/scan.c cpu/ops/top.c cpu/sort/counting.c cpu/sort/local_sort.c \
	cpu/sort/msd.c cpu/sort/msd.h cpu/sort/outputs.c cpu/sort/outputs.h cpu/sort/part.h \
	cpu/sort/partition.c cpu/sort/reorder.c cpu/sort/reorder.h cpu/sort/sort.c \
	cpu/sort/sort.h

leaves = \
	cpu/leaves/bins-inl.h cpu/leaves/bucket-inl.h cpu/leaves/few-inl.h cpu/leaves/keys-inl.h \
	cpu/leaves/leaves.h cpu/leaves/leaves32.c cpu/leaves/leaves64.c cpu/leaves/network-inl.h \
	cpu/leaves/quicksort-inl.h cpu/leaves/workspace-inl.h cpu/simd/separations.h \
	cpu/simd/unroll.h cpu/simd/vector.h

noinst_LTLIBRARIES += libportable.la
libcore_la_LIBADD = libportable.la
libportable_la_SOURCES = $(leaves) cpu/simd/portable.h
libportable_la_CFLAGS = $(library_cflags)
if X86_LEAVES
noinst_LTLIBRARIES += libavx2.la
libcore_la_LIBADD += libavx2.la
libavx2_la_SOURCES = $(leaves) cpu/simd/avx2.h
libavx2_la_CFLAGS = $(library_cflags) -DLEAVES_AVX2 -mavx2
endif
if AVX512_LEAVES
noinst_LTLIBRARIES += libavx512.la
libcore_la_LIBADD += libavx512.la
libavx512_la_SOURCES = $(leaves) cpu/simd/avx512.h
libavx512_la_CFLAGS = $(library_cflags) -DLEAVES_AVX512 $(AVX512_CFLAGS)
endif
