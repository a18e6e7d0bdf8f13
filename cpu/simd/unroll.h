/* UNROLLED before a loop unrolls it fully, so that the arrays it indexes stay in registers. */
#ifndef DUOSORT_UNROLL_H
#define DUOSORT_UNROLL_H

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define DUO_CHECKS_ADDRESSES
#endif
#endif

#if defined __SANITIZE_ADDRESS__ || defined DUO_CHECKS_ADDRESSES
/* The arrays stay in memory anyway, and checking an unrolled network takes minutes to compile.
 */
#define UNROLLED
#elif defined __clang__
/* Given a number, clang unrolls by it before inlining has shown how many rounds there are. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif

#endif
