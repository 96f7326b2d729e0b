/* Lets the report link in a tree without the diagnosis. */
#include "analysis/diagnose/finding.h"

const char *weft_cause_name(WeftCause cause)
{
    (void)cause;
    g_assert_not_reached();
}

GArray *weft_scope_findings(const WeftScope *scope)
{
    (void)scope;
    return g_array_new(FALSE, FALSE, sizeof(WeftFinding));
}
