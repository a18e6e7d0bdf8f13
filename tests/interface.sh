#!/bin/sh
# The library exports exactly what its headers declare, needs no OpenCL loader to start, and has
# headers that C99 and C++ programs can use without a warning.
set -eu
library=.libs/libduosort.so
headers=
for header in $PUBLIC_HEADERS; do headers="$headers ${srcdir:?}/$header"; done

# shellcheck disable=SC2086 # the lists are meant to split
{
    if [ -f $library ]; then
        declared=$(sed -n 's/^DUOSORT_API .*\(duosort_[a-z0-9_]*\)(.*/\1/p' $headers | sort)
        exported=$(nm -D --defined-only $library | awk '$3 !~ /^_/ { print $3 }' | sort)
        [ "$declared" = "$exported" ] || { echo "exported: $exported" && exit 1; }
        if nm -D --undefined-only $library | grep ' cl[A-Z]'; then exit 1; fi
    fi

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
