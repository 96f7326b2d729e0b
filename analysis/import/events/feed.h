/* Passes ftrace's events to the machine. It sorts out what several buffers recorded twice, and
 * joins each kernel stack to the event before it. */
#pragma once

#include "analysis/import/machine/machine.h"

/* Frames. The kernel stores fewer. */
#define WEFT_MAX_KERNEL_FRAMES 256

typedef struct WeftFeed WeftFeed;

WeftFeed *weft_feed_create(WeftMachine *machine);
void weft_feed_destroy(WeftFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFeed, weft_feed_destroy)

/* `buffer` tells tracefs instances apart. Every CPU here is below WEFT_MAX_CPUS. */
void weft_feed_event(WeftFeed *feed, uint32_t buffer, const WeftSchedEvent *event);
void weft_feed_compact(WeftFeed *feed, const WeftCompactEvent *events, size_t count);

void weft_feed_loss(WeftFeed *feed, uint32_t cpu, uint64_t count);

/* Whether a stack that came next on `cpu` would say where a thread blocked or woke another. */
bool weft_feed_wants_stack(const WeftFeed *feed, uint32_t cpu);

/* A kernel frame. Without a name, it is known by its address. */
uint32_t weft_feed_add_frame(WeftFeed *feed, WeftName function, uint64_t address);

/* The frames are innermost first. */
void weft_feed_stack(WeftFeed *feed, uint32_t cpu, const uint32_t *frames, size_t count);
