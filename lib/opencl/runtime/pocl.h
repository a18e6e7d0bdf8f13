/* What it takes to keep pocl, on which users run their tests, from aborting or giving wrong
 * results. */
#ifndef DUOSORT_POCL_H
#define DUOSORT_POCL_H

#include "lib/opencl/runtime/loader.h"

bool duo_is_pocl(const char *platform_name);

/* pocl aborts if it cannot start a thread for each CPU. */
bool duo_pocl_can_start(void);

/* The dimension of a launch along which to lay so many work-groups. */
unsigned duo_pocl_group_dimension(size_t groups);

/* pocl ignores an event in a wait list that has failed already, or waits for it for ever. So all
 * the commands of a call also wait for a user event, the *gate*, which is set once they are
 * enqueued. */
typedef struct duo_gated_commands duo_gated_commands;

duosort_status duo_close_gate(cl_context context, size_t max_commands,
                              duo_gated_commands **commands, cl_event *gate);

void duo_add_gated_command(duo_gated_commands *commands, cl_event event);

/* Lets the commands run, or fails them if `failed` says so or the first has failed already. */
void duo_open_gate(duo_gated_commands *commands, bool failed);

/* Frees what is kept for commands that have ended. */
void duo_release_gated_commands(void);

#endif
