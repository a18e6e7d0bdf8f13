# ---- The duosort command ----

noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = tools/workload.c tools/workload.h
libworkload_la_LIBADD = -lm

bin_PROGRAMS = duosort
duosort_SOURCES = \
	tools/bench.c tools/command.c tools/command.h tools/devices.c tools/main.c \
	tools/progress.c tools/progress.h tools/selftest.c tools/selftest.h \
	tools/selftest_tables.c tools/task.h tools/timing.c tools/timing.h tools/tune.c
duosort_SOURCES += \
	tools/files/access.c tools/files/access.h tools/files/descriptors.c \
	tools/files/descriptors.h tools/files/draft.c tools/files/draft.h tools/files/endpoint.c \
	tools/files/endpoint.h tools/files/input.c tools/files/input.h tools/files/output.c \
	tools/files/output.h tools/files/spill.c tools/files/spill.h tools/files/stream.c \
	tools/files/stream.h tools/files/temporary.c tools/files/temporary.h
format_sources = \
	tools/formats/literal.c tools/formats/literal.h tools/formats/npy.c tools/formats/npy.h \
	tools/formats/text.c tools/formats/text.h
duosort_SOURCES += $(format_sources) \
	tools/sort/batch.c tools/sort/batch.h tools/sort/contents.c tools/sort/contents.h \
	tools/sort/encoding.c tools/sort/encoding.h tools/sort/endpoints.c tools/sort/endpoints.h \
	tools/sort/job.h tools/sort/keys.c tools/sort/keys.h tools/sort/memory.c \
	tools/sort/memory.h tools/sort/merge.c tools/sort/merge.h tools/sort/options.c \
	tools/sort/options.h tools/sort/passes.c tools/sort/passes.h tools/sort/result.c \
	tools/sort/result.h tools/sort/runs.c tools/sort/runs.h tools/sort/sort.c \
	tools/sort/sorter.c tools/sort/sorter.h tools/sort/source.c tools/sort/source.h \
	tools/sort/transposer.c tools/sort/transposer.h
duosort_LDADD = libduosort.la libworkload.la

nobase_dist_doc_DATA += docs/command.md

command_tests = tests/command_numpy.sh tests/command.sh tests/command_access.sh \
	tests/command_drafts.sh tests/command_runs.sh tests/command_streams.sh
TESTS += $(command_tests)
EXTRA_DIST += $(command_tests) tests/command_setup.sh tests/command/arrays.py tests/command/large.py \
	tests/command/records.py tests/command/refusals.py tests/command/support.py

check_PROGRAMS += tests/command/cgroups
tests_command_cgroups_SOURCES = tests/command/cgroups.c tools/sort/memory.c
tests_command_cgroups_LDADD =

# For scripts/fuzz, which starts from the headers in that file.
EXTRA_PROGRAMS += tests/command/fuzz_header
EXTRA_DIST += tests/command/headers.txt
tests_command_fuzz_header_SOURCES = tests/command/fuzz_header.c $(format_sources)
tests_command_fuzz_header_LDFLAGS = -fsanitize=fuzzer
tests_command_fuzz_header_LDADD =
