/* The contract for host arrays on the OpenCL backend, with the device's usual row. */
#include "tests/trial.h"

static void use_opencl(void) { use_config(DUOSORT_BACKEND_OPENCL, 0, NULL); }

int main(void) {
    Suite *suite = suite_create("opencl");
    add_contract_tests(suite, use_opencl);
    return run_opencl_suite(suite);
}
