/* The contract for host arrays on the OpenCL backend, with the device's usual row. */
#include "tests/support/trial.h"

static void use_opencl(void) { use_backend(DUOSORT_BACKEND_OPENCL, 0); }

static void before_each(void) { keep_fixture(use_opencl); }

static void add_tests(void) { add_contract(); }

int main(void) {
    return run_suite(
        (test_suite){"opencl", ON_EVERY_DEVICE, before_each, clear_fixture, add_tests});
}
