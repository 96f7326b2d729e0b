/* Which tasks root's helper may open on behalf of the recorder, which it does not trust. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What the user asked to record. */
typedef struct {
    bool is_whole_machine;
    const int32_t *ids; /* of processes or their threads; their descendants count too */
    size_t id_count;
    const char *cgroup; /* or NULL */
    uid_t user;         /* whose orphans the recorder adopts from its command */
} WeftTargets;

typedef struct WeftConfinement WeftConfinement;

/* Call it in the recorder, while that is still root. */
WeftConfinement *weft_confinement_create(const WeftTargets *targets);
void weft_confinement_destroy(WeftConfinement *confinement);

/* `task` is an open /proc/TID, which stays with one task even if the id is used again. Asking after
 * a file was opened by its path therefore also shows that the file is that task's. */
bool weft_confinement_admits(WeftConfinement *confinement, int task);
