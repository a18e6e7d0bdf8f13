# ---- The CPU backend. Its leaves are compiled once for each instruction set. ----

libcore_la_SOURCES += \
	cpu/ops/bounds.c cpu/ops/candidates.c cpu/ops/candidates.h cpu/ops/column.c cpu/ops/column.h \
	cpu/ops/more_arrays.c cpu/ops/operations.h cpu/ops/partition.c cpu/ops/pieces.c \
	cpu/ops/reduce.c \
	cpu/ops/reorder.c cpu/ops/run.c cpu/ops/scan.c cpu/ops/select.c cpu/ops/sort.c \
	cpu/ops/sums-inl.h cpu/ops/sums.c cpu/ops/sums.h cpu/ops/ties.c cpu/ops/ties.h cpu/ops/top.c \
	cpu/ops/unique.c cpu/ops/slices.c cpu/ops/slices.h

libcore_la_SOURCES += \
	cpu/sort/counting.c cpu/sort/hashing.c cpu/sort/local_sort.c cpu/sort/merge.c \
	cpu/sort/msd.c cpu/sort/msd.h \
	cpu/sort/outputs.c cpu/sort/outputs.h cpu/sort/part.h cpu/sort/partition.c \
	cpu/sort/partition.h cpu/sort/presorted.c cpu/sort/reorder.c cpu/sort/reorder.h \
	cpu/sort/quicksort.c cpu/sort/sample.c cpu/sort/sort.c cpu/sort/sort.h cpu/sort/waves.c \
	cpu/leaves/elements.c cpu/leaves/elements.h cpu/leaves/isa.c cpu/leaves/map.c cpu/leaves/map.h

leaves = \
	cpu/leaves/bare-inl.h cpu/leaves/bins-inl.h cpu/leaves/classify-inl.h cpu/leaves/few-inl.h \
	cpu/leaves/counting-inl.h cpu/leaves/in_place-inl.h cpu/leaves/select-inl.h \
	cpu/leaves/keys-inl.h cpu/leaves/leaves-inl.h cpu/leaves/leaves.h cpu/leaves/leaves32.c \
	cpu/leaves/leaves64.c cpu/leaves/network-inl.h cpu/leaves/packed-inl.h \
	cpu/leaves/quicksort-inl.h cpu/leaves/words.h cpu/simd/separations.h cpu/simd/unmasked.h \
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
if NEON_LEAVES
noinst_LTLIBRARIES += libneon.la
libcore_la_LIBADD += libneon.la
libneon_la_SOURCES = $(leaves) cpu/simd/neon.h
libneon_la_CFLAGS = $(library_cflags) -DLEAVES_NEON
endif
