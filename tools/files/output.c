#include "tools/files/output.h"

#include "tools/command.h"
#include "tools/task.h"

#include <signal.h>

static bool is_file(const output *out) { return out->destination->kind == ENDPOINT_FILE; }

void prepare_output(output *out, const endpoint *destination, const char *temp_folder) {
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, have write fail instead */
    *out = (output){.destination = destination, .held = {.folder = temp_folder}};
    if (is_file(out)) {
        draft_check(destination);
    } else {
        stream_open(&out->direct, destination);
    }
}

static void write_span(output *out, byte_span span) {
    if (is_file(out)) {
        draft_append(&out->file, span.data, span.size);
    } else {
        stream_write(&out->direct, span.data, span.size);
    }
}

static void begin(output *out) {
    if (!out->has_begun) {
        out->has_begun = true;
        if (is_file(out)) {
            out->file = draft_open(out->destination);
        }
        write_span(out, out->header);
    }
}

void append_output(output *out, const void *data, size_t size) {
    if (out->is_held && !is_file(out)) {
        spill_append(&out->held, data, size);
    } else {
        begin(out);
        write_span(out, (byte_span){data, size});
    }
}

file_place output_place(output *out) {
    if (!is_file(out)) {
        return (file_place){0};
    }
    begin(out);
    return (file_place){out->destination->name, out->file.descriptor, out->header.size};
}

static draft finish_draft(output *out) {
    begin(out);
    write_span(out, out->tail);
    write_at((file_place){out->destination->name, out->file.descriptor, 0}, 0, out->header.data,
             out->header.size);
    draft_finish(&out->file);
    return out->file;
}

/* A reader may wait for one stream's end before it turns to the other, so each has a task. */
static void *finish_stream(void *argument) {
    output *out = argument;
    char piece[64 << 10]; /* what a pipe holds */
    begin(out);
    for (uint64_t done = 0; done < out->held.size; done += sizeof piece) {
        const size_t size = lesser(out->held.size - done, sizeof piece);
        spill_read(&out->held, done, piece, size);
        write_span(out, (byte_span){piece, size});
    }
    write_span(out, out->tail);
    stream_close(&out->direct);
    spill_discard(&out->held);
    return NULL;
}

static void finish_streams(output *outputs, size_t count) {
    task tasks[MAX_OUTPUTS] = {{0}};
    for (size_t i = 0; i < count; i++) {
        if (!is_file(&outputs[i])) {
            tasks[i] = task_start(finish_stream, &outputs[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        task_wait(&tasks[i]);
    }
}

void finish_outputs(output *outputs, size_t count) {
    draft drafts[MAX_OUTPUTS];
    size_t draft_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_file(&outputs[i])) {
            drafts[draft_count++] = finish_draft(&outputs[i]);
        }
    }
    /* Streams come second, because what they have taken cannot be taken back. */
    finish_streams(outputs, count);
    drafts_commit(drafts, draft_count);
}
