#!/bin/sh
# The MPI suite on 1, 2, 3 and 8 ranks, and the example.
set -eu
# shellcheck source=mpi/tests/launch.sh
. "${srcdir:?}/mpi/tests/launch.sh"
[ "${HAVE_MPI:?}" = yes ] || skip mpi "configure found no MPI, or was told to leave it out"
require_launcher

for ranks in 1 2 3 8; do
    launch $ranks mpi/tests/suite $ranks
done
launch 3 mpi/examples/balance

if DUOSORT_BACKEND=opencl docs/examples/host >/dev/null 2>&1; then
    launch 2 mpi/tests/suite 2 backends
else
    (skip opencl "one rank on OpenCL, as there is no device") || [ $? = 77 ]
fi
