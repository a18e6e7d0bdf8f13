#include "tools/sort/options.h"

#include "tools/workload.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum {
    LEAST_MEMORY = 64 << 10,  /* below it, the buffers of fixed size would outweigh the data */
    MAX_RECORD_SIZE = 1 << 30 /* the library's limit */
};

sized_type parse_sized_type(const char *option, const char *text) {
    for (duosort_key_type id = DUOSORT_U8; id < DUOSORT_BYTES; id++) {
        if (strcmp(text, type_name(id)) == 0) {
            return (sized_type){id, key_size_of(id)};
        }
    }
    const char *bytes = type_name(DUOSORT_BYTES);
    if (strncmp(text, bytes, strlen(bytes)) != 0) {
        fail_usage("%s is \"%s\", not u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, f16, bf16, "
                   "f32, f64 or bytesN",
                   option, text);
    }
    return (sized_type){DUOSORT_BYTES, parse_number("the N of bytesN", text + strlen(bytes), 1,
                                                    DUOSORT_MAX_KEY_SIZE)};
}

/* Such as 65536, 200M, 1.5G or 2GiB. */
static size_t parse_memory(const char *text) {
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(1ULL << 10 * (unit - units + 1));
        end += 1 + (strcasecmp(end + 1, "iB") == 0);
    }
    if (!isdigit((unsigned char)*text) || (*end && strcasecmp(end, "B") != 0) ||
        size < LEAST_MEMORY) {
        fail_usage("--memory is \"%s\", not a size of at least 64K, such as 200M or 1.5G", text);
    }
    return size < (double)(SIZE_MAX / 4) ? (size_t)size : SIZE_MAX / 4;
}

static void add_key(sort_options *chosen, const char *key) {
    if (chosen->key_count == MAX_KEY_OPTIONS) {
        fail_usage("--key is given more than %d times", MAX_KEY_OPTIONS);
    }
    chosen->keys[chosen->key_count++] = key;
}

static void take_option(sort_options *chosen, int option) {
    switch (option) {
    case 't':
        chosen->type_name = optarg;
        chosen->type = parse_sized_type("--type", optarg);
        break;
    case 's':
        chosen->record_size = parse_number("--record-size", optarg, 1, MAX_RECORD_SIZE);
        break;
    case 'k':
        add_key(chosen, optarg);
        break;
    case 'r':
        chosen->raw = true;
        break;
    case 'd':
        chosen->order = DUOSORT_DESCENDING;
        break;
    case 'o':
        chosen->float_order = DUOSORT_FLOAT_TOTAL;
        break;
    case 'u':
        chosen->unique = true;
        break;
    case 'K':
        chosen->top = parse_number("--top", optarg, 0, SIZE_MAX);
        break;
    case 'p':
        chosen->permutation = optarg;
        break;
    case 'i':
        chosen->index_size = parse_number("--index-size", optarg, 4, 8);
        break;
    case 'n':
        chosen->npy_permutation = true;
        break;
    case 'm':
        chosen->memory = parse_memory(optarg);
        break;
    case 'f':
        chosen->temp_folder = optarg;
        break;
    case 'b':
        chosen->backend = parse_backend(optarg);
        unsetenv("DUOSORT_BACKEND"); /* so that --backend auto wins too */
        break;
    default:
        chosen->verbose = true;
    }
}

sort_options parse_sort_options(int argc, char **argv) {
    static const struct option options[] = {
        {"type", required_argument, NULL, 't'},
        {"record-size", required_argument, NULL, 's'},
        {"key", required_argument, NULL, 'k'},
        {"raw", no_argument, NULL, 'r'},
        {"descending", no_argument, NULL, 'd'},
        {"total-order", no_argument, NULL, 'o'},
        {"to", no_argument, NULL, 'o'}, /* a released abbreviation, which --top would spoil */
        {"unique", no_argument, NULL, 'u'},
        {"top", required_argument, NULL, 'K'},
        {"permutation", required_argument, NULL, 'p'},
        {"index-size", required_argument, NULL, 'i'},
        {"npy-permutation", no_argument, NULL, 'n'},
        {"memory", required_argument, NULL, 'm'},
        {"temp-folder", required_argument, NULL, 'f'},
        {"backend", required_argument, NULL, 'b'},
        {"verbose", no_argument, NULL, 'v'},
        {0}};
    sort_options chosen = {.index_size = 4, .top = UINT64_MAX};
    for (int option; (option = next_option(argc, argv, options)) != -1;) {
        take_option(&chosen, option);
    }
    if (argc - optind != 2) {
        fail_usage("sort takes two files, IN and OUT");
    }
    if (chosen.index_size != 4 && chosen.index_size != 8) {
        fail_usage("--index-size is %zu, not 4 or 8", chosen.index_size);
    }
    if (chosen.npy_permutation && !chosen.permutation) {
        fail_usage("--npy-permutation needs --permutation FILE");
    }
    chosen.input = argv[optind];
    chosen.output = argv[optind + 1];
    return chosen;
}
