/* Keeps compiled programs in the user's folder. An entry is named after all that went into it, and
 * is a header and the driver's binary. Whatever goes wrong here only costs a build. */
#include "lib/opencl/runtime/programs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t inputs; /* the digest of the device, the source and the options */
    uint64_t size;
    uint64_t checksum; /* drivers may crash on a damaged binary */
} header;

/* FNV-1a */
static uint64_t digest(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static uint64_t digest_inputs(const duo_device *device, const duo_source *source) {
    const char *const texts[] = {device->facts.platform, device->facts.name, device->facts.version,
                                 device->facts.driver, source->options};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < DUO_LENGTH(texts) + source->file_count; i++) {
        const char *text = i < DUO_LENGTH(texts) ? texts[i] : source->files[i - DUO_LENGTH(texts)];
        hash = digest(hash, text, strlen(text) + 1);
    }
    return hash;
}

static bool name_entry(const duo_device *device, uint64_t inputs, const char *suffix,
                       char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/duosort-%016llx.%s", device->settings->cache_folder,
                    (unsigned long long)inputs, suffix) < PATH_MAX;
}

/* The caller frees it. */
static unsigned char *read_binary(FILE *file, uint64_t inputs, size_t *size) {
    header head;
    struct stat facts;
    if (fread(&head, sizeof head, 1, file) != 1 || fstat(fileno(file), &facts) != 0 ||
        head.inputs != inputs || head.size != (uint64_t)facts.st_size - sizeof head) {
        return NULL;
    }
    *size = (size_t)head.size;
    unsigned char *binary = malloc(*size);
    if (binary &&
        (fread(binary, *size, 1, file) != 1 || digest(inputs, binary, *size) != head.checksum)) {
        free(binary);
        return NULL;
    }
    return binary;
}

cl_program duo_load_cached(const duo_device *device, const duo_source *source) {
    if (!device->settings->cache_folder) {
        return NULL;
    }
    const uint64_t inputs = digest_inputs(device, source);
    char path[PATH_MAX];
    FILE *file = name_entry(device, inputs, "bin", path) ? fopen(path, "rbe") : NULL;
    if (!file) {
        return NULL;
    }
    size_t size;
    unsigned char *binary = read_binary(file, inputs, &size);
    fclose(file);
    const cl_device_id *id = &device->id;
    cl_program program =
        binary ? duo_cl.CreateProgramWithBinary(device->context, 1, id, &size,
                                                (const unsigned char *[]){binary}, NULL, NULL)
               : NULL;
    free(binary);
    if (program && duo_cl.BuildProgram(program, 1, id, source->options, NULL, NULL) != CL_SUCCESS) {
        duo_cl.ReleaseProgram(program);
        program = NULL;
    }
    duo_log("%s %s", program ? "loaded" : "passing over the damaged or stale", path);
    return program;
}

/* A program has a binary for each device of its context. The caller frees this one's. */
static unsigned char *binary_of(const duo_device *device, cl_program program, size_t *size) {
    enum { MAX_CONTEXT_DEVICES = 64 };
    cl_device_id ids[MAX_CONTEXT_DEVICES] = {NULL};
    size_t sizes[MAX_CONTEXT_DEVICES] = {0};
    unsigned char *binaries[MAX_CONTEXT_DEVICES] = {NULL};
    duo_cl.GetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof ids, ids, NULL);
    duo_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    size_t own = 0;
    while (own + 1 < MAX_CONTEXT_DEVICES && ids[own] != device->id) {
        own++;
    }
    *size = sizes[own];
    binaries[own] = *size > 0 ? malloc(*size) : NULL;
    if (binaries[own] && duo_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries,
                                               binaries, NULL) != CL_SUCCESS) {
        free(binaries[own]);
        return NULL;
    }
    return binaries[own];
}

/* Written beside its place and renamed, so that other processes see it whole or not at all. */
static bool write_entry(const duo_device *device, header head, const unsigned char *binary) {
    char path[PATH_MAX];
    char draft[PATH_MAX];
    struct rlimit limit; /* a write past it would end the process with SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof head + head.size) {
        return false;
    }
    mkdir(device->settings->cache_folder, 0777);
    const bool named = name_entry(device, head.inputs, "bin", path) &&
                       name_entry(device, head.inputs, "XXXXXX", draft);
    const int file = named ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file < 0) {
        return false;
    }
    const bool written = write(file, &head, sizeof head) == sizeof head &&
                         write(file, binary, head.size) == (ssize_t)head.size;
    if (close(file) != 0 || !written || rename(draft, path) != 0) {
        unlink(draft);
        return false;
    }
    return true;
}

void duo_store_cached(const duo_device *device, const duo_source *source, cl_program program) {
    if (!device->settings->cache_folder) {
        return;
    }
    const uint64_t inputs = digest_inputs(device, source);
    size_t size;
    unsigned char *binary = binary_of(device, program, &size);
    if (!binary ||
        !write_entry(device, (header){inputs, size, digest(inputs, binary, size)}, binary)) {
        duo_log("could not keep a program in %s", device->settings->cache_folder);
    }
    free(binary);
}
