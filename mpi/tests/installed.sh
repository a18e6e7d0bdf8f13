#!/bin/sh
# usage: installed.sh PREFIX
# Uses an installed libduosort_mpi from C, C++, Fortran and CMake, in the current folder.
set -eu
prefix=$1
manual=$prefix/share/doc/duosort
examples=$manual/mpi/examples
# shellcheck source=mpi/tests/launch.sh
. "${0%/*}/launch.sh"
require_launcher
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib" LC_ALL=C

test -s "$prefix/share/man/man3/duosort_mpi.3"
if objdump -p "$prefix/lib/libduosort.so" | grep 'NEEDED.*mpi'; then exit 1; fi
grep -o 'duosort_mpi_[a-z_]*(' "$prefix/include/duosort_mpi.h" | tr -d '(' | sort >declared
nm -D --defined-only "$prefix/lib/libduosort_mpi.so" | awk '$3 !~ /^_/ { print $3 }' | sort |
    diff - declared

# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```c$/,/^```$/{/^```/!p}' "$manual/docs/mpi.md" >manual.c
# shellcheck disable=SC2046 # the flags are meant to split
{
    mpicc -std=c99 -Wall -Wextra -pedantic -Werror manual.c \
        $(pkg-config --cflags --libs duosort-mpi) -o manual
    mpicxx -DOMPI_SKIP_MPICXX -x c++ -Wall -Wextra -Werror -fsyntax-only manual.c \
        $(pkg-config --cflags duosort-mpi)
    mpifort -std=f2008 $(pkg-config --variable=fortran_source duosort-mpi) "$examples/cells.f90" \
        $(pkg-config --libs duosort-mpi) -o cells
}
launch 2 ./manual
launch 3 ./cells

cmake -S "$examples" -B cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build cmake >/dev/null
launch 2 cmake/balance
