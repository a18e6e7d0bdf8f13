#!/bin/sh
# The duosort command's options and results. They are held against od and sort.
# shellcheck source=tests/command_setup.sh
. "$(dirname "$0")/command_setup.sh"

# sorts_like_sort OD_TYPE SORT_FLAG OPTION...
sorts_like_sort() {
    od_type=$1 sort_flag=$2
    shift 2
    rm -f out order && "$duosort" sort "$@" --permutation order keys out || return
    numbers "$od_type" keys | awk '{ print $1, NR - 1 }' | sort -s "$sort_flag" -k1,1 >expected
    numbers u4 order >positions
    [ -s expected ] && numbers "$od_type" out | paste -d' ' - positions | cmp - expected
}

prints() {
    words=$1
    shift
    "$@" >printed 2>&1 && cat printed && grep -q -- "$words" printed
}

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

empty_file() { "$duosort" sort --type f64 /dev/null empty && [ -f empty ] && [ ! -s empty ]; }
check "an empty input" empty_file

# zeros_come_as POSITIONS OPTION...: the keys are +0 and -0, which only the total order tells apart
zeros_come_as() {
    expected=$1
    shift
    printf '\0\0\0\0\0\0\0\200' | "$duosort" sort --type f32 "$@" --index-size 8 \
        --permutation - - /dev/null >order && [ "$(numbers u8 order | xargs)" = "$expected" ]
}
check "the zeros tie" zeros_come_as "0 1"
check "the zeros in total order" zeros_come_as "1 0" --total-order

head -c 1001 keys >ragged
check "missing input" refuses "nowhere: No such file" "$duosort" sort --type u32 nowhere old
check "a folder as input" refuses "Is a directory" "$duosort" sort --type u8 . new
check "ragged input" refuses "1001 bytes are not a multiple" "$duosort" sort --type u32 ragged new
check "missing folder" refuses "no/out: No such file" "$duosort" sort --type u32 keys no/out
check "no type" refuses "needs --type" "$duosort" sort keys new
check "bad type" refuses '"u24"' "$duosort" sort --type u24 keys new
check "bad option" refuses "no option --fast" "$duosort" sort --fast keys new
check "bad count" refuses '"-5"' "$duosort" bench --count -5
check "bad command" refuses '"shuffle"' "$duosort" shuffle

# without_opencl WORDS VARIABLE=VALUE...
without_opencl() {
    cause=$1
    shift
    rm -f out
    env "$@" "$duosort" sort --type u32 keys out 2>noise && cmp out sorted && [ ! -s noise ] &&
        prints "$cause" env "$@" "$duosort" devices &&
        refuses "$cause" env "$@" "$duosort" sort --type u32 --backend opencl keys new
}
mkdir no-platforms no-loader && touch no-loader/libOpenCL.so.1 no-loader/libOpenCL.so
check "no loader" without_opencl "no OpenCL loader\|without OpenCL" \
    LD_LIBRARY_PATH="$work/no-loader:${LD_LIBRARY_PATH-}"
# CUDA's loader adds this folder to the system's, so there the platforms cannot be hidden.
if ! env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$work/no-platforms" "$duosort" devices | grep -q '^opencl 0'; then
    check "no platform" without_opencl "no OpenCL \(platform\|loader\)\|without OpenCL" \
        -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$work/no-platforms"
else
    echo "skipped: no platform, as the loader cannot hide them"
fi

check "help" prints "duosort tune" "$duosort" sort --help
check "verbose" prints "keys in .* CPU thread" "$duosort" sort --type u32 --verbose keys out
check "bench" prints "cpu, " "$duosort" bench --type i32 --count 2^12 --rounds 2

# Its candidates take a minute to build.
if [ "$backends" != cpu ] && [ -n "${DUOSORT_TEST_FULL-}" ]; then
    tunes() {
        rm -f out && row=$("$duosort" tune --count 1000 --rounds 1) && [ -n "$row" ] &&
            DUOSORT_TARGET=$row "$duosort" sort --type u32 --backend opencl keys out &&
            cmp out sorted
    }
    check "tune prints a row that sorts" tunes
fi

[ "$failures" -eq 0 ]
