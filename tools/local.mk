# ---- The duosort command ----

noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = tools/workload.c tools/workload.h
libworkload_la_LIBADD = -lm

bin_PROGRAMS = duosort
duosort_SOURCES = tools/access.c tools/access.h tools/bench.c tools/command.c \
	tools/command.h tools/descriptors.c tools/descriptors.h tools/devices.c tools/draft.c \
	tools/draft.h tools/endpoint.c tools/endpoint.h tools/input.c tools/input.h tools/main.c \
	tools/output.c tools/output.h tools/progress.c tools/progress.h tools/selftest.c \
	tools/sort.c tools/stream.c tools/stream.h tools/temporary.c tools/temporary.h \
	tools/timing.c tools/timing.h tools/tune.c
duosort_LDADD = libduosort.la libworkload.la

command_tests = tests/command.sh tests/command_access.sh tests/command_drafts.sh \
	tests/command_streams.sh
TESTS += $(command_tests)
EXTRA_DIST += $(command_tests) tests/command_setup.sh
