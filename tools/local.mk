# ---- The duosort command ----

noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = tools/workload.c tools/workload.h
libworkload_la_LIBADD = -lm

bin_PROGRAMS = duosort
duosort_SOURCES = tools/bench.c tools/command.c tools/command.h tools/devices.c tools/files.c \
	tools/files.h tools/main.c tools/progress.c tools/progress.h tools/selftest.c tools/sort.c \
	tools/timing.c tools/timing.h tools/tune.c
duosort_LDADD = libduosort.la libworkload.la
