/* Who may use a file: its owner, group, mode, ACL and other extended attributes. */
#ifndef DUOSORT_ACCESS_H
#define DUOSORT_ACCESS_H

#include "tools/files/endpoint.h"

/* Gives the private file at `descriptor` the access of `original`, and at no step more. Ends the
 * program if anybody would gain or lose access. */
void copy_access(const endpoint *original, int descriptor);

#endif
