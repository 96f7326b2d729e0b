#include "capture/kernel/perf_event.h"

#include "capture/kernel/clock.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct perf_event_attr weft_perf_attributes(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){
        .type = type,
        .size = sizeof(struct perf_event_attr),
        .config = config,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .disabled = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = WEFT_CLOCK,
    };
}

int weft_perf_event_open(const struct perf_event_attr *attributes, int32_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

uint64_t weft_perf_event_id(int fd)
{
    uint64_t id = 0;
    ioctl(fd, PERF_EVENT_IOC_ID, &id);
    return id;
}

static bool is_permitted(WeftPerfAccess access)
{
    struct perf_event_attr attributes =
        weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.exclude_kernel = access == WEFT_PERF_OWN_USER_CODE;
    const int32_t tid = access == WEFT_PERF_WHOLE_MACHINE ? WEFT_EVERY_THREAD : 0;
    const int fd = weft_perf_event_open(&attributes, tid, sched_getcpu());
    return fd >= 0 && close(fd) == 0;
}

WeftPerfAccess weft_perf_probe(int *refusal)
{
    WeftPerfAccess access = WEFT_PERF_WHOLE_MACHINE;
    *refusal = 0;
    for (; access > WEFT_PERF_NOTHING && !is_permitted(access); access--)
        *refusal = errno;
    return access;
}

static void close_event(void *fd)
{
    close(*(int *)fd);
}

GArray *weft_perf_events_create(void)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(events, close_event);
    return events;
}

void weft_perf_event_set_enabled(int fd, bool is_enabled)
{
    ioctl(fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void weft_perf_events_set_enabled(const GArray *events, bool is_enabled)
{
    for (guint i = 0; i < events->len; i++)
        weft_perf_event_set_enabled(g_array_index(events, int, i), is_enabled);
}

void weft_perf_events_set_period(const GArray *events, uint64_t period)
{
    for (guint i = 0; i < events->len; i++)
        ioctl(g_array_index(events, int, i), PERF_EVENT_IOC_PERIOD, &period);
}
