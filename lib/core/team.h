/* The one place that starts OpenMP teams. */
#ifndef DUOSORT_TEAM_H
#define DUOSORT_TEAM_H

#include "lib/core/threads.h"

typedef struct {
    unsigned threads; /* at most */
    size_t count;
    duo_task *task;
    void *context;
} duo_task_list;

/* Runs the tasks, and returns the size of the team. Returns 0, having run none, if no second thread
 * can be had. */
unsigned duo_run_on_team(const duo_task_list *list);

#endif
