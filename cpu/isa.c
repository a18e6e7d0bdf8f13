/* Picks the leaves for this processor. */
#include "cpu/leaves.h"

duo_isa duo_isa_limit = DUO_ISA_AVX512;

const duo_leaves *duo_choose_leaves(size_t key_size) {
    const bool wide = key_size > sizeof(uint32_t);
#ifdef HAVE_X86_LEAVES
    if (duo_isa_limit >= DUO_ISA_AVX512 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
        return wide ? &duo_leaves_64_avx512 : &duo_leaves_32_avx512;
    }
    if (duo_isa_limit >= DUO_ISA_AVX2 && __builtin_cpu_supports("avx2")) {
        return wide ? &duo_leaves_64_avx2 : &duo_leaves_32_avx2;
    }
#endif
    return wide ? &duo_leaves_64_portable : &duo_leaves_32_portable;
}
