/* Debug files from debuginfod: a folder serves as one server, and a mute socket as another. */
#include "symbols/elf/elf_file.h"
#include "tests/unit/symbols/bench.h"

#include <gio/gio.h>

static const char subject[] = FIXTURE("subject-gcc");
static const char other_subject[] = FIXTURE("subject-clang");

typedef struct {
    TestFolder *folder;
    const char *bare;
    unsigned stages[WEFT_DOWNLOAD_TIMED_OUT + 1];
    bool refuses;
} Setting;

static void set_up(Setting *setting, G_GNUC_UNUSED const void *data)
{
    setting->folder = test_folder_create();
    setting->bare = test_folder_path(setting->folder, "bare");
    run_tool(ARGS("objcopy", "--strip-all", subject, setting->bare));
    uint8_t id[20];
    g_autofree char *hex = weft_build_id_to_hex(id, fixture_mapping(subject, id).build_id_size);
    g_autofree char *served =
        g_build_filename(setting->folder->path, "buildid", hex, "debuginfo", NULL);
    run_tool(ARGS("install", "-D", subject, served));
    g_autofree char *server = g_strconcat("file://", setting->folder->path, NULL);
    g_setenv("DEBUGINFOD_URLS", server, TRUE);
    g_setenv("DEBUGINFOD_CACHE_PATH", test_folder_path(setting->folder, "cache"), TRUE);
    g_setenv("no_proxy", "*", TRUE);
    g_unsetenv("DEBUGINFOD_TIMEOUT");
}

static void tear_down(Setting *setting, G_GNUC_UNUSED const void *data)
{
    test_folder_destroy(setting->folder);
}

static bool watch(void *data, G_GNUC_UNUSED const char *name, WeftDownloadStage stage,
                  G_GNUC_UNUSED int64_t done, G_GNUC_UNUSED int64_t size)
{
    Setting *setting = data;
    setting->stages[stage]++;
    return !setting->refuses;
}

static bool is_named(Bench *bench, const char *path)
{
    bench_map(bench, path);
    const uint32_t stack = bench_locate(bench, BENCH_PID, fixture_symbol(subject, "update", NULL));
    return weft_stack_function(&bench->stacks, stack)->has_symbol;
}

static void test_recorder_uses_only_the_cache(Setting *setting, G_GNUC_UNUSED const void *data)
{
    const WeftFileSources live = {.is_live = true};
    g_autoptr(Bench) before = bench_create(WEFT_ARCHITECTURE_OTHER, &live);
    g_assert_false(is_named(before, setting->bare));
    g_autoptr(Bench) report =
        bench_create(WEFT_ARCHITECTURE_OTHER, &(WeftFileSources){.watch_download = watch, setting});
    g_assert_true(is_named(report, setting->bare));
    g_autoptr(Bench) after = bench_create(WEFT_ARCHITECTURE_OTHER, &live);
    g_assert_true(is_named(after, setting->bare));
}

/* It accepts connections, and never answers. */
static GSocket *serve_nothing(void)
{
    GSocket *socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(socket, any_port, FALSE, NULL) && g_socket_listen(socket, NULL));
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(socket, NULL);
    g_autofree char *server = g_strdup_printf(
        "http://127.0.0.1:%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address)));
    g_setenv("DEBUGINFOD_URLS", server, TRUE);
    return socket;
}

static void test_mute_server(Setting *setting, const void *refuses)
{
    g_autoptr(GSocket) server G_GNUC_UNUSED = serve_nothing();
    setting->refuses = refuses != NULL;
    if (!refuses)
        g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    g_autoptr(Bench) bench =
        bench_create(WEFT_ARCHITECTURE_OTHER, &(WeftFileSources){.watch_download = watch, setting});
    g_assert_false(is_named(bench, setting->bare));
    const unsigned calls = setting->stages[WEFT_DOWNLOAD_RUNNING];
    g_assert_cmpuint(setting->stages[refuses ? WEFT_DOWNLOAD_ENDED : WEFT_DOWNLOAD_TIMED_OUT], ==,
                     1);

    const char *other = test_folder_path(setting->folder, "other");
    run_tool(ARGS("objcopy", "--strip-all", other_subject, other));
    bench_map(bench, other);
    bench_locate(bench, BENCH_PID, fixture_symbol(other_subject, "update", NULL));
    g_assert_cmpuint(setting->stages[WEFT_DOWNLOAD_RUNNING], ==, calls);
}

/* Sends the subject, and then zeros for longer than the timeout, without telling the size. They
 * come fast enough for the client library, which wants 100 KiB in each second. */
static void *serve_slowly(void *server)
{
    static const char head[] = "HTTP/1.0 200 OK\r\n\r\n";
    g_autoptr(GSocket) socket = g_socket_accept(server, NULL, NULL);
    g_autoptr(GSocketConnection) connection = g_socket_connection_factory_create_connection(socket);
    GOutputStream *out = g_io_stream_get_output_stream(G_IO_STREAM(connection));
    char request[4096];
    g_assert_cmpint(g_socket_receive(socket, request, sizeof request, NULL, NULL), >, 0);
    g_autoptr(GMappedFile) file = g_mapped_file_new(subject, FALSE, NULL);
    g_output_stream_write_all(out, head, strlen(head), NULL, NULL, NULL);
    g_output_stream_write_all(out, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                              NULL, NULL, NULL);
    const size_t size = 128 << 10;
    g_autofree char *zeros = g_malloc0(size);
    for (int i = 0; i < 22 && g_output_stream_write_all(out, zeros, size, NULL, NULL, NULL); i++)
        g_usleep(G_USEC_PER_SEC / 20);
    return NULL;
}

static void test_unknown_size(Setting *setting, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GSocket) server = serve_nothing();
    g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    GThread *thread = g_thread_new("server", serve_slowly, server);
    g_autoptr(Bench) bench =
        bench_create(WEFT_ARCHITECTURE_OTHER, &(WeftFileSources){.watch_download = watch, setting});
    const bool has_name = is_named(bench, setting->bare);
    g_assert_cmpuint(setting->stages[WEFT_DOWNLOAD_TIMED_OUT], ==, 0);
    g_assert_true(has_name);
    g_thread_join(thread);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/downloads/recorder", Setting, NULL, set_up, test_recorder_uses_only_the_cache,
               tear_down);
    g_test_add("/downloads/timeout", Setting, NULL, set_up, test_mute_server, tear_down);
    g_test_add("/downloads/refusal", Setting, "refuses", set_up, test_mute_server, tear_down);
    g_test_add("/downloads/unknown-size", Setting, NULL, set_up, test_unknown_size, tear_down);
    return g_test_run();
}
