#!/bin/sh
# The duosort command, as a user meets it. Results are held against od and sort.
set -u
duosort=$PWD/duosort
work=$(mktemp -d "$PWD/command-XXXXXX") && cd "$work" || exit 99
trap 'rm -rf "$work"' EXIT
export LC_ALL=C
failures=0

check() {
    what=$1
    shift
    if "$@"; then echo "ok: $what"; else echo "FAILED: $what" && failures=$((failures + 1)); fi
}

numbers() { od -An -v -t "$1" -w"${1#?}" "$2" | tr -d ' '; }

# sorts_like_sort OD_TYPE SORT_FLAG OPTION...
sorts_like_sort() {
    od_type=$1 sort_flag=$2
    shift 2
    "$duosort" sort "$@" --permutation order keys out || return
    numbers "$od_type" keys | awk '{ print $1, NR - 1 }' | sort -s "$sort_flag" -k1,1 >expected
    numbers u4 order >positions
    numbers "$od_type" out | paste -d' ' - positions | cmp - expected
}

# refuses WORDS COMMAND...: one line with these words, a failing status, and no file changed
refuses() {
    words=$1
    shift
    before=$(ls -A && cat keys old | cksum)
    message=$("$@" 2>&1) && return 1
    echo "$message"
    [ "$(echo "$message" | wc -l)" -eq 1 ] && echo "$message" | grep -q -- "$words" &&
        [ "$before" = "$(ls -A && cat keys old | cksum)" ]
}

prints() {
    words=$1
    shift
    "$@" >printed 2>&1 && cat printed && grep -q -- "$words" printed
}

on_a_small_disk() { (ulimit -f 16 && exec "$@"); }

# A real file, and a skewed one: the library itself.
cat "${duosort%/*}"/.libs/libcore.a "${duosort%/*}"/.libs/libcore.a | head -c 600000 >keys
truncate -s /8 keys
echo old >old
"$duosort" sort --type u32 keys sorted

backends=cpu
if "$duosort" devices | grep -q '^opencl 0'; then
    backends="cpu opencl"
elif [ -n "${DUOSORT_TEST_REQUIRE-}" ]; then
    check "there is an OpenCL device" false
fi
for backend in $backends; do
    check "u32 on $backend" sorts_like_sort u4 -n --type u32 --backend "$backend"
    check "i64 on $backend" sorts_like_sort d8 -nr --type i64 --backend "$backend" --descending
done
check "u8" sorts_like_sort u1 -n --type=u8 --backend=cpu

through_pipes() { dd if=keys bs=1001 status=none | "$duosort" sort --type u32 - - | cmp - sorted; }
check "pipes" through_pipes

onto_itself() {
    cp keys own && chmod 640 own && ln -s own link && "$duosort" sort --type u32 own link &&
        cmp own sorted && [ -L link ] && [ "$(stat -c %a own)" = 640 ]
}
check "IN equal to OUT, through a link" onto_itself

empty_file() { "$duosort" sort --type f64 /dev/null empty && [ -f empty ] && [ ! -s empty ]; }
check "an empty input" empty_file

zeros_in_total_order() {
    printf '\0\0\0\0\200\0\0\200' | "$duosort" sort --type f32 --total-order --index-size 8 \
        --permutation - - /dev/null >order && [ "$(numbers u8 order | xargs)" = "1 0" ]
}
check "wide positions to a pipe" zeros_in_total_order

interrupted() {
    mkdir quiet && mkfifo slow || return
    "$duosort" sort --type u32 slow quiet/out &
    exec 3>slow
    kill -TERM $!
    wait $!
    exec 3>&-
    rmdir quiet
}
check "an interrupted sort leaves nothing" interrupted

head -c 1001 keys >ragged
check "missing input" refuses "nowhere: No such file" "$duosort" sort --type u32 nowhere old
check "a folder as input" refuses "Is a directory" "$duosort" sort --type u8 . new
check "ragged input" refuses "1001 bytes are not a multiple" "$duosort" sort --type u32 ragged new
check "missing folder" refuses "no/out: No such file" "$duosort" sort --type u32 keys no/out
check "full device" refuses "No space left" "$duosort" sort --type u32 --permutation new keys /dev/full
check "full disk" refuses "old: File too large" on_a_small_disk "$duosort" sort --type u32 keys old
check "full disk in place" refuses "too large" on_a_small_disk "$duosort" sort --type u32 keys keys
check "clashing outputs" refuses "both" "$duosort" sort --type u32 --permutation ./new keys new
check "positions over IN" refuses "overwrite" "$duosort" sort --type u32 --permutation keys keys new
check "no type" refuses "needs --type" "$duosort" sort keys new
check "bad type" refuses '"u24"' "$duosort" sort --type u24 keys new
check "bad option" refuses "no option --fast" "$duosort" sort --fast keys new
check "bad count" refuses '"-5"' "$duosort" bench --count -5
check "bad command" refuses '"shuffle"' "$duosort" shuffle

# without_opencl WORDS VARIABLE=VALUE...
without_opencl() {
    cause=$1
    shift
    env "$@" "$duosort" sort --type u32 keys out 2>noise && cmp out sorted && [ ! -s noise ] &&
        prints "$cause" env "$@" "$duosort" devices &&
        refuses "$cause" env "$@" "$duosort" sort --type u32 --backend opencl keys new
}
mkdir no-platforms no-loader && : >no-loader/libOpenCL.so.1
check "no loader" without_opencl "no OpenCL loader\|without OpenCL" \
    LD_LIBRARY_PATH="$work/no-loader:${LD_LIBRARY_PATH-}"
# CUDA's loader adds this folder to the system's, so there the platforms cannot be hidden.
if ! env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$work/no-platforms" "$duosort" devices | grep -q '^opencl 0'; then
    check "no platform" without_opencl "no OpenCL \(platform\|loader\)\|without OpenCL" \
        -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$work/no-platforms"
fi

check "help" prints "duosort tune" "$duosort" sort --help
check "verbose" prints "keys in .* CPU thread" "$duosort" sort --type u32 --verbose keys out
check "bench" prints "cpu, " "$duosort" bench --type i32 --count 2^12 --rounds 2

# Its candidates take a minute to build.
if [ "$backends" != cpu ] && [ -n "${DUOSORT_TEST_FULL-}" ]; then
    tunes() {
        row=$("$duosort" tune --count 1000 --rounds 1) &&
            DUOSORT_TARGET=$row "$duosort" sort --type u32 --backend opencl keys out && cmp out sorted
    }
    check "tune prints a row that sorts" tunes
fi

[ "$failures" -eq 0 ]
