#include "analysis/import/machine/kernel_names.h"

#include "analysis/import/machine/series/series.h"

typedef struct {
    WeftKernelNames names;
    GHashTable *table; /* the series' own */
} Recorded;

static const char *find_recorded(WeftKernelNames *names, uint64_t address)
{
    return g_hash_table_lookup(((Recorded *)names)->table,
                               &(WeftKernelNameRecord){WEFT_KERNEL_NAME_FUNCTION, address, NULL});
}

static void destroy_recorded(WeftKernelNames *names)
{
    g_hash_table_unref(((Recorded *)names)->table);
    g_free(names);
}

void weft_machine_set_kernel_names(WeftMachine *machine, WeftKernelNames *names)
{
    machine->trace->events->kernel_names = names;
}

void weft_pass_keep_kernel_names(WeftMachine *machine)
{
    if (!machine->trace->events || machine->trace->events->kernel_names ||
        g_hash_table_size(machine->series->kernel_names) == 0)
        return;
    const Recorded recorded = {{find_recorded, destroy_recorded},
                               g_hash_table_ref(machine->series->kernel_names)};
    weft_machine_set_kernel_names(machine, g_memdup2(&recorded, sizeof recorded));
}
