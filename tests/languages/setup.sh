# shellcheck shell=sh
# What the scripts in this folder share. They run in the build folder, and work in one inside it.
set -eu
export LC_ALL=C
work=$(mktemp -d "$PWD/languages-XXXXXX")
trap 'rm -rf "$work"' EXIT
export LD_LIBRARY_PATH="$PWD/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
: "${LINK_FLAGS=}"
[ ! -f .libs/libduosort.so ] || LINK_STATIC=
root=$(cd "${srcdir:?}" && pwd)
# shellcheck disable=SC2034 # the scripts use it
here=$root/tests/languages
cd "$work"

: "${FC:=gfortran}"
warnings="-Wall -Wextra -Werror"

fail() {
    echo "FAILED: $*"
    exit 1
}

# compile LANGUAGE ARGUMENT...
# shellcheck disable=SC2086 # the variables are lists of words
compile() (
    language=$1
    shift
    case $language in
    c) $CC -std=c11 $warnings -I"$root/include" "$@" ;;
    cpp) $CXX -std=c++17 $warnings -I"$root/include" "$@" ;;
    f90) $FC $fortran_flags "$@" ;;
    esac
)
case $($FC --version 2>/dev/null) in
GNU*) fortran_flags="-std=f2008 -fcheck=all,no-array-temps -fno-backtrace $warnings" ;;
*) fortran_flags= ;;
esac

# build SOURCE ARGUMENT...: writes ./program
# shellcheck disable=SC2086
build() {
    case $1 in *.f90) set -- "$@" duosort.o ;; esac
    compile "${1##*.}" "$@" $LINK_FLAGS -L../.libs -lduosort $LINK_STATIC -o program
}

# Whether a program that needs nothing but the library's presence builds and runs. A compiler may be
# missing, too old, or unable to link what another one built.
is_usable() {
    echo "int main(void) { return 0; }" >probe.c
    printf '#include <optional>\nint main() { return std::optional(0).value(); }\n' >probe.cpp
    echo "end" >probe.f90
    # shellcheck disable=SC2086
    compile "$1" "probe.$1" -Wl,-u,duosort_u32 $LINK_FLAGS -L../.libs -lduosort $LINK_STATIC \
        -o probe && ./probe
}

# has LANGUAGE: gets ready for it. With DUOSORT_TEST_REQUIRE=tools, a lack of it is a failure.
has() {
    if ! is_usable "$1"; then
        case ${DUOSORT_TEST_REQUIRE-} in *tools*) fail "no compiler works for .$1 files" ;; esac
        echo "Skipped: no compiler works for .$1 files"
        return 1
    fi
    [ "$1" != f90 ] || compile f90 -c "$root/include/duosort.f90" || fail "the Fortran module"
}
