/* What part the threads play, judged by which code runs beside which. */
#pragma once

#include "analysis/diagnose/study.h"

WeftRoles *weft_roles_create(const WeftStudy *study);
void weft_roles_destroy(WeftRoles *roles);

/* Whether this call path is one that runs while no other thread works, although its thread at other
 * times has company. A straggler or a pipeline stage runs the same code with and without. */
bool weft_roles_is_serial(const WeftRoles *roles, uint32_t thread, uint32_t stack);

/* Whether `other` does the kind of work that `thread` is doing in this function. */
bool weft_roles_are_peers(const WeftRoles *roles, uint32_t thread, uint32_t other,
                          uint32_t function);
