#!/bin/sh
# For `make installcheck`: uses the installed copy as its users do, from each language and build
# system that this machine has. With DUOSORT_TEST_REQUIRE=tools, one that it lacks is a failure.
set -eu
examples=${docdir:?}/docs/examples
work=$(mktemp -d "$PWD/installed-XXXXXX") && cd "$work"
trap 'rm -rf "$work"' EXIT
export PKG_CONFIG_PATH="${libdir:?}/pkgconfig" LD_LIBRARY_PATH="$libdir:${LD_LIBRARY_PATH-}"

has() {
    command -v "${1%% *}" >/dev/null && return
    echo "Skipped: there is no $1"
    case ${DUOSORT_TEST_REQUIRE-} in *tools*) exit 1 ;; esac
    return 1
}

# The files that a page links to, without addresses and anchors.
links_in() { grep -o '](\([^)]*\))' "$1" | sed 's/^](//; s/[#)].*//; /:/d; /^$/d'; }

# Where a folder lies in the moved tree. One outside the prefix stays where it is.
moved() {
    case $1/ in
    "${prefix:?}"/*) echo "$work/moved$1" ;;
    *) echo "$1" ;;
    esac
}

"${bindir:?}/duosort" selftest
test -s "${mandir:?}/man1/duosort.1"
test -s "$mandir/man3/duosort.3"

for page in "$docdir/README.md" "$docdir"/docs/*.md; do
    for link in $(links_in "$page"); do
        test -s "${page%/*}/$link" || { echo "$page links to $link, which is missing" && exit 1; }
    done
done

mkdir moved
cp -RP --parents "$libdir"/libduosort.* "$libdir/pkgconfig/duosort.pc" "$libdir/cmake/duosort" \
    "${includedir:?}"/duosort* moved

# shellcheck disable=SC2046 # the flags are meant to split
if has pkg-config; then
    $CC "$examples/host.c" $(pkg-config --cflags --libs duosort) -o shared
    ./shared
    if [ -f "$libdir/libduosort.a" ]; then
        $CC "$examples/host.c" $(pkg-config --static --cflags --libs duosort |
            sed 's/-lduosort/-l:libduosort.a/') -o static
        ./static
    fi
    if has "$CXX"; then
        $CXX -x c++ "$examples/host.c" $(pkg-config --cflags --libs duosort) -o cxx
        ./cxx
        printf '#include <duosort.hpp>\nint main() { int a[] = {1, 0}; duosort::sort(a); return *a; }' |
            $CXX -std=c++17 -x c++ - $(pkg-config --cflags --libs duosort) -o ranges
        ./ranges
    fi
    if has "${FC:=gfortran}"; then
        $FC "$(pkg-config --variable=fortran_source duosort)" "$examples/cells.f90" \
            $(pkg-config --libs duosort) -o fortran
        ./fortran
    fi
    set -- --define-variable=prefix="$(moved "$prefix")" "$work/moved$libdir/pkgconfig/duosort.pc"
    test "$(pkg-config --variable=libdir "$@")" = "$(moved "$libdir")"
    test "$(pkg-config --variable=includedir "$@")" = "$(moved "$includedir")"
    $CC "$examples/host.c" $(pkg-config --static --cflags --libs "$@") -o relocated
    LD_LIBRARY_PATH=$(moved "$libdir") ./relocated
fi

if has cmake; then
    for static in OFF ON; do
        [ $static = OFF ] || [ -f "$libdir/libduosort.a" ] || continue
        cmake -S "$examples" -B "cmake-$static" -Dduosort_DIR="$libdir/cmake/duosort" \
            -Dduosort_USE_STATIC_LIBS=$static >/dev/null
        cmake --build "cmake-$static" >/dev/null
        "cmake-$static/host"
    done
    cmake -S "$examples" -B cmake-moved -Dduosort_DIR="$work/moved$libdir/cmake/duosort" >/dev/null
    MAKEFLAGS='' cmake --build cmake-moved --verbose >cmake-moved.log
    grep -qF "$work/moved$includedir" cmake-moved.log
    grep -qF "$work/moved$libdir/libduosort" cmake-moved.log
    cmake-moved/host
fi
