# shellcheck shell=sh
# What the tests of the command share: a folder of their own, sample files and assertions.
set -u
duosort=$PWD/duosort
work=$(mktemp -d "$PWD/command-XXXXXX") && cd "$work" || exit 99
trap 'rm -rf "$work"' EXIT
export LC_ALL=C
umask 022
failures=0

check() {
    what=$1
    shift
    if "$@"; then echo "ok: $what"; else echo "FAILED: $what" && failures=$((failures + 1)); fi
}

# check_alone WHAT COMMAND...: in a subshell and a new folder, with copies of the sample files
check_alone() {
    what=$1
    shift
    check "$what" alone "$@"
}
alone() (
    folder=$(mktemp -d "$work/case-XXXXXX") && cp keys sorted positions old "$folder" &&
        cd "$folder" && "$@"
)

# has WHAT COMMAND...: whether the command works here. If not, the tests that need it are skipped.
has() {
    needed=$1
    shift
    "$@" >/dev/null 2>&1 && return
    case ${DUOSORT_TEST_REQUIRE-} in
    *tools*) check "there is $needed" false ;;
    *) echo "skipped: the tests that need $needed" ;;
    esac
    return 1
}

numbers() { od -An -v -t "$1" -w"${1#?}" "$2" | tr -d ' '; }

sort_u32() { "$duosort" sort --type u32 --backend cpu "$@"; }

# exits STATUS COMMAND...
exits() {
    wanted=$1
    shift
    "$@"
    [ $? -eq "$wanted" ]
}

# NFS keeps an open file that was deleted under a name of its own for a while.
snapshot() {
    find . -mindepth 1 ! -name '.nfs*' -printf '%p %m %U %G\n' -type f -exec cksum {} + | sort
}

# refuses WORDS COMMAND...: one line with these words, the status 1 or 2, and no file changed
refuses() {
    words=$1
    shift
    before=$(snapshot)
    message=$("$@" 2>&1)
    status=$?
    echo "$message"
    [ "$status" -ge 1 ] && [ "$status" -le 2 ] && [ "$(echo "$message" | wc -l)" -eq 1 ] &&
        echo "$message" | grep -q -- "$words" && [ "$before" = "$(snapshot)" ]
}

# A real file, and a skewed one: the library itself. It is larger than a pipe holds.
cat "${duosort%/*}"/.libs/libcore.a "${duosort%/*}"/.libs/libcore.a | head -c 600000 >keys
truncate -s /8 keys
echo old >old
[ "$(wc -c <keys)" -gt 131072 ] && sort_u32 --permutation positions keys sorted &&
    [ "$(numbers u4 keys | sort -n | cksum)" = "$(numbers u4 sorted | cksum)" ] || exit 99
