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

static duosort_status sort_keys(duosort_key_type type, void *keys, size_t count) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = type;
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = keys;
    arrays.count = count;

    duosort_context *context;
    duosort_plan plan; /* here, so that a tiny sort allocates nothing */
    DUO_TRY(default_context(&context));
    DUO_TRY(duo_plan_init(context, &desc, &plan));
    const duosort_status status = duosort_sort(&plan, &arrays);
    duo_plan_release(&plan);
    return status;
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
