#include "capture/target/descendants.h"

#include "capture/kernel/procfs.h"

#include <signal.h>
#include <unistd.h>

uint32_t weft_descendants_signal(int signal_number, bool (*spares)(const char *name))
{
    g_autoptr(GArray) threads = weft_proc_all_threads();
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    g_hash_table_add(family, GINT_TO_POINTER(getpid()));
    for (guint known = 0; known < g_hash_table_size(family);) {
        known = g_hash_table_size(family);
        for (guint i = 0; i < threads->len; i++) {
            const WeftProcThread *thread = &g_array_index(threads, WeftProcThread, i);
            if (g_hash_table_contains(family, GINT_TO_POINTER(thread->parent_pid)) &&
                g_hash_table_add(family, GINT_TO_POINTER(thread->pid)) &&
                !(spares && spares(thread->name)))
                kill(thread->pid, signal_number);
        }
    }
    return g_hash_table_size(family) - 1;
}
