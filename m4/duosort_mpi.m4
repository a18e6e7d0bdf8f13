# libduosort_mpi is built by CC like the rest, with the flags that mpicc would add. Automake has one
# compiler for all targets, and libduosort must not link MPI.

AC_DEFUN([DUOSORT_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out libduosort_mpi])])
AC_ARG_VAR([MPICC], [MPI's C compiler, which is asked for its flags @<:@mpicc@:>@])
AC_ARG_VAR([MPI_CFLAGS], [MPI's compiler flags, instead of those of MPICC])
AC_ARG_VAR([MPI_LIBS], [MPI's linker flags, instead of those of MPICC])
AC_ARG_VAR([MPIEXEC], [the launcher for the MPI tests, such as srun @<:@mpiexec@:>@])
have_mpi=no
AS_IF([test "x$with_mpi" != xno], [
  AC_CHECK_PROGS([MPICC], [mpicc])
  AS_IF([test -n "$MPICC" && test -z "$MPI_CFLAGS$MPI_LIBS"], [
    for duosort_flag in `$MPICC -show 2>/dev/null | tr -d '"'`; do
      AS_CASE([$duosort_flag],
              [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $duosort_flag"],
              [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $duosort_flag"])
    done])
  AC_MSG_CHECKING([for MPI 3.1])
  duosort_saved=$CFLAGS
  duosort_saved_libs=$LIBS
  CFLAGS="$CFLAGS $MPI_CFLAGS"
  LIBS="$MPI_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>
                                   #if MPI_VERSION * 10 + MPI_SUBVERSION < 31
                                   #error This MPI is too old.
                                   #endif], [return MPI_Init(0, 0);])], [have_mpi=yes])
  CFLAGS=$duosort_saved
  LIBS=$duosort_saved_libs
  AC_MSG_RESULT([$have_mpi])])
AS_IF([test "x$with_mpi$have_mpi" = xyesno],
      [AC_MSG_ERROR([--with-mpi was given, but no MPI 3.1 program links; set MPICC, or MPI_CFLAGS and MPI_LIBS])])
dnl The launcher that is named like the compiler, as mpiexec.mpich is like mpicc.mpich.
AS_CASE([$MPIEXEC:$MPICC],
        [:*mpicc*], [MPIEXEC=`echo "$MPICC" | $SED 's|\(.*\)mpicc|\1mpiexec|'`],
        [:*], [MPIEXEC=mpiexec])
AC_SUBST([have_mpi])
AM_CONDITIONAL([MPI], [test $have_mpi = yes])
])

# For the benchmark alone. libsc, which comes with p4est, has no pkg-config file on Debian.
AC_DEFUN([DUOSORT_MPI_PEERS], [
AS_IF([test $have_mpi = yes], [
  PKG_CHECK_MODULES([PETSC], [petsc],
                    [PETSC_CFLAGS="`echo " $PETSC_CFLAGS" | $SED 's/ -I/ -isystem /g'` -DHAVE_PETSC"], [:])
  AC_CHECK_LIB([sc], [sc_psort], [SC_CFLAGS=-DHAVE_LIBSC SC_LIBS=-lsc], [], [$MPI_LIBS])])
AC_SUBST([SC_CFLAGS])
AC_SUBST([SC_LIBS])
])
