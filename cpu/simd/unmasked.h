/* What vector.h needs of an instruction set that has no masks. */

INLINE vector load_first(const void *from, ptrdiff_t count, vector others) {
    if (count >= (ptrdiff_t)(sizeof others / sizeof(word))) {
        memcpy(&others, from, sizeof others);
        return others;
    }
    UNROLLED for (ptrdiff_t lane = 0; lane < (ptrdiff_t)(sizeof others / sizeof(word)) - 1;
                  lane++) {
        word one = others[lane];
        if (lane < count) {
            memcpy(&one, (const char *)from + lane * (ptrdiff_t)sizeof one, sizeof one);
        }
        others[lane] = one;
    }
    return others;
}

INLINE void store_first(void *to, ptrdiff_t count, vector words) {
    if (count >= (ptrdiff_t)(sizeof words / sizeof(word))) {
        memcpy(to, &words, sizeof words);
    } else if (count > 0) {
        memcpy(to, &words, (size_t)count * sizeof(word));
    }
}

INLINE vector select_by_bit(vector clear, vector set, vector numbers, word bit) {
    return clear ^ ((clear ^ set) & (vector)((numbers & bit) != 0));
}

INLINE vector pad_unless_above(vector words, vector numbers, word limit) {
    return words | (vector)(numbers <= limit);
}
