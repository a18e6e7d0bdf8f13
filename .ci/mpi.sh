# shellcheck shell=bash disable=SC2154 # .ci/run sources this, and sets root, work, jobs and warnings

# `make check` must not skip the suite, which it runs on Open MPI. The ranks stay on this machine.
DUOSORT_TEST_REQUIRE+=,mpi
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=self,sm

# The suite on MPICH, with warnings as errors, and with the libduosort that is already built.
check_on_mpich() {
    local folder=$work/mpich wrapped
    wrapped=$(grep -o -- '--wrap=[a-z_]*' mpi/local.mk | paste -sd,)
    mkdir -p "$folder"
    # shellcheck disable=SC2086 # the warnings are meant to split
    (cd "$folder" && printf '%s\n' "$root"/mpi/*.c "$root"/mpi/tests/*.c |
        xargs -P"$jobs" -n4 mpicc.mpich -std=c11 -O1 -fopenmp $warnings -D_GNU_SOURCE \
            -I"$root" -I"$root/include" -c)
    mpicc.mpich -fopenmp "$folder"/*.o build/.libs/libcore.a "-Wl,$wrapped" -lm -o "$folder/suite"
    for ranks in 1 2 3 8; do
        MPIEXEC=mpiexec.mpich launch $ranks "$folder/suite" $ranks
    done
}

check_installed_mpi() {
    local folder=$work/mpi-installed
    rm -rf "$folder" && mkdir -p "$folder"
    make -C build -s install DESTDIR="$folder/staged" >/dev/null 2>&1
    mv "$folder/staged/usr/local" "$folder/prefix"
    sed -i "s|^prefix=.*|prefix=$folder/prefix|" "$folder"/prefix/lib/pkgconfig/*.pc
    (cd "$folder" && "$root/mpi/tests/installed.sh" "$folder/prefix")
}

stage_mpi() {
    export MPIEXEC=mpiexec.openmpi TIMEOUT=yes
    # shellcheck source=mpi/tests/launch.sh
    . mpi/tests/launch.sh
    may_include mpi/ 'kernels/common/(key_parts|order|rules).h' tools/workload.h
    shellcheck -x mpi/tests/*.sh mpi/bench/run
    make -C build -s -j"$jobs" mpi/tests/suite bench-mpi >/dev/null

    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo launch 3 build/mpi/tests/suite 3
    launch 2 build/bench-mpi --count 20000 --rounds 1 >/dev/null
    check_on_mpich
    check_installed_mpi
    # shellcheck disable=SC2046 # the flags are meant to split
    sources 'mpi/*.c' | tidy -std=c11 -I. -Iinclude -D_GNU_SOURCE -DHAVE_X86_LEAVES -fopenmp \
        -DHAVE_AVX512_LEAVES $(mpicc.mpich -show | grep -o -- '-I[^ ]*' | sed 's/-I/-isystem/')
}

stages+=(mpi)
packages+=(libopenmpi-dev openmpi-bin libmpich-dev mpich)
