AC_PREREQ([2.69])
AC_INIT([duosort], [0.1.0])
AC_CONFIG_SRCDIR([include/duosort.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_SED
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT

AC_SEARCH_LIBS([pthread_create], [pthread], [], [AC_MSG_ERROR([POSIX threads are required])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([fesetenv], [m])
DUOSORT_OPENMP
DUOSORT_OPENCL
DUOSORT_LEAVES
DUOSORT_MPI
DUOSORT_CHECK
DUOSORT_PEERS
DUOSORT_MPI_PEERS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([duosort $PACKAGE_VERSION
  prefix:           $prefix
  compiler:         $CC $CFLAGS
  libraries:        shared $enable_shared, static $enable_static
  OpenCL backend:   $have_opencl
  OpenMP threads:   $have_openmp
  MPI library:      $have_mpi
  x86 leaves:       AVX2 $have_avx2, AVX-512 $have_avx512
  ARM leaves:       NEON $have_neon
  tests:            Check $have_check, OpenCL loader to link $have_libopencl
  peer benchmarks:  CUB $have_cub, vqsort $have_vqsort, Boost.Compute $have_boost_compute])
