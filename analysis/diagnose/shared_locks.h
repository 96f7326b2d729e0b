/* For a caller who shows both the findings and the locks, whose holders take long to find. */
#pragma once

#include "analysis/query/scope.h"

/* As weft_scope_findings(). Unless `locks` is NULL, or the findings rest on other waits than the
 * scope's, it also sets `*locks` to what weft_scope_locks() gives for the held locks. */
GArray *weft_scope_findings_and_locks(const WeftScope *scope, GArray **locks);
