#include "tools/output.h"

#include "tools/descriptors.h"
#include "tools/draft.h"
#include "tools/progress.h"

#include <signal.h>

static bool is_file(const output *out) { return out->destination->kind == ENDPOINT_FILE; }

void prepare_output(output *out, const endpoint *destination) {
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, have write fail instead */
    *out = (output){.destination = destination};
    if (is_file(out)) {
        draft_check(destination);
    } else {
        stream_open(&out->direct, destination);
    }
}

static draft write_draft(const output *out) {
    const draft file = draft_open(out->destination);
    write_all(file.descriptor, out->data, out->size, out->destination->name);
    draft_finish(&file);
    return file;
}

static void write_streams(output *outputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_file(&outputs[i])) {
            stream_start(&outputs[i].direct, outputs[i].data, outputs[i].size);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_file(&outputs[i])) {
            stream_wait(&outputs[i].direct);
        }
    }
}

static size_t total_size(const output *outputs, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += outputs[i].size;
    }
    return total;
}

void write_outputs(output *outputs, size_t count) {
    progress_stage("writing", total_size(outputs, count));
    draft drafts[MAX_OUTPUTS];
    size_t draft_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_file(&outputs[i])) {
            drafts[draft_count++] = write_draft(&outputs[i]);
        }
    }
    /* Streams come second, because what they have taken cannot be taken back. */
    write_streams(outputs, count);
    drafts_commit(drafts, draft_count);
}
