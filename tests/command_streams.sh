#!/bin/sh
# The duosort command's descriptors, pipes and FIFOs, and files that it is given twice.
# shellcheck disable=SC2094 # giving one file twice is the point
# shellcheck source=tests/command_setup.sh
. "$(dirname "$0")/command_setup.sh"

# ---- Descriptors ----

through_pipes() {
    dd if=keys bs=1001 status=none | { sort_u32 "$1" "$2" && : >succeeded; } | cmp - sorted &&
        [ -f succeeded ]
}
check_alone "pipes" through_pipes - -
check_alone "pipes by name" through_pipes /dev/stdin /dev/stdout

# dd leaves the flag on the pipe that it shares with the command.
non_blocking() {
    dd if=keys bs=1001 status=none | {
        dd iflag=nonblock oflag=nonblock count=0 status=none && sort_u32 - -
    } | dd bs=1001 status=none | cmp - sorted
}
check_alone "non-blocking pipes" non_blocking

appends() {
    ln -s /dev/fd/1 link && ln -s /proc/self/fd folder && cp old log &&
        sort_u32 keys "$1" >>log && cat old sorted | cmp - log
}
for name in /dev/stdout /dev/fd/1 /proc/self/fd/1 /proc/thread-self/fd/1 link folder/1; do
    check_alone "$name is appended to" appends "$name"
done

between_other_writers() {
    { cat old && sort_u32 keys /dev/stdout && cat old; } >log && cat old sorted old | cmp - log
}
check_alone "a descriptor is written at its position" between_other_writers

deleted_file() { { rm gone && sort_u32 keys /dev/fd/3 && cmp /dev/fd/3 sorted; } 3>gone; }
check_alone "a descriptor of a deleted file" deleted_file

longer_file() { cat keys old >long && sort_u32 keys /dev/fd/3 3<>long && cmp long sorted; }
check_alone "a file that is open at its start is replaced whole" longer_file

in_place_by_descriptor() { sort_u32 /dev/stdin /dev/stdin <keys && cmp keys sorted; }
check_alone "in place through a descriptor" in_place_by_descriptor

onto_read_only() { sort_u32 keys /dev/stdin <old; }
check_alone "a read-only descriptor" refuses "not open for writing" onto_read_only

onto_the_shells_log() {
    sh -c 'exec 3>>old; "$0" sort --type u32 keys /proc/$$/fd/3; exit' "$duosort"
}
check_alone "another process's log" refuses "another process" onto_the_shells_log

# ---- Closed descriptors ----

# Libtool's wrapper script is left out, because its shell would fill a closed standard error.
unwrapped() {
    libs=${duosort%/*}/.libs program=$duosort
    [ ! -x "$libs/duosort" ] || program=$libs/duosort
    DUOSORT_VERBOSE=1 LD_LIBRARY_PATH="$libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
        "$program" sort --type u32 --backend cpu "$@"
}

no_stderr() { unwrapped keys out 2>&- && cmp out sorted; }
check_alone "closed standard error" no_stderr

no_stdout_or_stderr() {
    unwrapped --permutation order keys out >&- 2>&- &&
        cmp out sorted && cmp order positions
}
check_alone "closed standard output and error" no_stdout_or_stderr

no_stdin() { sort_u32 "$1" old <&-; }
no_stdout() { sort_u32 --permutation "$1" keys old >&-; }
no_third() { sort_u32 "$@" old 3>&-; }
check_alone "closed standard input" refuses "closed" no_stdin -
check_alone "closed /dev/stdin" refuses "closed" no_stdin /dev/stdin
check_alone "closed standard output" refuses "closed" no_stdout -
check_alone "closed /dev/stdout" refuses "closed" no_stdout /dev/stdout
check_alone "closed descriptor as IN" refuses "closed" no_third /dev/fd/3
check_alone "closed descriptor as positions" refuses "closed" no_third --permutation /dev/fd/3 keys

# ---- One file twice ----

name_and_descriptor() { sort_u32 --permutation "$1" keys "$2" >>old; }
two_descriptors() { sort_u32 --permutation /dev/fd/3 keys - 3>&1; }
positions_over_stdin() { sort_u32 --permutation keys - new <keys; }
positions_after_keys() { sort_u32 --permutation - keys new >>keys; }
dangling_link() { ln -s new link && refuses "both" sort_u32 --permutation link keys new; }
check_alone "clashing outputs" refuses "both" sort_u32 --permutation ./new keys new
check_alone "clashing through a link" dangling_link
check_alone "positions over standard output" refuses "both" name_and_descriptor old -
check_alone "OUT over standard output" refuses "both" name_and_descriptor - old
check_alone "two descriptors of one pipe" refuses "both" two_descriptors
check_alone "positions over IN" refuses "overwrite" sort_u32 --permutation keys keys new
check_alone "positions over standard input" refuses "overwrite" positions_over_stdin
check_alone "positions appended to IN" refuses "overwrite" positions_after_keys

hard_link_and_descriptor() { ln old twin && refuses "both" name_and_descriptor twin -; }
check_alone "a hard link to standard output" hard_link_and_descriptor

hard_links() {
    cp keys copy && ln keys out && ln keys order && sort_u32 --permutation order keys out &&
        cmp keys copy && cmp out sorted && cmp order positions
}
check_alone "hard links are replaced one by one" hard_links

log_into() {
    exits 2 env DUOSORT_VERBOSE=1 "$duosort" sort --type u32 "$@" >>old 2>&1 &&
        [ "$(wc -l <old)" -eq 2 ] && grep -q "the log" old
}
check_alone "the log into standard output" log_into keys -
check_alone "the log into OUT" log_into keys old
check_alone "the log into the positions" log_into --permutation old keys new

merged_and_quiet() { sort_u32 keys - >out 2>&1 && cmp out sorted; }
check_alone "standard error may share an output if there is no log" merged_and_quiet

errors_into_input() { cp keys copy && exits "$@" 2<>keys && cmp keys copy; }
check_alone "the log into IN" errors_into_input 2 sort_u32 --verbose keys out
check_alone "an error into IN" errors_into_input 1 sort_u32 keys no/out

# ---- FIFOs ----

# The limit only turns a deadlock into a failure.
unless_deadlocked() { timeout 60 "$@"; }

# with_peer SCRIPT: the peer writes the FIFO "in", and copies "out" and "order" to files
with_peer() {
    mkfifo in out order || return
    unless_deadlocked sh -c "$1" &
    unless_deadlocked "$duosort" sort --type u32 --backend cpu --permutation order in out &&
        wait $! && cmp got-out sorted && cmp got-order positions
}
check_alone "FIFOs: IN, OUT, positions" with_peer \
    'cat keys >in; cat out >got-out; cat order >got-order'
check_alone "FIFOs: IN, positions, OUT" with_peer \
    'cat keys >in; cat order >got-order; cat out >got-out'
check_alone "FIFOs: the outputs are opened first" with_peer \
    'exec 3<order 4<out; cat keys >in; cat <&3 >got-order; cat <&4 >got-out'

one_fifo() {
    mkfifo both && refuses "same FIFO" unless_deadlocked "$duosort" sort --type u32 both both
}
check_alone "one FIFO as IN and OUT" one_fifo

[ "$failures" -eq 0 ]
