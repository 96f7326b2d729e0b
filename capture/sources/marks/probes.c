#include "capture/sources/marks/probes.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/uprobes.h"
#include "format/error.h"
#include "symbols/disasm/function_sites.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A hit takes its thread 1 to 5 microseconds, so this many a second take up to 5% of a CPU. */
#define MAX_HITS_PER_SECOND 10000
/* A burst of fewer hits than this costs too little to matter. */
#define MIN_NOTABLE_HITS 400

typedef struct {
    char *name;
    bool is_frame;
    int fd;
    WeftFunctionSites sites;
    uint64_t recent_hits;
    bool has_warned;
} Probe;

/* One tracepoint. */
typedef struct {
    GArray *hits;
    uint32_t kinds;
    Probe *probe;
    WeftEventField tid;
    WeftEventField sp;
} Event;

struct WeftProbes {
    GPtrArray *probes;
    GPtrArray *events;
    GArray *hits;
};

static void probe_destroy(gpointer data)
{
    Probe *probe = data;
    if (probe->fd >= 0)
        close(probe->fd);
    weft_function_sites_deinit(&probe->sites);
    g_free(probe->name);
    g_free(probe);
}

/* The program that is recorded, or NULL. */
static char *find_program(const WeftRecordOptions *options)
{
    if (options->pid_count > 0)
        return g_strdup_printf("/proc/%d/exe", options->pids[0]);
    const char *program = options->command.argv ? options->command.argv[0] : NULL;
    if (program && strchr(program, '/'))
        return g_canonicalize_filename(program, NULL);
    return program ? g_find_program_in_path(program) : NULL;
}

/* Splits FILE:FUNCTION, where a C++ name has its colons in pairs. Returns the file, or NULL. */
static char *split_request(const WeftRecordOptions *options, const char *request, char **name)
{
    const char *colon = strchr(request, ':');
    const bool has_file = colon && colon[1] != ':';
    *name = g_strdup(has_file ? colon + 1 : request);
    if (has_file)
        return g_strndup(request, (gsize)(colon - request));
    const char *directory = options->command.directory;
    const char *program = options->command.argv ? options->command.argv[0] : "";
    if (options->pid_count == 0 && directory && strchr(program, '/') && *program != '/')
        return g_build_filename(directory, program, NULL);
    return find_program(options);
}

static void explain_absence(const Probe *probe, const char *path, GError **error)
{
    GPtrArray *near = probe->sites.near_names;
    g_autoptr(GString) text = g_string_new(NULL);
    if (probe->sites.is_inlined)
        g_string_printf(
            text,
            "`%s` is inlined wherever %s calls it, so it has no code to probe. Probe its "
            "caller, give it __attribute__((noinline)), or mark it with weft.h.",
            probe->name, path);
    else
        g_string_printf(text,
                        "%s has no function `%s`: it may be inlined, stripped or in a library. For "
                        "one in another file, write FILE:FUNCTION.",
                        path, probe->name);
    for (guint i = 0; i < near->len; i++)
        g_string_append_printf(text, "%s%s%s", i ? ", " : " Near matches: ", (char *)near->pdata[i],
                               i + 1 == near->len ? "." : "");
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH, text->str);
}

static bool find_function(Probe *probe, const char *path, GError **error)
{
    if (!path) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "There is no program to look for `%s` in. Check the command, or write "
                    "FILE:FUNCTION.",
                    probe->name);
        return false;
    }
    if (weft_function_sites_init(&probe->sites, path, probe->name))
        probe->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (probe->fd < 0)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "Cannot look for `%s` in %s, which is not a binary that can be read. Name the "
                    "file that has the function, as FILE:FUNCTION.",
                    probe->name, path);
    else if (probe->sites.entries->len == 0)
        explain_absence(probe, path, error);
    return probe->fd >= 0 && probe->sites.entries->len > 0;
}

static bool add_probes(WeftProbes *probes, const WeftRecordOptions *options, bool is_frame,
                       WeftOutput *output, GError **error)
{
    const char *const *first = is_frame ? options->frames : options->probes;
    for (const char *const *request = first; request && *request; request++) {
        if (g_strv_contains(request + 1, *request))
            continue;
        Probe *probe = g_new(Probe, 1);
        *probe = (Probe){.is_frame = is_frame, .fd = -1};
        g_ptr_array_add(probes->probes, probe);
        g_autofree char *path = split_request(options, *request, &probe->name);
        if (!find_function(probe, path, error))
            return false;
        if (!is_frame && probe->sites.jumps_out)
            weft_output_warn(
                output,
                "`%s` can end with a jump to a library or through a pointer, and its "
                "zones leave that last call out. -fno-optimize-sibling-calls keeps it in.",
                probe->name);
    }
    return true;
}

