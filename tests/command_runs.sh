#!/bin/sh
# The duosort command on more than its memory holds: where the runs lie, how often the data moves,
# and what a failure leaves. command_numpy.sh checks the results of every option.
# shellcheck disable=SC3045 # every sh on Linux has these options of ulimit
# shellcheck source=tests/command_setup.sh
. "$(dirname "$0")/command_setup.sh"
ulimit -c 0

in_runs() { sort_u32 --memory 64K "$@"; }

same_bytes() { in_runs --permutation order keys keys && cmp keys sorted && cmp order positions; }
check_alone "in place, with positions" same_bytes

few_descriptors() { ulimit -n 20 && same_bytes; }
check_alone "more runs than open files" few_descriptors

on_device() {
    sort_u32 --backend opencl --memory 2M --verbose --permutation order keys out 2>log && cat log &&
        grep -q merged log && ! grep -q "CPU thread" log && cmp out sorted && cmp order positions
}
if "$duosort" devices | grep -q '^opencl 0'; then
    check_alone "runs that a device sorts" on_device
fi

# ---- Where the runs lie ----

# runs_lie_in FOLDER ARGUMENT...
runs_lie_in() {
    place=$1
    shift
    in_runs --verbose "$@" 2>log && grep -q "1 pass, in $place," log
}
beside_file() { mkdir there && runs_lie_in there/. keys there/out && cmp there/out sorted; }
beside_redirection() { mkdir there && runs_lie_in '/.*/there/.' keys - >there/out; }
for_a_pipe() { { runs_lie_in . keys - && : >succeeded; } | cmp - sorted && [ -f succeeded ]; }
as_told() { mkdir there && runs_lie_in there --temp-folder there keys out && rmdir there; }
check_alone "runs lie beside OUT" beside_file
check_alone "runs lie beside the file of standard output" beside_redirection
check_alone "runs for a pipe lie in the current folder" for_a_pipe
check_alone "runs lie in --temp-folder" as_told
check_alone "a missing --temp-folder" refuses "in nowhere .*No such file" \
    sort_u32 --temp-folder nowhere keys old

# ---- Streams ----

# with_peer SCRIPT: as in command_streams.sh
with_peer() {
    mkfifo in out order || return
    timeout 60 sh -c "$1" &
    timeout 60 "$duosort" sort --type u32 --memory 64K --permutation order in out &&
        wait $! && cmp got-out sorted && cmp got-order positions
}
check_alone "FIFOs: IN, OUT, positions" with_peer \
    'cat keys >in; cat out >got-out; cat order >got-order'
check_alone "FIFOs: IN, positions, OUT" with_peer \
    'cat keys >in; cat order >got-order; cat out >got-out'

# ---- Failures ----

on_a_small_disk() { (ulimit -f 800 && "$@"); }
check_alone "no room for the runs" refuses "--temp-folder.*too large" \
    on_a_small_disk in_runs keys keys
check_alone "no room for the merge" refuses "No space left" \
    in_runs --permutation /dev/full keys keys

# LeakSanitizer cannot work in a process that is traced.
traced() {
    ASAN_OPTIONS=detect_leaks=0 strace -f -o "$work/trace" "$@"
}

# The positions fill a FIFO in the middle of the merge, while the runs and a draft are open.
signalled() {
    signal=$1
    shift
    mkfifo order && before=$(snapshot) || return
    "$@" "$duosort" sort --type u32 --memory 64K --permutation order keys keys &
    exec 3<order
    [ "$(head -c 4 <&3 | wc -c)" -eq 4 ] && kill -s "$signal" $! && ! wait $! &&
        [ "$before" = "$(snapshot)" ]
}
check_alone "SIGTERM in the merge" signalled TERM env

# As on NFS. With -D the command keeps the process id.
without_unnamed_files() {
    ASAN_OPTIONS=detect_leaks=0 exec strace -f -D -o /dev/null -e quiet=all -P . \
        -e inject=openat:error=EOPNOTSUPP "$@"
}

# killed_at CALL: SIGKILL at the first such system call
killed_at() {
    before=$(snapshot)
    exits 137 traced -e inject="$1:signal=KILL" "$duosort" sort --type u32 --memory 64K keys keys &&
        [ "$before" = "$(snapshot)" ]
}

# The kernel's count includes the children that this shell has waited for.
moves_twice() {
    for _ in 1 2 3 4 5 6 7 8 9 10 11; do cat keys; done | head -c 6553600 >large &&
        sh -c '"$0" sort --type u32 --memory 64K large out && cat /proc/$$/io' "$duosort" >io &&
        cat io && sort_u32 large whole && cmp out whole &&
        awk -v size="$(wc -c <large)" '/^[rw]char/ { n += $2 >= 2 * size && $2 < 2.1 * size }
            END { exit n != 2 }' io
}
if [ -r /proc/self/io ]; then
    check_alone "100 times the memory is read twice and written twice" moves_twice
fi

if has "strace 5.6" traced -e quiet=all true; then
    check_alone "SIGTERM in the merge, where files need names" signalled TERM without_unnamed_files
    case $(stat -f -c %T .) in
    ext2/ext3 | xfs | btrfs | tmpfs)
        check_alone "SIGKILL in the merge" signalled KILL env
        for call in write fsync linkat; do
            check_alone "SIGKILL at $call" killed_at "$call"
        done
        ;;
    *) echo "skipped: SIGKILL, as this file system may have no unnamed files" ;;
    esac
fi

# ---- Progress ----

# The reader waits until the terminal has shown the line.
shows_progress() {
    mkfifo out || return
    timeout 60 sh -c 'until grep -qs "merging runs, [0-9]*% done, [0-9]* s left" terminal; do
        sleep 0.1; done; : >seen; cat out >got' &
    DUOSORT=$duosort timeout 60 script -qefc \
        "\"\$DUOSORT\" sort --type u32 --memory 64K keys out" terminal </dev/null >/dev/null &&
        wait $! && [ -f seen ] && cmp got sorted
}
if has "script, and a pseudo-terminal" script -qec true /dev/null </dev/null; then
    check_alone "progress shows the phase and the time left" shows_progress
fi

[ "$failures" -eq 0 ]
