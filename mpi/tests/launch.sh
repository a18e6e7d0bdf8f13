# shellcheck shell=sh
# Sourced by the tests that start ranks. MPIEXEC is the launcher, with any options of its own.

# skip WHAT REASON: a failure instead if DUOSORT_TEST_REQUIRE names WHAT
skip() {
    echo "Skipped: $2"
    case ${DUOSORT_TEST_REQUIRE-} in *"$1"*) exit 1 ;; esac
    exit 77
}

# Open MPI otherwise refuses root and more ranks than cores, and its waiting ranks spin.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive

# launch RANKS PROGRAM ARGUMENT...
launch() {
    # shellcheck disable=SC2086 # the launcher is meant to split
    ${TIMEOUT:+timeout 600} $MPIEXEC -n "$@" </dev/null
}

require_launcher() {
    command -v "${MPIEXEC%% *}" >/dev/null ||
        skip mpi "there is no launcher '$MPIEXEC'; name one, as in: make check MPIEXEC=srun"
}
