#include "cpu/ops/sums.h"

#include "cpu/simd/unroll.h"

#include <string.h>

/* The order of the additions is a promise, whatever flags the library is built with. */
#ifdef __clang__
#pragma float_control(precise, on)
#elif defined __ASSOCIATIVE_MATH__ || __FINITE_MATH_ONLY__ || defined __NO_SIGNED_ZEROS__
#pragma GCC optimize("no-fast-math")
#endif

#define NUMBER uint32_t
#define NAME(name) name##_u32
#include "cpu/ops/sums-inl.h"

#define NUMBER uint64_t
#define NAME(name) name##_u64
#include "cpu/ops/sums-inl.h"

#define NUMBER float
#define NAME(name) name##_f32
#define QUIET_NAN __builtin_nanf("")
#include "cpu/ops/sums-inl.h"

#define NUMBER double
#define NAME(name) name##_f64
#define QUIET_NAN __builtin_nan("")
#include "cpu/ops/sums-inl.h"

duo_sums duo_sums_of(duo_numbers numbers) {
    static const duo_sums sums[2][2] = {{{fold_u32, scan_u32}, {fold_u64, scan_u64}},
                                        {{fold_f32, scan_f32}, {fold_f64, scan_f64}}};
    return sums[numbers.kind == KEY_FLOAT][numbers.size == sizeof(uint64_t)];
}
