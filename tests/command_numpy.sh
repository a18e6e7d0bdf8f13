#!/bin/sh
# The duosort command on files that NumPy writes, held against NumPy's stable sort.
tests=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/command_setup.sh
. "$tests/command_setup.sh"

# A python3 that comes earlier in PATH may lack the system's packages.
find_numpy() {
    for python in python3 /usr/bin/python3; do
        "$python" -c 'import numpy' && return
    done
}
if ! has "Python 3 with NumPy" find_numpy; then
    [ "$failures" -eq 0 ] && exit 77
    exit 1
fi

# Libtool's wrapper script would take longer than most of these sorts.
libs=${duosort%/*}/.libs
[ ! -x "$libs/duosort" ] || duosort=$libs/duosort
export LD_LIBRARY_PATH="$libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
PYTHONPATH=$tests/command${PYTHONPATH:+:$PYTHONPATH} DUOSORT=$duosort \
    "$python" -B -m unittest -v arrays records refusals
