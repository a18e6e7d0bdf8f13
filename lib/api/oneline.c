/* The one-line calls. They share a default context, and keep no scratch between calls. */
#include "lib/api/api.h"

/* It takes no lock, because a fork could copy one while it is held. */
static duosort_status default_context(duosort_context **context) {
    static _Atomic(duosort_context *) shared;
    *context = shared;
    if (*context) {
        return DUOSORT_OK;
    }
    duosort_context *made;
    DUO_TRY(duosort_context_create(NULL, &made));
    if (atomic_compare_exchange_strong(&shared, context, made)) {
        *context = made;
    } else {
        duosort_context_destroy(made);
    }
    return DUOSORT_OK;
}

static duosort_status sort_once(const duosort_desc *desc, const duosort_arrays *arrays) {
    duosort_context *context;
    duosort_plan plan; /* here, so that a tiny sort allocates nothing */
    DUO_TRY(default_context(&context));
    DUO_TRY(duo_plan_init(context, desc, &plan));
    const duosort_status status = duosort_sort(&plan, arrays);
    duo_plan_release(&plan);
    return status;
}

static duosort_status check_type(duosort_key_type type) {
    return type == DUOSORT_BYTES
               ? DUO_FAIL(DUOSORT_ERROR_INVALID, "DUOSORT_BYTES needs a plan, to give its key_size")
               : duo_check_choice("type", type, DUOSORT_BYTES);
}

duosort_status duosort_argsort(duosort_key_type type, const void *keys, size_t count,
                               size_t *permutation) {
    DUO_TRY(check_type(type));
    if (!permutation && count > 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "permutation is NULL, but count is %zu", count);
    }
    return sort_once(&(duosort_desc){sizeof(duosort_desc), .index_size = sizeof *permutation,
                                     .key_type = type, .flags = DUOSORT_KEEP_KEYS},
                     &(duosort_arrays){sizeof(duosort_arrays), count, .keys = (void *)keys,
                                       .permutation = permutation});
}

duosort_status duosort_sort_by_key(duosort_key_type type, void *keys, size_t count, void *values,
                                   size_t value_size) {
    DUO_TRY(check_type(type));
    if (values && value_size == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "values are given, but value_size is 0");
    }
    return sort_once(
        &(duosort_desc){sizeof(duosort_desc), .value_size = value_size, .key_type = type},
        &(duosort_arrays){sizeof(duosort_arrays), count, .keys = keys, .values = values});
}

static duosort_status sort_keys(duosort_key_type type, void *keys, size_t count) {
    return duosort_sort_by_key(type, keys, count, NULL, 0);
}

duosort_status duosort_u32(uint32_t *keys, size_t count) {
    return sort_keys(DUOSORT_U32, keys, count);
}

duosort_status duosort_i32(int32_t *keys, size_t count) {
    return sort_keys(DUOSORT_I32, keys, count);
}

duosort_status duosort_u64(uint64_t *keys, size_t count) {
    return sort_keys(DUOSORT_U64, keys, count);
}

duosort_status duosort_i64(int64_t *keys, size_t count) {
    return sort_keys(DUOSORT_I64, keys, count);
}

duosort_status duosort_f32(float *keys, size_t count) {
    return sort_keys(DUOSORT_F32, keys, count);
}

duosort_status duosort_f64(double *keys, size_t count) {
    return sort_keys(DUOSORT_F64, keys, count);
}
