#!/bin/sh
# The duosort command replaces its files whole or not at all, and leaves no draft behind.
# shellcheck source=tests/command_setup.sh
. "$(dirname "$0")/command_setup.sh"

# shellcheck disable=SC3045 # every sh on Linux has it
ulimit -c 0

on_a_small_disk() { (ulimit -f 16 && "$@"); }
check_alone "full device" refuses "No space left" sort_u32 --permutation new keys /dev/full
check_alone "positions on a full device" refuses "No space left" \
    sort_u32 --permutation /dev/full keys old
check_alone "full disk" refuses "old: File too large" on_a_small_disk sort_u32 keys old
check_alone "full disk in place" refuses "too large" on_a_small_disk sort_u32 keys keys

# ---- Signals ----

# start_blocked LAUNCHER...: starts a sort of "old", and returns once its draft is written. The
# positions come after that, and fill the FIFO that descriptor 3 reads.
start_blocked() {
    mkfifo order && before=$(snapshot) || return
    "$@" "$duosort" sort --type u32 --backend cpu --permutation order keys old &
    exec 3<order
    [ "$(head -c 4 <&3 | wc -c)" -eq 4 ]
}

died_cleanly_of() {
    wait $!
    status=$?
    [ "$status" -gt 128 ] && [ "$(kill -l "$status")" = "$1" ] && [ "$before" = "$(snapshot)" ]
}

signalled() { start_blocked env && kill -s "$1" $! && died_cleanly_of "$1"; }
check_alone "SIGTERM leaves nothing" signalled TERM
check_alone "SIGXCPU leaves nothing" signalled XCPU
case $(stat -f -c %T .) in
ext2/ext3 | xfs | btrfs | tmpfs) check_alone "SIGKILL leaves nothing" signalled KILL ;;
*) echo "skipped: SIGKILL, as this file system may have no unnamed files" ;;
esac

under_nohup() {
    trap '' HUP
    start_blocked env && kill -s HUP $! && cat <&3 >/dev/null && wait $! && cmp old sorted
}
check_alone "an ignored signal stays ignored" under_nohup

# ---- Faults in system calls ----

# LeakSanitizer cannot work in a process that is traced.
traced() {
    ASAN_OPTIONS=detect_leaks=0 strace -o "$work/trace" "$@"
}
renames='?rename,?renameat,renameat2'
has_a_draft() { [ -n "$(find . -name '.duosort-*')" ]; }

# injecting FAULT ARGUMENT...
injecting() {
    fault=$1
    shift
    traced -e inject="$fault" "$duosort" sort --type u32 --backend cpu "$@"
}

signal_between_renames() {
    exits 143 injecting "$renames:signal=TERM:when=1" --permutation order keys old &&
        cmp old sorted && cmp order positions && ! has_a_draft
}

syncs_in_order() {
    mkdir folder &&
        traced -y -e trace="fsync,$renames" "$duosort" sort --type u32 keys folder/out &&
        [ "$(sed -n 's/^fsync(.*folder>).*/folder/p; s/^fsync.*/draft/p; s/^rename.*/rename/p' \
            "$work/trace" | xargs)" = "draft rename folder" ]
}

# As on NFS, the folder has no unnamed files. With -D the command keeps the process id.
with_named_drafts() {
    ASAN_OPTIONS=detect_leaks=0 exec env --default-signal strace -D -o /dev/null -e quiet=all \
        -P . -e inject=openat:error=EOPNOTSUPP "$@"
}

named_and_signalled() {
    start_blocked with_named_drafts && has_a_draft && kill -s "$1" $! && died_cleanly_of "$1"
}

# With the command stopped, both are pending when the first is handled.
two_signals() {
    start_blocked with_named_drafts && has_a_draft && kill -s STOP $! && kill -s ALRM $! &&
        kill -s TERM $! && kill -s CONT $! && ! wait $! && [ "$before" = "$(snapshot)" ]
}

reader_leaves() {
    start_blocked with_named_drafts && has_a_draft && exec 3<&- && ! wait $! &&
        [ "$before" = "$(snapshot)" ]
}

named_and_finished() {
    start_blocked with_named_drafts && has_a_draft && cat <&3 >/dev/null && wait $! &&
        cmp old sorted && ! has_a_draft
}

private_draft() {
    traced -e trace=openat,fchmod,write "$duosort" sort --type u32 --backend cpu keys old &&
        [ "$(sed -n 's/^openat.*\(O_TMPFILE\|O_EXCL\).*, \(0[0-7]*\)) = [0-9].*/\2/p
            s/^fchmod.*/chmod/p; s/^write.*/write/p' "$work/trace" | uniq | tail -n 3 | xargs)" = \
            "0600 write chmod" ]
}

if has "strace 5.6 and coreutils 8.31" traced -e quiet=all env --default-signal true; then
    check_alone "the second draft fills the disk" refuses "No space left" \
        injecting fsync:error=ENOSPC:when=2 --permutation old keys keys
    check_alone "a failed rename puts back the other file" refuses "keys: Input/output error" \
        injecting "$renames:error=EIO:when=2" --permutation old keys keys
    check_alone "a failed rename removes a new file" refuses "keys: Input/output error" \
        injecting "$renames:error=EIO:when=2" --permutation new keys keys
    check_alone "a signal between the renames" signal_between_renames
    check_alone "the draft and then the folder are synced" syncs_in_order
    check_alone "a draft is private while it is written" private_draft
    check_alone "a named draft replaces its file" named_and_finished
    for signal in HUP INT QUIT ABRT USR1 USR2 ALRM TERM XCPU VTALRM PROF SYS RTMIN RTMAX; do
        check_alone "SIG$signal removes a named draft" named_and_signalled "$signal"
    done
    check_alone "two signals remove a named draft" two_signals
    check_alone "a reader that leaves removes a named draft" reader_leaves
fi

[ "$failures" -eq 0 ]
