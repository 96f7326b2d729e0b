/* libFuzzer's entry points. WEFT_FUZZ_TARGET names the target, and WEFT_FUZZ_SEEDS a folder into
 * which to write its seeds first. */
#include "tests/fuzz/targets.h"

#include <signal.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const FuzzTarget *target;

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    target->add_seeds(seeds);
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        g_autoptr(GError) error = NULL;
        g_file_set_contents(path, g_bytes_get_data(seeds->pdata[i], NULL),
                            (gssize)g_bytes_get_size(seeds->pdata[i]), &error);
        g_assert_no_error(error);
    }
}

/* GLib ends with a trap after a fatal message, and libFuzzer would not save the input for that. */
static void abort_on_trap(G_GNUC_UNUSED int number)
{
    abort();
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED const int *argc, G_GNUC_UNUSED char ***argv)
{
    target = fuzz_targets;
    while (target->name && g_strcmp0(target->name, g_getenv("WEFT_FUZZ_TARGET")) != 0)
        target++;
    if (!target->name) {
        g_printerr("The targets are:\n");
        for (target = fuzz_targets; target->name; target++)
            g_printerr("  %s\n", target->name);
        exit(2);
    }
    g_unsetenv("DEBUGINFOD_URLS");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    signal(SIGTRAP, abort_on_trap);
    if (g_getenv("WEFT_FUZZ_SEEDS"))
        write_seeds(g_getenv("WEFT_FUZZ_SEEDS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(data, size);
    return 0;
}