WeftProbes *weft_probes_create(const WeftRecordOptions *options, WeftOutput *output, GError **error)
{
    WeftProbes *probes = g_new(WeftProbes, 1);
    *probes = (WeftProbes){
        .probes = g_ptr_array_new_with_free_func(probe_destroy),
        .events = g_ptr_array_new_with_free_func(g_free),
        .hits = g_array_new(FALSE, FALSE, sizeof(WeftProbeHit)),
    };
    if (!add_probes(probes, options, true, output, error) ||
        !add_probes(probes, options, false, output, error))
        g_clear_pointer(&probes, weft_probes_destroy);
    return probes;
}

void weft_probes_destroy(WeftProbes *probes)
{
    g_ptr_array_unref(probes->probes);
    g_ptr_array_unref(probes->events);
    g_array_unref(probes->hits);
    g_free(probes);
}

static bool has_offset(const GArray *offsets, uint64_t offset)
{
    for (guint i = 0; i < offsets->len; i++) {
        if (g_array_index(offsets, uint64_t, i) == offset)
            return true;
    }
    return false;
}

static uint32_t kinds_at(const Probe *probe, uint64_t offset)
{
    if (probe->is_frame)
        return WEFT_HIT_FRAME;
    return (has_offset(probe->sites.entries, offset) ? WEFT_HIT_ENTRY : 0U) |
           (has_offset(probe->sites.exits, offset) ? WEFT_HIT_EXIT : 0U);
}

static void note_hit(const WeftPageEvent *raw, void *data)
{
    const Event *event = data;
    const WeftProbeHit hit = {
        raw->time, weft_event_read(event->sp, raw->data, raw->size), event->probe->name,
        (int32_t)weft_event_read(event->tid, raw->data, raw->size), event->kinds};
    g_array_append_val(event->hits, hit);
    event->probe->recent_hits++;
}

/* Makes one event of those offsets that have exactly these kinds, if there are any. */
static bool define_event(WeftProbes *probes, WeftTracer *tracer, const char *group, Probe *probe,
                         uint32_t kinds)
{
    const GArray *offsets = kinds == WEFT_HIT_EXIT ? probe->sites.exits : probe->sites.entries;
    g_autofree char *name =
        g_strdup_printf("%s_%u", kinds == WEFT_HIT_EXIT ? "exit" : "entry", probes->events->len);
    for (guint i = 0; i < offsets->len; i++) {
        const uint64_t offset = g_array_index(offsets, uint64_t, i);
        if (kinds_at(probe, offset) == kinds &&
            !weft_uprobes_add(group, name, probe->fd, offset, "sp=$stack:u64"))
            return false;
    }
    WeftTracefsEvent *tracepoint = weft_tracefs_event_load(group, name);
    if (!tracepoint)
        return true;
    Event *event = g_new(Event, 1);
    *event = (Event){probes->hits, kinds, probe, weft_tracefs_event_field(tracepoint, "common_pid"),
                     weft_tracefs_event_field(tracepoint, "sp")};
    g_ptr_array_add(probes->events, event);
    /* Added first, its events also go into the file. */
    return weft_tracer_add_event(tracer, tracepoint, NULL) &&
           weft_tracer_intercept(tracer, tracepoint, NULL, note_hit, event);
}

bool weft_probes_start(WeftProbes *probes, WeftTracer *tracer, const char *instance_name,
                       GError **error)
{
    static const uint32_t kinds[] = {WEFT_HIT_FRAME, WEFT_HIT_ENTRY, WEFT_HIT_EXIT,
                                     WEFT_HIT_ENTRY | WEFT_HIT_EXIT};
    if (probes->probes->len == 0)
        return true;
    g_autofree char *group = weft_uprobes_group(instance_name);
    for (guint i = 0; i < probes->probes->len; i++) {
        Probe *probe = probes->probes->pdata[i];
        for (size_t k = 0; k < (probe->is_frame ? 1 : G_N_ELEMENTS(kinds)); k++) {
            if (define_event(probes, tracer, group, probe, kinds[k]))
                continue;
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                        "The kernel refuses to probe `%s` (%s). That takes Linux 5.4 with "
                        "CONFIG_UPROBE_EVENTS; marks from weft.h work without.",
                        probe->name, g_strerror(errno));
            return false;
        }
    }
    return true;
}

GArray *weft_probes_hits(WeftProbes *probes)
{
    return probes->hits;
}

void weft_probes_check_rates(WeftProbes *probes, int64_t duration, WeftOutput *output)
{
    for (guint i = 0; i < probes->probes->len; i++) {
        Probe *probe = probes->probes->pdata[i];
        const double rate =
            (double)probe->recent_hits * WEFT_CLOCK_SECOND / (double)MAX(duration, 1);
        if (!probe->has_warned && probe->recent_hits >= MIN_NOTABLE_HITS &&
            rate > MAX_HITS_PER_SECOND) {
            probe->has_warned = true;
            weft_output_warn(
                output,
                "The probes on `%s` fired %.0f times a second, at some microseconds each, "
                "which distorts the run. Its calls are still counted; for its times, "
                "probe a caller or mark it with weft.h.",
                probe->name, rate);
        }
        probe->recent_hits = 0;
    }
}
