/* UNROLLED before a loop unrolls it fully, so that the arrays it indexes stay in registers. */
#ifndef DUOSORT_UNROLL_H
#define DUOSORT_UNROLL_H

/* Given a number, clang unrolls by it before inlining has shown how many rounds there are. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif

#endif
