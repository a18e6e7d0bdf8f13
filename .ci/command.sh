# shellcheck shell=bash disable=SC2154 # .ci/run sets the variables
# The command at full size, and its parser of headers under libFuzzer. `make check` has the rest.

packages+=(python3-numpy libclang-rt-dev)
stages+=(command)

# 800 MB in place, within 200 MiB and a limit on addresses.
sort_large_file() (
    folder=$(mktemp -d "$work/command-XXXXXX")
    trap 'rm -rf "$folder"' EXIT
    /usr/bin/python3 -B tests/command/large.py "$root/build/duosort" "$folder"
)

fuzz_headers() {
    local folder=$work/headers
    mkdir -p "$folder/corpus"
    clang -std=c11 -O1 -g -I. -D_GNU_SOURCE -fsanitize=fuzzer,address,undefined \
        -fno-sanitize-recover=all tests/command/fuzz_header.c tools/formats/*.c -o "$folder/fuzz"
    split -l 1 tests/command/headers.txt "$folder/corpus/seed-"
    "$folder/fuzz" -seed=1 -max_total_time=10 -artifact_prefix="$folder/" "$folder/corpus" \
        2>"$folder/log" || { tail -n 40 "$folder/log" && return 1; }
}

stage_command() {
    fuzz_headers &
    sort_large_file
    wait $!
}
