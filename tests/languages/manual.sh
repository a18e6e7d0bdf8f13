#!/bin/sh
# Compiles and runs every C, C++ and Fortran block of the manual. The pages of the Python package
# and of the MPI library need other tools, and have tests of their own.
# shellcheck source=tests/languages/setup.sh
. "${srcdir:?}/tests/languages/setup.sh"
has c || exit 77

# extract FOLDER PAGE...
extract() (
    mkdir "$1" && cd "$1" && shift
    FRAMES=$here/frames awk -f "$here/blocks.awk" "$@"
)

run() {
    echo "== $1"
    case $1 in
    *.f90) build "$1" ;;
    *) build "$1" -Wno-unused ;;
    esac && ./program
}

set -- "$root/README.md" "$root/docs/man/duosort.3"
for page in "$root"/docs/*.md; do
    case $page in */python.md | */mpi.md) ;; *) set -- "$@" "$page" ;; esac
done
extract manual "$@"
extract faulty "$here/faulty.md"

for language in c cpp f90; do
    has $language || continue
    for example in manual/*."$language"; do
        run "$example" || fail "$example"
    done
    build "faulty/faulty.md.$language"
    if ./program >faulty.log 2>&1; then fail "the $language frame overlooks a failed call"; fi
    grep -q "keys is NULL" faulty.log || fail "the $language frame hides the cause"
done
