/* Writes the events of a trace.dat as a Perfetto trace, one for one.
 * usage: make_pftrace INPUT OUTPUT plain|compact|deflated */
#include "analysis/import/load.h"
#include "tests/support/pftrace.h"

/* Events in a bundle, and bytes in a compressed packet: about what traced writes. */
#define BUNDLE_SIZE 1000
#define COMPRESSED_SIZE (1 << 20)

int main(int argc, char **argv)
{
    if (argc != 4) {
        g_printerr("usage: %s INPUT OUTPUT plain|compact|deflated\n", argv[0]);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load(argv[1], NULL, &error);
    if (trace) {
        const PftraceForm form = g_str_equal(argv[3], "plain") ? PFTRACE_PLAIN : PFTRACE_COMPACT;
        g_autoptr(GBytes) packets = pftrace_from_events(trace, form, BUNDLE_SIZE);
        g_autoptr(GBytes) file = g_str_equal(argv[3], "deflated")
                                     ? pftrace_compress(packets, false, COMPRESSED_SIZE)
                                     : g_bytes_ref(packets);
        g_file_set_contents(argv[2], g_bytes_get_data(file, NULL), (gssize)g_bytes_get_size(file),
                            &error);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
