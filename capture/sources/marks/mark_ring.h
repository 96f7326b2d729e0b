/* The recorder's end of the shared memory that weft.h writes its marks to. The kernel frees it with
 * its last user, and nothing in it is trusted. */
#pragma once

#include "capture/target/user.h"

#define WEFT_DISABLE
#include "include/weft.h"

typedef struct WeftMarkRing WeftMarkRing;

/* `user` is who the command runs as, or NULL. Returns NULL where there is no shared memory. */
WeftMarkRing *weft_mark_ring_create(const WeftUser *user);
void weft_mark_ring_destroy(WeftMarkRing *ring);

/* The NAME=VALUE by which a program finds it. */
const char *weft_mark_ring_setting(const WeftMarkRing *ring);

/* Copies the next mark. Its room is freed when this returns false. */
bool weft_mark_ring_take(WeftMarkRing *ring, int64_t now, struct weft_ring_slot *mark);

/* Whether marks were lost since the last call. */
bool weft_mark_ring_has_lost(WeftMarkRing *ring);
bool weft_mark_ring_has_foreign_pids(const WeftMarkRing *ring);
