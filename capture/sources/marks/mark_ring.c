#include "capture/sources/marks/mark_ring.h"

#include "capture/kernel/clock.h"

#include <sys/shm.h>
#include <unistd.h>

/* A mark that stays half written for this long belongs to a thread that was killed or stopped. */
#define MAX_WRITING_TIME WEFT_CLOCK_SECOND

struct WeftMarkRing {
    struct weft_ring *shared;
    char *setting;
    uint64_t next;
    uint64_t freed;
    uint64_t skipped;
    uint64_t reported_losses;
    int64_t stuck_since; /* or 0 */
};

WeftMarkRing *weft_mark_ring_create(const WeftUser *user)
{
    const int id = shmget(IPC_PRIVATE, sizeof(struct weft_ring), SHM_NORESERVE | 0600);
    struct weft_ring *shared = shmat(id, NULL, 0);
    if (user)
        shmctl(id, IPC_SET,
               &(struct shmid_ds){.shm_perm = {.uid = user->uid, .gid = user->gid, .mode = 0600}});
    /* Linux lets others attach to a removed segment for as long as it has a user. */
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)shared == -1)
        return NULL;
    shared->magic = WEFT_RING_MAGIC;
    if (readlink("/proc/self/ns/pid", shared->pid_namespace, sizeof shared->pid_namespace - 1) < 0)
        shared->pid_namespace[0] = '\0';
    WeftMarkRing *ring = g_new0(WeftMarkRing, 1);
    ring->shared = shared;
    ring->setting = g_strdup_printf(WEFT_RING_VARIABLE "=%d", id);
    return ring;
}

void weft_mark_ring_destroy(WeftMarkRing *ring)
{
    shmdt(ring->shared);
    g_free(ring->setting);
    g_free(ring);
}

const char *weft_mark_ring_setting(const WeftMarkRing *ring)
{
    return ring->setting;
}

bool weft_mark_ring_take(WeftMarkRing *ring, int64_t now, struct weft_ring_slot *mark)
{
    struct weft_ring *shared = ring->shared;
    while (ring->next - ring->freed < WEFT_RING_SLOTS &&
           ring->next < __atomic_load_n(&shared->claimed, __ATOMIC_RELAXED)) {
        const struct weft_ring_slot *slot = &shared->slots[ring->next % WEFT_RING_SLOTS];
        if (__atomic_load_n(&slot->turn, __ATOMIC_ACQUIRE) == ring->next + 1) {
            *mark = *slot;
            mark->name[sizeof mark->name - 1] = '\0';
            ring->next++;
            ring->stuck_since = 0;
            return true;
        }
        ring->stuck_since = ring->stuck_since ? ring->stuck_since : now;
        if (now - ring->stuck_since < MAX_WRITING_TIME)
            break;
        ring->next++;
        ring->skipped++;
    }
    ring->freed = ring->next;
    __atomic_store_n(&shared->taken, ring->freed, __ATOMIC_RELEASE);
    return false;
}

bool weft_mark_ring_has_lost(WeftMarkRing *ring)
{
    const uint64_t before = ring->reported_losses;
    ring->reported_losses = __atomic_load_n(&ring->shared->lost, __ATOMIC_RELAXED) + ring->skipped;
    return ring->reported_losses != before;
}

bool weft_mark_ring_has_foreign_pids(const WeftMarkRing *ring)
{
    return __atomic_load_n(&ring->shared->strangers, __ATOMIC_RELAXED) > 0;
}
