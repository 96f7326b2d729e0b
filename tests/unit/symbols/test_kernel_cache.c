/* The cache of the kernel's symbols, on a made-up /proc, /sys and /dev/shm. */
#include "symbols/process/kernel_cache.h"
#include "tests/support/run.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define BASE UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)

typedef struct {
    TestFolder *folder;
    const char *cache;
} Machine;

static void put(const Machine *machine, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(machine->folder->path, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(parent, 0700));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

/* Only the first lines are compared, so a new `name` shows whether the file was read again. */
static void put_symbols(const Machine *machine, const char *name, const char *transient)
{
    g_autoptr(GString) text = g_string_new("ffffffff81000000 T _text\n");
    for (unsigned i = 0; i < 64; i++)
        g_string_append_printf(text, "ffffffff81000%02x0 t early_%u\n", i, i);
    g_string_append_printf(text,
                           "ffffffff81001000 T %s\n"
                           "ffffffff81002000 T _etext\n"
                           "ffffffffc0000000 t transmit\t[network]\n"
                           "ffffffffc0000100 t receive\t[network]\n%s",
                           name, transient);
    put(machine, "proc/kallsyms", text->str);
}

static char *name_at(const Machine *machine, uint64_t address)
{
    g_autoptr(WeftKernelSymbols) symbols = weft_kernel_cache_read(machine->folder->path);
    const WeftSymbol *symbol = symbols ? weft_kernel_symbols_find(symbols, address) : NULL;
    g_assert_true(!symbols || (symbols->base == BASE && symbols->end == BASE + 0x2000));
    return g_strdup(symbol ? symbol->name : "");
}

#define assert_name(machine, address, expected)                                                    \
    do {                                                                                           \
        g_autofree char *found = name_at(machine, address);                                        \
        g_assert_cmpstr(found, ==, expected);                                                      \
    } while (false)

/* The cache then has `cached` where the kernel has `fresh`. */
static void set_up(Machine *machine, G_GNUC_UNUSED const void *data)
{
    machine->folder = test_folder_create();
    g_autofree char *name = g_strdup_printf("dev/shm/weft-kernel-symbols-%u", geteuid());
    machine->cache = test_folder_path(machine->folder, name);
    put(machine, "dev/shm/other", "");
    put(machine, "proc/sys/kernel/random/boot_id", "first\n");
    put(machine, "sys/module/network/initstate", "live\n");
    put_symbols(machine, "cached", "ffffffffc0010000 t bpf_prog_old\t[bpf]\n");
    assert_name(machine, BASE + 0x1010, "cached");
    put_symbols(machine, "fresh",
                "ffffffffc0001000 t bpf_prog_near\t[bpf]\n"
                "ffffffffc0010000 t bpf_prog_new\t[bpf]\n");
    assert_name(machine, BASE + 0x1010, "cached");
}

static void tear_down(Machine *machine, G_GNUC_UNUSED const void *data)
{
    test_run_destroy(test_run(ARGS("find", machine->folder->path, "-mindepth", "1", "-delete")));
    test_folder_destroy(machine->folder);
}

static void assert_private(const char *path)
{
    GStatBuf status;
    g_assert_no_errno(g_lstat(path, &status));
    g_assert_cmpuint(status.st_mode, ==, S_IFREG | 0600);
    g_assert_cmpuint(status.st_uid, ==, geteuid());
}

static void test_transient_code(Machine *machine, G_GNUC_UNUSED const void *data)
{
    assert_name(machine, MODULE + 0x10, "transmit");
    assert_name(machine, MODULE + 0x110, "receive");
    assert_name(machine, MODULE + 0x1010, "bpf_prog_near");
    assert_name(machine, MODULE + 0x10000, "bpf_prog_new");
    assert_name(machine, BASE + 0x2010, "");
}

static void test_new_boot(Machine *machine, G_GNUC_UNUSED const void *data)
{
    put(machine, "proc/sys/kernel/random/boot_id", "second\n");
    assert_name(machine, BASE + 0x1010, "fresh");
}

static void test_new_module(Machine *machine, G_GNUC_UNUSED const void *data)
{
    put(machine, "sys/module/disk/initstate", "live\n");
    assert_name(machine, BASE + 0x1010, "fresh");
}

static void test_hidden_addresses(Machine *machine, G_GNUC_UNUSED const void *data)
{
    put(machine, "proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T cached\n");
    g_assert_null(weft_kernel_cache_read(machine->folder->path));
}

static void test_privacy(Machine *machine, G_GNUC_UNUSED const void *data)
{
    assert_private(machine->cache);
    g_assert_no_errno(g_chmod(machine->cache, 0666));
    assert_name(machine, BASE + 0x1010, "fresh");
    assert_private(machine->cache);

    const char *elsewhere = test_folder_path(machine->folder, "elsewhere");
    g_assert_no_errno(g_rename(machine->cache, elsewhere));
    g_assert_no_errno(symlink(elsewhere, machine->cache));
    put_symbols(machine, "third", "");
    assert_name(machine, BASE + 0x1010, "third");
    assert_private(machine->cache);

    if (geteuid() != 0)
        return;
    g_assert_no_errno(chown(machine->cache, 65534, 65534));
    put_symbols(machine, "fourth", "");
    assert_name(machine, BASE + 0x1010, "fourth");
    assert_private(machine->cache);
}

static void test_cut_short(Machine *machine, G_GNUC_UNUSED const void *data)
{
    GStatBuf status;
    g_assert_no_errno(g_stat(machine->cache, &status));
    for (off_t size = 0; size < status.st_size - 32; size += 23) {
        g_assert_no_errno(truncate(machine->cache, size));
        assert_name(machine, BASE + 0x1010, "fresh");
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*test)(Machine *, const void *);
    } tests[] = {
        {"/kernel-cache/transient-code", test_transient_code},
        {"/kernel-cache/new-boot", test_new_boot},
        {"/kernel-cache/new-module", test_new_module},
        {"/kernel-cache/hidden-addresses", test_hidden_addresses},
        {"/kernel-cache/privacy", test_privacy},
        {"/kernel-cache/cut-short", test_cut_short},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, Machine, NULL, set_up, tests[i].test, tear_down);
    return g_test_run();
}
