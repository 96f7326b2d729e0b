#include "capture/stacks/addresses.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/procfs.h"

/* For each process. A program with a lock in every object would otherwise grow the file and the
 * recorder without end; an address past the limit only goes without a name. */
#define MAX_FUTEXES 16384
#define MAX_WRITTEN 4096
/* Addresses met once are forgotten in batches of this many, which a contended one outlasts. */
#define MAX_CANDIDATES 4096

typedef struct {
    GHashTable *futexes; /* sets of addresses */
    GHashTable *written;
    GHashTable *candidates;
    GStrv maps;        /* the lines of /proc/PID/maps; NULL if never read */
    int64_t maps_time; /* when they were read */
    GStrv saved_maps;  /* those noted while unwinding was held back; NULL until needed */
} Process;

struct WeftAddresses {
    WeftUnwinder *unwinder;
    WeftHelper *helper;
    WeftOutput *output;
    GHashTable *saved_maps;
    GHashTable *processes;
};

static void destroy_process(void *data)
{
    Process *process = data;
    g_hash_table_unref(process->futexes);
    g_hash_table_unref(process->written);
    g_hash_table_unref(process->candidates);
    g_strfreev(process->maps);
    g_strfreev(process->saved_maps);
    g_free(process);
}

WeftAddresses *weft_addresses_create(WeftUnwinder *unwinder, WeftHelper *helper, WeftOutput *output,
                                     GHashTable *saved_maps)
{
    WeftAddresses *addresses = g_new(WeftAddresses, 1);
    *addresses = (WeftAddresses){unwinder, helper, output, saved_maps,
                                 weft_id_table_create(destroy_process)};
    return addresses;
}

void weft_addresses_destroy(WeftAddresses *addresses)
{
    g_hash_table_unref(addresses->processes);
    g_free(addresses);
}

static Process *get_process(WeftAddresses *addresses, int32_t pid)
{
    Process *process = weft_id_table_find(addresses->processes, pid);
    if (!process) {
        process = g_new0(Process, 1);
        process->futexes = g_hash_table_new(NULL, NULL);
        process->written = g_hash_table_new(NULL, NULL);
        process->candidates = g_hash_table_new(NULL, NULL);
        weft_id_table_put(addresses->processes, pid, process);
    }
    return process;
}

/* Returns whether one of the lines holds the address. */
static bool map_from_lines(WeftAddresses *addresses, GStrv lines, const WeftAddressUse *use)
{
    for (char **line = lines; line && *line; line++) {
        WeftMapping mapping;
        if (weft_mapping_parse(*line, &mapping) && use->address >= mapping.start &&
            use->address < mapping.end) {
            if (!mapping.is_executable)
                weft_unwinder_map(addresses->unwinder, use->pid, &mapping);
            return true;
        }
    }
    return false;
}

/* perf reports only mappings of code. /proc has the rest, but as it is now and not as it was at
 * the time, so the unwinder is told of nothing but the one range of data that it lacks. */
static void find_mapping(WeftAddresses *addresses, Process *process, const WeftAddressUse *use)
{
    if (process->maps_time < use->time) {
        process->maps_time = weft_clock_now();
        g_autofree char *text = weft_helper_read(addresses->helper, WEFT_HELPER_MAPS, use->pid);
        if (text && *text) {
            g_strfreev(process->maps);
            process->maps = g_strsplit(text, "\n", 0);
        }
    }
    if (map_from_lines(addresses, process->maps, use))
        return;
    const char *saved = weft_id_table_find(addresses->saved_maps, use->pid);
    if (saved && !process->saved_maps)
        process->saved_maps = g_strsplit(saved, "\n", 0);
    map_from_lines(addresses, process->saved_maps, use);
}

static void describe(WeftAddresses *addresses, Process *process, const WeftAddressUse *use)
{
    WeftAddressRecord record = weft_unwinder_describe(addresses->unwinder, use->pid, use->address);
    if (record.region == WEFT_REGION_UNKNOWN) {
        find_mapping(addresses, process, use);
        record = weft_unwinder_describe(addresses->unwinder, use->pid, use->address);
    }
    record.time = use->time;
    record.pid = use->kernel_pid;
    weft_output_add(addresses->output, &(WeftRecord){WEFT_RECORD_ADDRESS, .address = record});
}

static bool is_described(const Process *process, const void *key)
{
    return g_hash_table_contains(process->futexes, key) ||
           g_hash_table_contains(process->written, key);
}

void weft_addresses_note_futex(WeftAddresses *addresses, const WeftAddressUse *use)
{
    Process *process = get_process(addresses, use->pid);
    void *key = GSIZE_TO_POINTER(use->address);
    if (is_described(process, key) || g_hash_table_size(process->futexes) >= MAX_FUTEXES)
        return;
    g_hash_table_add(process->futexes, key);
    describe(addresses, process, use);
}

void weft_addresses_note_write(WeftAddresses *addresses, const WeftAddressUse *use)
{
    Process *process = get_process(addresses, use->pid);
    void *key = GSIZE_TO_POINTER(use->address);
    if (is_described(process, key) || g_hash_table_size(process->written) >= MAX_WRITTEN)
        return;
    if (g_hash_table_size(process->candidates) >= MAX_CANDIDATES)
        g_hash_table_remove_all(process->candidates);
    const bool is_first_time = g_hash_table_add(process->candidates, key);
    if (is_first_time)
        return;
    g_hash_table_add(process->written, key);
    describe(addresses, process, use);
}

void weft_addresses_forget(WeftAddresses *addresses, int32_t pid)
{
    weft_id_table_remove(addresses->processes, pid);
}
