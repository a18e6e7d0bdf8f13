#include "lib/opencl/runtime/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

duo_cl_functions duo_cl;

static char failure[256];
static atomic_bool orphaned;

void duo_cl_orphan(void) { orphaned = true; }

static void open_loader(void) {
    static const struct {
        const char *name;
        size_t offset;
    } required[] = {
#define ENTRY(name) {"cl" #name, offsetof(duo_cl_functions, name)},
        DUO_CL_FUNCTIONS(ENTRY)
#undef ENTRY
    };

    pthread_atfork(NULL, NULL, duo_cl_orphan);
    /* Never closed: drivers leave threads and exit handlers behind. Android and some vendors' kits
     * install only the second name. */
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    library = library ? library : dlopen("libOpenCL.so", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(failure, sizeof failure, "no OpenCL loader: %s", dlerror());
        return;
    }
    for (size_t i = 0; i < DUO_LENGTH(required); i++) {
        const void *function = dlsym(library, required[i].name);
        if (!function) {
            snprintf(failure, sizeof failure, "the OpenCL loader has no %s", required[i].name);
            return;
        }
        memcpy((char *)&duo_cl + required[i].offset, &function, sizeof function);
    }
    const void *optional = dlsym(library, "clGetKernelSubGroupInfo");
    memcpy(&duo_cl.GetKernelSubGroupInfo, &optional, sizeof optional);
}

bool duo_cl_orphaned(void) { return orphaned; }

duosort_status duo_cl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_loader);
    if (*failure) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "%s", failure);
    }
    if (orphaned) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE,
                        "OpenCL was started before this process was forked");
    }
    return DUOSORT_OK;
}
