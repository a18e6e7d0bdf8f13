/* Sums of one type of number, in the order of docs/order.md: a power of two of numbers is summed in
 * halves, and any other count as its binary digits, from the left. The includer first defines
 * NUMBER, NAME(name), and for floats QUIET_NAN. Numbers lie `stride` bytes apart. */

/* x + -0 is x for every float. */
#define IDENTITY ((NUMBER)-0.0)

INLINE NUMBER NAME(load)(const char *from) {
    NUMBER number;
    memcpy(&number, from, sizeof number);
    return number;
}

INLINE void NAME(store)(char *to, NUMBER number) {
#ifdef QUIET_NAN
    number = number == number ? number : QUIET_NAN; /* NOLINT(misc-redundant-expression) */
#endif
    memcpy(to, &number, sizeof number);
}

INLINE NUMBER NAME(sum_2)(const char *from, size_t stride) {
    return NAME(load)(from) + NAME(load)(from + stride);
}

INLINE NUMBER NAME(sum_4)(const char *from, size_t stride) {
    return NAME(sum_2)(from, stride) + NAME(sum_2)(from + 2 * stride, stride);
}

INLINE NUMBER NAME(sum_8)(const char *from, size_t stride) {
    return NAME(sum_4)(from, stride) + NAME(sum_4)(from + 4 * stride, stride);
}

/* Of a power of two from 8 up. NOLINTNEXTLINE(misc-no-recursion): it halves the count */
static NUMBER NAME(sum_tree)(const char *from, size_t count, size_t stride) {
    if (count == 8) {
        return NAME(sum_8)(from, stride);
    }
    if (count == 32) {
        return (NAME(sum_8)(from, stride) + NAME(sum_8)(from + 8 * stride, stride)) +
               (NAME(sum_8)(from + 16 * stride, stride) + NAME(sum_8)(from + 24 * stride, stride));
    }
    return NAME(sum_tree)(from, count / 2, stride) +
           NAME(sum_tree)(from + count / 2 * stride, count / 2, stride);
}

static void NAME(fold)(const char *from, size_t count, size_t stride, const char *before,
                       char *to) {
    NUMBER sum = before ? NAME(load)(before) : IDENTITY;
    for (size_t block; count >= 8; count -= block, from += block * stride) {
        block = (size_t)1 << (duo_bit_width(count) - 1);
        sum += NAME(sum_tree)(from, block, stride);
    }
    if (count & 4) {
        sum += NAME(sum_4)(from, stride);
    }
    if (count & 2) {
        sum += NAME(sum_2)(from + (count & 4) * stride, stride);
    }
    if (count & 1) {
        sum += NAME(load)(from + (count & 6) * stride);
    }
    NAME(store)(to, sum);
}

#ifndef QUIET_NAN

/* Integers may be added in any order. */
static void NAME(scan)(const duo_scan_span *span) {
    const duo_scan_span own = *span;
    const NUMBER mask = own.inclusive ? ~(NUMBER)0 : 0;
    NUMBER sum = own.before ? NAME(load)(own.before) : 0;
#pragma GCC unroll 4
    for (size_t at = 0, i = 0; i < own.count; i++, at += own.stride) {
        const NUMBER addend = NAME(load)(own.from + at);
        NAME(store)(own.to + at, sum + (addend & mask));
        sum += addend;
    }
    if (own.total) {
        NAME(store)(own.total, sum);
    }
}

#else

/* prefixes[i] is the sum of `before` and i numbers, for i below 8. Returns the sum of all 8 alone.
 */
INLINE NUMBER NAME(scan_8)(const char *from, size_t stride, NUMBER before, NUMBER prefixes[8]) {
    prefixes[0] = before;
    prefixes[2] = before + NAME(sum_2)(from, stride);
    prefixes[4] = before + NAME(sum_4)(from, stride);
    prefixes[6] = prefixes[4] + NAME(sum_2)(from + 4 * stride, stride);
    UNROLLED for (size_t i = 0; i < 8; i += 2) {
        prefixes[i + 1] = prefixes[i] + NAME(load)(from + i * stride);
    }
    return NAME(sum_8)(from, stride);
}

static void NAME(scan)(const duo_scan_span *span) {
    const size_t stride = span->stride;
    const size_t inclusive = span->inclusive;
    const char *from = span->from;
    char *to = span->to;
    /* For each binary digit of the count so far: its block's sum, and the prefix after that. */
    NUMBER blocks[64];
    NUMBER befores[64];
    size_t depth = 0;
    befores[0] = span->before ? NAME(load)(span->before) : IDENTITY;
    NUMBER prefixes[9];
    for (size_t done = 1, whole = span->count / 8; done <= whole; done++) {
        NUMBER sum = NAME(scan_8)(from, stride, befores[depth], prefixes);
        for (size_t carried = done; carried % 2 == 0; carried /= 2) {
            sum = blocks[--depth] + sum;
        }
        blocks[depth] = sum;
        prefixes[8] = befores[depth + 1] = befores[depth] + sum;
        depth++;
        UNROLLED for (size_t i = 0; i < 8; i++) {
            NAME(store)(to + i * stride, inclusive ? prefixes[i + 1] : prefixes[i]);
        }
        from += 8 * stride;
        to += 8 * stride;
    }
    NUMBER last[8] = {0};
    const size_t left = span->count % 8;
    for (size_t i = 0; i < left; i++) {
        last[i] = NAME(load)(from + i * stride);
    }
    NAME(scan_8)((const char *)last, sizeof *last, befores[depth], prefixes);
    for (size_t i = 0; i < left; i++) {
        NAME(store)(to + i * stride, prefixes[i + inclusive]);
    }
    if (span->total) {
        NAME(store)(span->total, prefixes[left]);
    }
}

#endif

#undef IDENTITY
#undef NUMBER
#undef NAME
#undef QUIET_NAN
