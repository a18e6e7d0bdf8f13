/* Picks the leaves for this processor. */
#include "cpu/leaves/leaves.h"
#include "cpu/simd/separations.h"
#include "lib/core/base.h"

#include <pthread.h>
#include <string.h>

uint32_t duo_separations[256];

static void list_separations(void) {
    for (uint32_t set = 0; set < DUO_LENGTH(duo_separations); set++) {
        unsigned next[2] = {0, 8 - (unsigned)__builtin_popcount(set)};
        for (uint32_t lane = 0; lane < 8; lane++) {
            duo_separations[set] |= lane << 4 * next[set >> lane & 1]++;
        }
    }
}

/* For each width of word; NULL where they are not built. */
static const duo_leaves *const leaves[DUO_ISAS][2] = {
    [DUO_ISA_PORTABLE] = {&duo_leaves_32_portable, &duo_leaves_64_portable},
#ifdef HAVE_NEON_LEAVES
    [DUO_ISA_NEON] = {&duo_leaves_32_neon, &duo_leaves_64_neon},
#endif
#ifdef HAVE_X86_LEAVES
    [DUO_ISA_AVX2] = {&duo_leaves_32_avx2, &duo_leaves_64_avx2},
#endif
#ifdef HAVE_AVX512_LEAVES
    [DUO_ISA_AVX512] = {&duo_leaves_32_avx512, &duo_leaves_64_avx512},
#endif
};

const char *const duo_isa_names[DUO_ISAS] = {"portable", "neon", "avx2", "avx512"};

static bool runs_here(duo_isa isa) {
    bool supported = leaves[isa][0] != NULL;
#ifdef HAVE_X86_LEAVES
    supported &= isa != DUO_ISA_AVX2 || __builtin_cpu_supports("avx2");
#endif
#ifdef HAVE_AVX512_LEAVES
    supported &= isa != DUO_ISA_AVX512 ||
                 (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512dq"));
#endif
    return supported;
}

static duo_isa best_isa(void) {
    duo_isa isa = DUO_ISAS - 1;
    while (!runs_here(isa)) {
        isa--;
    }
    return isa;
}

duosort_status duo_cpu_choose_isa(const char *name, duo_isa *isa) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_separations);
    *isa = best_isa();
    if (!name) {
        return DUOSORT_OK;
    }
    for (duo_isa named = 0; named < DUO_ISAS; named++) {
        if (strcmp(name, duo_isa_names[named]) != 0) {
            continue;
        }
        if (!runs_here(named)) {
            return DUO_FAIL(DUOSORT_ERROR_UNSUPPORTED,
                            "DUOSORT_ISA is %s, but the best that runs here is %s", name,
                            duo_isa_names[*isa]);
        }
        *isa = named;
        return DUOSORT_OK;
    }
    return DUO_FAIL(DUOSORT_ERROR_INVALID,
                    "DUOSORT_ISA is \"%s\", not portable, neon, avx2 or avx512", name);
}

const duo_leaves *duo_leaves_for(duo_isa isa, size_t key_size) {
    return leaves[isa][key_size > sizeof(uint32_t)];
}
