#!/bin/sh
# The Fortran module has all of duosort.h, in the same layout, and its calls work.
# shellcheck source=tests/languages/setup.sh
. "${srcdir:?}/tests/languages/setup.sh"
has f90 || exit 77

compile c -E "$root/include/duosort.h" | awk -f "$here/layout.awk"
build layout.c && ./program >in-c
build layout.f90 && ./program >in-fortran
diff in-c in-fortran
grep -q "^duosort_desc.flags takes 8" in-c || fail "the header was not understood"

# The generic calls stand for duosort_u32 to duosort_f64, and only layers in C set errors.
{
    grep -vE '_cl_|_[uif](32|64)$|_set_last_error' "$root/packaging/exports.txt" | sed 's/^/use duosort, only: /'
    echo end
} >names.f90
compile f90 -c names.f90

for source in "$root/docs/examples/cells.f90" "$here/released.f90" "$here/operations.f90" \
    "$here/generics.f90"; do
    build "$source"
    ./program || fail "$source"
done
if ./program without-stat 2>message; then fail "a failure without stat did not stop the program"; fi
grep -x "duosort: values has 2 elements, but keys has 3" message

# Threads would share a string's length that gfortran keeps in such a static variable.
if nm duosort.o program | grep ' slen\.'; then fail "a string's length is static"; fi
