# The backends' optional parts. Each is used if it is found, and stops configure if it was asked for
# and is not.

AC_DEFUN([DUOSORT_OPENMP], [
AC_OPENMP
have_openmp=no
AS_IF([test "x$enable_openmp" != xno], [
  duosort_saved=$CFLAGS
  CFLAGS="$CFLAGS $OPENMP_CFLAGS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <omp.h>], [return omp_get_max_threads() < _OPENMP;])],
                 [have_openmp=yes], [OPENMP_CFLAGS=])
  CFLAGS=$duosort_saved])
AS_IF([test "x$enable_openmp$have_openmp" = xyesno],
      [AC_MSG_ERROR([--enable-openmp was given, but $CC has no working OpenMP])])
])

# The library needs only OpenCL's headers. Tests, examples and peers also link the loader.
AC_DEFUN([DUOSORT_OPENCL], [
AC_ARG_WITH([opencl], [AS_HELP_STRING([--without-opencl], [build the CPU backend alone])])
have_opencl=no
have_libopencl=no
AS_IF([test "x$with_opencl" != xno], [
  AC_CHECK_HEADER([CL/cl.h], [have_opencl=yes], [], [#define CL_TARGET_OPENCL_VERSION 120])])
AS_IF([test "x$with_opencl$have_opencl" = xyesno],
      [AC_MSG_ERROR([--with-opencl was given, but CL/cl.h is missing; add its folder to CPPFLAGS])])
AS_IF([test $have_opencl = yes], [
  AC_DEFINE([HAVE_OPENCL], [1], [The OpenCL backend is built.])
  AC_CHECK_LIB([OpenCL], [clGetPlatformIDs], [have_libopencl=yes])])
AC_SUBST([have_opencl])
AM_CONDITIONAL([OPENCL], [test $have_opencl = yes])
AM_CONDITIONAL([LIBOPENCL], [test $have_libopencl = yes])
])

# DUOSORT_TRY_CFLAGS(FLAGS, PROLOGUE, BODY, IF-ACCEPTED)
AC_DEFUN([DUOSORT_TRY_CFLAGS], [
AC_MSG_CHECKING([whether $CC takes $1])
duosort_saved=$CFLAGS
CFLAGS="$CFLAGS -Werror $1"
AC_LINK_IFELSE([AC_LANG_SOURCE([$2
int main(void) { $3 }])], [AC_MSG_RESULT([yes]); $4], [AC_MSG_RESULT([no])])
CFLAGS=$duosort_saved
])

# The CPU's leaves rely on the vectorizer, which gcc holds back at -O2. Each instruction set's test
# emits an instruction, because the assembler may be older than the compiler.
AC_DEFUN([DUOSORT_LEAVES], [
DUOSORT_TRY_CFLAGS([-ftree-vectorize -fvect-cost-model=dynamic], [], [return 0;],
                   [VECTOR_CFLAGS="-ftree-vectorize -fvect-cost-model=dynamic"])
AC_SUBST([VECTOR_CFLAGS])

have_avx2=no
DUOSORT_TRY_CFLAGS([-mavx2], [#include <immintrin.h>],
                   [static volatile __m256i words;
                    words = _mm256_min_epu32(words, words);
                    return __builtin_cpu_supports("avx2");],
                   [have_avx2=yes])

have_avx512=no
AC_SUBST([AVX512_CFLAGS], ["-mavx512bw -mavx512dq -mavx512vl"])
AS_IF([test $have_avx2 = yes], [
  AC_DEFINE([HAVE_X86_LEAVES], [1], [The AVX2 leaves are built.])
  DUOSORT_TRY_CFLAGS([$AVX512_CFLAGS], [#include <immintrin.h>],
                     [static volatile __m512i words;
                      words = _mm512_mask_compress_epi32(words, _knot_mask16(1), words);
                      return __builtin_cpu_supports("avx512bw");],
                     [have_avx512=yes])])
AS_IF([test $have_avx512 = yes], [
  AC_DEFINE([HAVE_AVX512_LEAVES], [1], [The AVX-512 leaves are built too.])
  # gcc 7 lacks this flag, and prefers the widest vectors anyway.
  DUOSORT_TRY_CFLAGS([-mprefer-vector-width=512], [], [return 0;],
                     [AVX512_CFLAGS="$AVX512_CFLAGS -mprefer-vector-width=512"])])

have_neon=no
DUOSORT_TRY_CFLAGS([], [#include <arm_neon.h>
                        #ifndef __AARCH64EL__
                        #error The NEON leaves are for little-endian AArch64.
                        #endif],
                   [static uint8_t bytes@<:@64@:>@;
                    return vaddvq_u8(vqtbl4q_u8(vld1q_u8_x4(bytes), vld1q_u8(bytes)));],
                   [have_neon=yes
                    AC_DEFINE([HAVE_NEON_LEAVES], [1], [The NEON leaves are built.])])
AM_CONDITIONAL([NEON_LEAVES], [test $have_neon = yes])
AM_CONDITIONAL([X86_LEAVES], [test $have_avx2 = yes])
AM_CONDITIONAL([AVX512_LEAVES], [test $have_avx512 = yes])
])
