# What only the tests and the peer benchmarks need. None of it is required to build.

AC_DEFUN([DUOSORT_CHECK], [
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes], [have_check=no])
AC_CHECK_PROG([TIMEOUT], [timeout], [timeout 3600])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])
])

AC_DEFUN([DUOSORT_PEERS], [
AC_ARG_VAR([NVCC], [the CUDA compiler, for the benchmark against CUB])
AC_ARG_VAR([NVCCFLAGS], [its flags @<:@-O2 -arch=native@:>@])
: ${NVCCFLAGS="-O2 -arch=native"}
AC_PATH_PROG([NVCC], [nvcc], [], [$PATH$PATH_SEPARATOR/usr/local/cuda/bin])
have_cub=no
AS_IF([test -n "$NVCC" && test $have_libopencl = yes], [have_cub=yes])
AM_CONDITIONAL([CUB], [test $have_cub = yes])

PKG_CHECK_MODULES([HWY], [libhwy-contrib libhwy], [have_vqsort=yes], [have_vqsort=no])
AM_CONDITIONAL([VQSORT], [test $have_vqsort = yes])

have_boost_compute=no
AS_IF([test $have_libopencl = yes], [
  AC_LANG_PUSH([C++])
  AC_CHECK_HEADER([boost/compute/version.hpp], [have_boost_compute=yes], [], [/**/])
  AC_LANG_POP([C++])])
AM_CONDITIONAL([BOOST_COMPUTE], [test $have_boost_compute = yes])
])
