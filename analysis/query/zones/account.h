/* Where the time of some zones went, and what made one of them slower than is typical.
 *
 * Every wait counts here, whether or not a CPU stood idle meanwhile. While a zone's thread waits
 * for another, the zone's critical path runs through that one, and returns when the wait ends. */
#pragma once

#include "analysis/query/wait_holders.h"
#include "analysis/query/zones/zones.h"

typedef enum {
    WEFT_ACTIVITY_RUNNING,
    WEFT_ACTIVITY_QUEUED, /* runnable; its reason tells whether it was throttled */
    WEFT_ACTIVITY_BLOCKED,
    WEFT_ACTIVITY_UNKNOWN,
} WeftActivityKind;

/* One way to spend time. */
typedef struct {
    uint32_t kind;   /* WeftActivityKind */
    uint32_t reason; /* WeftReason */
    uint32_t lock;   /* or WEFT_NONE */
    uint32_t thread; /* whose it is; WEFT_NONE for the zones' own threads */
    int64_t time;    /* in the mean zone */
} WeftActivityShare;

typedef struct WeftZoneAccount WeftZoneAccount;

/* `zones` are const WeftZone *, and may be none. The trace must outlive the account. */
WeftZoneAccount *weft_zone_account_create(const WeftTrace *trace, const GPtrArray *zones);
void weft_zone_account_destroy(WeftZoneAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftZoneAccount, weft_zone_account_destroy)

/* A function, with its callees, or an activity other than running. */
typedef struct {
    uint32_t function; /* or WEFT_NONE */
    WeftActivityShare activity;
    int64_t slow_time; /* in the mean zone of each kind */
    int64_t typical_time;
} WeftZoneDifference;

/* WeftZoneDifference rows for what takes longer in the slow zones, the largest difference first. A
 * function is left out if its caller or callee tells the same more clearly. */
GArray *weft_zone_accounts_compare(const WeftZoneAccount *slow, const WeftZoneAccount *typical);

/* A stretch of a zone's critical path, with all others like it. */
typedef struct {
    WeftActivityShare activity;
    uint32_t stack; /* up to the function that ran or waited most; or WEFT_STACK_NONE */
    uint32_t other; /* who mostly held the CPU, or ended the wait; or WEFT_NONE */
} WeftZoneStep;

#define WEFT_MAX_ZONE_STEPS 3
#define WEFT_MAX_ZONE_HOLDERS 3

typedef struct {
    WeftZoneStep cause; /* what the zone's own thread spent the most extra time on */
    int64_t typical_time;
    WeftZoneStep second;  /* the next largest; it has no time unless it matters too */
    uint32_t waker_stack; /* where `cause.other` ended the wait; or WEFT_STACK_NONE */
    /* If it waited for a lock: those that held it longest, the first of which is `cause.other`;
     * how many held it in all; and for how long nobody is known to have. */
    WeftHolder holders[WEFT_MAX_ZONE_HOLDERS];
    uint32_t holder_count;
    int64_t unknown_holder_time;
    /* If it waited for other threads: what the path through those consists of, largest first. */
    WeftZoneStep path[WEFT_MAX_ZONE_STEPS];
    uint32_t step_count;
} WeftZoneExplanation;

void weft_zone_explain(const WeftZone *zone, const WeftZoneAccount *typical,
                       WeftZoneExplanation *explanation);

/* The names used in JSON: "running", "preempted", "blocked", "unknown", or a reason's. */
const char *weft_activity_name(const WeftActivityShare *activity);
