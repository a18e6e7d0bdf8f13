#include "mpi/compress.h"

void duo_mpi_make_lane_tables(lane_tables *tables) {
    memset(tables, 0, sizeof *tables);
    for (unsigned mask = 0; mask < 1 << 8; mask++) {
        size_t packed = 0;
        for (unsigned left = mask; left != 0; left &= left - 1, packed++) {
            const int element = __builtin_ctz(left);
            tables->narrow[mask][packed] = (uint8_t)element;
            if (mask < 1 << 4) {
                tables->wide[mask][2 * packed] = (uint8_t)(2 * element);
                tables->wide[mask][2 * packed + 1] = (uint8_t)(2 * element + 1);
            }
        }
    }
}

bool duo_mpi_can_compress(const sort_job *job, size_t bin_count) {
    for (size_t i = 0; i < job->column_count; i++) {
        const size_t size = job->plan->columns[i].size;
        if (size != sizeof(uint32_t) && size != sizeof(uint64_t)) {
            return false;
        }
    }
    return has_avx2() && bin_count <= MAX_COMPRESSED_BINS;
}

#ifdef HAVE_X86_LEAVES

#include <immintrin.h>

enum { MASK_BITS = 32, MASKS = BLOCK / MASK_BITS };

/* A bit for each element of the bin. Returns how many there are. */
static AVX2 size_t find_masks(const uint16_t *bins, size_t bin, uint32_t masks[MASKS]) {
    const __m256i wanted = _mm256_set1_epi16((short)bin);
    size_t count = 0;
    for (size_t i = 0; i < MASKS; i++) {
        const __m256i *halves = (const void *)(bins + i * MASK_BITS);
        const __m256i bytes =
            _mm256_packs_epi16(_mm256_cmpeq_epi16(_mm256_loadu_si256(halves), wanted),
                               _mm256_cmpeq_epi16(_mm256_loadu_si256(halves + 1), wanted));
        /* Packing interleaves the two vectors' halves. */
        masks[i] = (uint32_t)_mm256_movemask_epi8(
            _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
        count += (size_t)__builtin_popcount(masks[i]);
    }
    return count;
}

/* It writes up to a vector past the packed elements. */
INLINE AVX2 void pack(char *to, const char *from, size_t size, const uint8_t (*lanes)[8],
                      const uint32_t masks[MASKS]) {
    const unsigned in_vector = (unsigned)(sizeof(__m256i) / size);
    for (size_t i = 0; i < MASKS; i++, from += MASK_BITS * size) {
        const uint32_t mask = masks[i];
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < MASK_BITS; bit += in_vector) {
            const uint32_t chosen = mask >> bit & ((1U << in_vector) - 1);
            const __m256i order =
                _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)lanes[chosen]));
            const __m256i elements = _mm256_loadu_si256((const void *)(from + bit * size));
            _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(elements, order));
            to += (size_t)__builtin_popcount(chosen) * size;
        }
    }
}

static AVX2 void pack_column(const moving_column *array, const lane_tables *tables, size_t first,
                             const uint32_t masks[MASKS], uint64_t *packed) {
    uint64_t indices[BLOCK];
    for (size_t i = 0; !array->input && i < BLOCK; i++) {
        indices[i] = array->first_index + first + i;
    }
    const char *from = array->input ? array->input + first * array->size : (const char *)indices;
    if (array->size == sizeof(uint32_t)) {
        pack((char *)packed, from, sizeof(uint32_t), tables->narrow, masks);
    } else {
        pack((char *)packed, from, sizeof(uint64_t), tables->wide, masks);
    }
}

void duo_mpi_compress(const sort_job *job, const lane_tables *tables, size_t first,
                      const uint16_t *bins, size_t bin_count, uint64_t *cursors) {
    for (size_t bin = 0; bin < bin_count; bin++) {
        uint32_t masks[MASKS];
        const size_t count = find_masks(bins, bin, masks);
        for (size_t i = 0; count > 0 && i < job->column_count; i++) {
            const moving_column *array = &job->plan->columns[i];
            uint64_t packed[BLOCK + sizeof(__m256i) / sizeof(uint64_t)];
            pack_column(array, tables, first, masks, packed);
            memcpy(array->sent + cursors[bin] * array->size, packed, count * array->size);
        }
        cursors[bin] += count;
    }
}

#endif
