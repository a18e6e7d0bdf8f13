/* Keys that carry nothing and take few values need not move: they are counted, and written anew. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

enum { CELL_BITS = 12, CELLS = 1 << CELL_BITS, MOST_VALUES = 512, MOST_PROBES = 16 };

typedef struct {
    uint64_t key;
    size_t count; /* 0 in an empty cell */
} cell;

typedef struct {
    cell cells[CELLS];
    size_t values;
    bool gave_up;
    struct {
        uint64_t rank;
        cell run;
    } sorted[MOST_VALUES];
} tally;

size_t duo_tally_desk_size(void) { return sizeof(tally); }

static void clear(tally *table) {
    memset(table->cells, 0, sizeof table->cells);
    table->cells[0].key = 1; /* so that no empty cell holds a key whose home it is */
    table->values = 0;
    table->gave_up = false;
}

INLINE size_t home_of(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CELL_BITS);
}

static void add(tally *table, uint64_t key, size_t count) {
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        cell *found = &table->cells[(home_of(key) + probe) % CELLS];
        if (found->count == 0 || found->key == key) {
            table->values += found->count == 0;
            table->gave_up |= table->values > MOST_VALUES;
            *found = (cell){key, found->count + count};
            return;
        }
    }
    table->gave_up = true;
}

INLINE void count_as(tally *table, const char *keys, size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = duo_load(keys + i * size, size);
        cell *home = &table->cells[home_of(key)];
        if (__builtin_expect(home->key == key, 1)) {
            home->count++;
        } else {
            add(table, key, 1);
        }
    }
}

static void count_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const size_t size = part->sort->table.element.size;
    tally *table = duo_desk_of(part, thread);
    clear(table);
    duo_reader reader;
    duo_open_reader(&reader, &part->sort->table, duo_share_of(part, thread));
    while (!table->gave_up && duo_read_block(&reader)) {
        if (size == 4) {
            count_as(table, reader.elements, reader.count, 4);
        } else {
            count_as(table, reader.elements, reader.count, size);
        }
    }
}

/* Fails if different keys tie, as the two zeros may: only moving them keeps their order. */
static bool sort_values(const duo_sort *sort, tally *table) {
    size_t placed = 0;
    for (const cell *run = table->cells; run < table->cells + CELLS; run++) {
        if (run->count == 0) {
            continue;
        }
        char key[sizeof run->key];
        uint64_t rank;
        duo_store(key, sort->table.element.size, run->key);
        sort->leaves->rank(&sort->table.element, key, 1, &rank);
        size_t place = placed++;
        for (; place > 0 && table->sorted[place - 1].rank >= rank; place--) {
            if (table->sorted[place - 1].rank == rank) {
                return false;
            }
            table->sorted[place] = table->sorted[place - 1];
        }
        table->sorted[place].rank = rank;
        table->sorted[place].run = *run;
    }
    return true;
}

static void write_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const size_t size = part->sort->table.element.size;
    const tally *table = duo_desk_of(part, 0);
    const duo_stretch share = duo_share_of(part, thread);
    size_t position = share.begin;
    size_t run_end = part->stretch.begin;
    for (size_t value = 0; position < share.begin + share.count; value++) {
        run_end += table->sorted[value].run.count;
        const size_t stop = duo_min(run_end, share.begin + share.count);
        _Alignas(64) char block[DUO_BLOCK * sizeof(uint64_t)];
        for (size_t i = 0; i < DUO_BLOCK && position + i < stop; i++) {
            duo_store(block + i * size, size, table->sorted[value].run.key);
        }
        for (size_t count; position < stop; position += count) {
            count = duo_min(DUO_BLOCK - position % DUO_BLOCK, stop - position);
            duo_unpack(&part->sort->table, block, position, count);
        }
    }
    duo_end_streams();
}

bool duo_sort_by_tally(const duo_part *part, const uint64_t *sample, size_t sample_size) {
    const duo_sort *sort = part->sort;
    if (!duo_is_bare(&sort->table.element)) {
        return false;
    }
    tally *total = duo_desk_of(part, 0);
    const size_t few = duo_min(sample_size / 4, MOST_VALUES / 2);
    clear(total);
    for (size_t i = 0; i < sample_size && total->values <= few; i++) {
        add(total, sample[i], 1);
    }
    if (total->values > few) {
        return false;
    }

    duo_part shared = *part;
    duo_run_tasks(part->threads, part->threads, count_share, &shared);
    for (size_t thread = 1; thread < part->threads; thread++) {
        const tally *theirs = duo_desk_of(part, thread);
        total->gave_up |= theirs->gave_up;
        for (size_t i = 0; i < CELLS && !total->gave_up; i++) {
            if (theirs->cells[i].count > 0) {
                add(total, theirs->cells[i].key, theirs->cells[i].count);
            }
        }
    }
    if (total->gave_up || !sort_values(sort, total)) {
        return false;
    }
    duo_run_tasks(part->threads, part->threads, write_share, &shared);
    return true;
}
