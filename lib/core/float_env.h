/* The library and the OpenCL drivers compute in the default floating-point environment. The
 * caller's, with its traps, rounding mode and flags, is put aside and restored afterwards. */
#ifndef DUOSORT_FLOAT_ENV_H
#define DUOSORT_FLOAT_ENV_H

#include <stdint.h>

#ifdef __x86_64__

/* fegetenv and fesetenv always save and load the whole x87 state, which takes as long as sorting a
 * hundred keys. These write a register only if it differs. */
typedef struct {
    uint32_t sse;
    uint16_t x87_control;
    uint16_t x87_status;
} duo_float_env;

enum { DUO_SSE_DEFAULT = 0x1f80, DUO_SSE_FLAGS = 0x3f, DUO_X87_DEFAULT = 0x37f };

static inline duo_float_env duo_get_floats(void) {
    duo_float_env env;
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                     : "=m"(env.sse), "=m"(env.x87_control), "=a"(env.x87_status)::"memory");
    return env;
}

static inline void duo_change_floats(duo_float_env from, duo_float_env to) {
    if (from.sse != to.sse) {
        __asm__ volatile("ldmxcsr %0" ::"m"(to.sse) : "memory");
    }
    if (from.x87_control != to.x87_control || from.x87_status != to.x87_status) {
        uint32_t x87[7];
        __asm__ volatile("fnstenv %0" : "=m"(x87));
        x87[0] = to.x87_control;
        x87[1] = to.x87_status;
        __asm__ volatile("fldenv %0" ::"m"(x87) : "memory");
    }
}

static inline duo_float_env duo_hold_floats(void) {
    const duo_float_env found = duo_get_floats();
    duo_change_floats(found, (duo_float_env){DUO_SSE_DEFAULT | (found.sse & DUO_SSE_FLAGS),
                                             DUO_X87_DEFAULT, found.x87_status});
    return found;
}

static inline void duo_restore_floats(const duo_float_env *held) {
    duo_change_floats(duo_get_floats(), *held);
}

#else

#include <fenv.h>

typedef fenv_t duo_float_env;

static inline duo_float_env duo_hold_floats(void) {
    duo_float_env found;
    fegetenv(&found);
    fesetenv(FE_DFL_ENV);
    return found;
}

static inline void duo_restore_floats(const duo_float_env *held) { fesetenv(held); }

#endif

/* This thread's current call into the library. Entry points may call each other. */
typedef struct {
    unsigned depth;
    duo_float_env callers_floats;
} duo_library_call;

extern _Thread_local duo_library_call duo_current_call;

static inline duo_library_call *duo_begin_call(duo_library_call *current) {
    if (current->depth++ == 0) {
        current->callers_floats = duo_hold_floats();
    }
    return current;
}

static inline void duo_end_call(duo_library_call *const *current) {
    if (--(*current)->depth == 0) {
        duo_restore_floats(&(*current)->callers_floats);
    }
}

/* Opens each entry point that may compute with floats or call a driver. It lasts to the return. */
#define DUO_ENTER_LIBRARY()                                                                        \
    __attribute__((cleanup(duo_end_call), unused)) duo_library_call *const entered =               \
        duo_begin_call(&duo_current_call)

#endif
