#!/bin/sh
# The library exports exactly the committed list, which is what its headers declare. It needs no
# OpenCL loader to start, and C99 and C++ programs can use its headers without a warning.
set -eu
export LC_ALL=C
library=.libs/libduosort.so
list=${srcdir:?}/packaging/exports.txt

cat "$srcdir"/include/duosort.h "$srcdir"/include/duosort_cl.h | tr '\n' ' ' |
    grep -o 'DUOSORT_API [a-z_ *]*duosort_[a-z0-9_]*(' |
    sed 's/.*[ *]//; s/(//' | sort | diff - "$list"
if [ -f $library ]; then
    nm -D --defined-only $library | awk '$3 !~ /^_/ { print $3 }' | sort | diff - "$list"
    if nm -D --undefined-only $library | grep ' cl[A-Z]'; then exit 1; fi
fi

headers=$srcdir/include/duosort.h
[ "$HAVE_OPENCL" = no ] || headers="$headers $srcdir/include/duosort_cl.h"

# shellcheck disable=SC2086 # the lists are meant to split
{
    user() {
        for header in $headers; do echo "#include \"${header##*/}\""; done
        sed -n 's/^#define DUOSORT_\([A-Z_]*\)_INIT.*/\1/p' $headers | while read -r name; do
            echo "duosort_$(echo "$name" | tr '[:upper:]' '[:lower:]') a_$name = DUOSORT_${name}_INIT;"
        done
    }
    flags="-I$srcdir/include -DCL_TARGET_OPENCL_VERSION=120 -Wall -Wextra -Werror -fsyntax-only"
    user | $CC $CPPFLAGS $flags -std=c99 -pedantic -x c -
    if command -v "${CXX%% *}"; then user | $CXX $CPPFLAGS $flags -std=c++11 -x c++ -; fi
}
