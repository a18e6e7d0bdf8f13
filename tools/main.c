/* The duosort command. */
#include "tools/command.h"
#include "tools/files/descriptors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: duosort COMMAND [OPTION]...\n"
    "\n"
    "duosort sort [OPTION]... IN OUT\n"
    "  Sorts a .npy file or a raw native-endian array of any size, stably.\n"
    "  IN or OUT may be -, and IN may equal OUT.\n"
    "  --type T            of raw keys: u8, i8, u16, i16, u32, i32, u64, i64, u128, i128,\n"
    "                      f16, bf16, f32, f64, or bytesN for strings of N bytes\n"
    "  --record-size N     bytes in each raw record\n"
    "  --key K[:desc]      a field of a .npy, or T@OFFSET in raw records; may be repeated\n"
    "  --raw               sort the bytes, even if they look like .npy or text\n"
    "  --descending        largest key first, except for a key that ends in :asc\n"
    "  --total-order       order floats by IEEE 754 totalOrder, not numerically\n"
    "  --unique            keep only the first of those that tie\n"
    "  --top K             keep only the first K of each row\n"
    "  --permutation FILE  also write each sorted key's position in its row of IN\n"
    "  --index-size N      bytes in each of those positions: 4 (the default) or 8\n"
    "  --npy-permutation   write them as .npy, not raw\n"
    "  --memory SIZE       the most to use for data, such as 200M; the rest goes on disk\n"
    "  --temp-folder DIR   where on disk; by default beside OUT\n"
    "  --backend B         auto, cpu or opencl\n"
    "  --verbose           say what ran and why\n"
    "\n"
    "duosort devices\n"
    "  Lists the CPU backend and the OpenCL devices.\n"
    "\n"
    "duosort selftest\n"
    "  Verifies every operation on the CPU and on each OpenCL device.\n"
    "\n"
    "duosort bench [--type T] [--count N] [--rounds N]\n"
    "  Times both backends beside qsort, and verifies them. N may be written 2^24.\n"
    "\n"
    "duosort tune [--type T] [--count N] [--rounds N] [--value-size N]\n"
    "  Sweeps the OpenCL device's constants, and prints the best row for DUOSORT_TARGET.\n"
    "\n"
    "duosort --help | --version\n"
    "\n"
    "The manual page, man duosort, lists the environment variables.\n";

static int flushed(int status) {
    require(fflush(stdout) == 0 && !ferror(stdout), "standard output");
    return status;
}

void show_help(void) {
    fputs(help, stdout);
    exit(flushed(EXIT_SUCCESS));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(int argc, char **argv);
    } commands[] = {{"sort", run_sort},
                    {"devices", run_devices},
                    {"selftest", run_selftest},
                    {"bench", run_bench},
                    {"tune", run_tune}};

    reserve_standard_descriptors();
    if (argc < 2) {
        fail_usage("a command is needed: sort, devices, selftest, bench or tune");
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        show_help();
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("duosort %s\n", duosort_version());
        return flushed(EXIT_SUCCESS);
    }
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return flushed(commands[i].run(argc - 1, argv + 1));
        }
    }
    fail_usage("there is no command \"%s\"", argv[1]);
}
