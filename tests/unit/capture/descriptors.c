/* The history of descriptors, against a simulated process that keeps reusing them. */
#include "capture/kernel/descriptor.h"
#include "capture/sources/descriptors/calls.h"
#include "capture/sources/descriptors/history.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID 7
#define FD_COUNT 4
#define STEP 10000
#define STEP_COUNT 2000

typedef struct {
    GRand *random;
    WeftDescriptorHistory *history;
    bool has_paths;
    int64_t now;
    int files[FD_COUNT]; /* the number of the file that each has open */
    int last_file;
    GArray *unheard;   /* WeftDescriptorEvent: still in the kernel's buffers */
    GHashTable *truth; /* from the time of each wait that has no name yet to its file */
    guint waits;
} World;

static void happen(World *world, WeftDescriptorChange change, int32_t fd, int64_t value, char *text)
{
    WeftDescriptorEvent event = {world->now += STEP, change, PID, PID, PID, fd, value, NULL};
    event.text = text;
    g_array_append_val(world->unheard, event);
}

static void act(World *world)
{
    const int32_t fd = g_rand_int_range(world->random, 0, FD_COUNT);
    const int choice = g_rand_int_range(world->random, 0, 20);
    if (choice > 1) {
        happen(world, choice % 2 ? WEFT_DESCRIPTOR_WAIT : WEFT_DESCRIPTOR_SYNC, fd,
               world->now + STEP, NULL);
        g_hash_table_insert(world->truth, GSIZE_TO_POINTER(world->now),
                            GINT_TO_POINTER(world->files[fd]));
        world->waits++;
        if (choice % 2 == 0)
            happen(world, WEFT_DESCRIPTOR_RETURN, 0, 0, NULL);
        return;
    }
    happen(world, WEFT_DESCRIPTOR_CLOSE, fd, fd, NULL);
    world->files[fd] = ++world->last_file;
    if (world->has_paths) {
        happen(world, WEFT_DESCRIPTOR_OPEN, AT_FDCWD, 0, g_strdup_printf("./%d", world->last_file));
        happen(world, WEFT_DESCRIPTOR_OPENED, 0, fd, NULL);
    }
}

/* The process goes on while the recorder reads. */
static char *describe(void *data, const WeftDescriptorEvent *wanted, int64_t *done)
{
    World *world = data;
    act(world);
    *done = world->now + 1;
    return wanted->fd == AT_FDCWD ? g_strdup("/home")
                                  : g_strdup_printf("/home/%d", world->files[wanted->fd]);
}

static void check_name(void *data, const WeftObjectRecord *record)
{
    const World *world = data;
    void *file;
    g_assert_true(
        g_hash_table_steal_extended(world->truth, GSIZE_TO_POINTER(record->time), NULL, &file));
    /* A path stays relative if events were lost before its directory was read. */
    g_autofree char *expected =
        g_strdup_printf("%s/%d", *record->name == '/' ? "/home" : ".", GPOINTER_TO_INT(file));
    g_assert_cmpstr(record->name, ==, expected);
}

static void drain(World *world, bool loses)
{
    const GArray *events = world->unheard;
    if (loses && events->len > 0)
        weft_descriptor_history_add(
            world->history,
            &(WeftDescriptorEvent){g_array_index(events, WeftDescriptorEvent, 0).time - 1,
                                   WEFT_DESCRIPTOR_GAP, .value = world->now});
    for (guint i = events->len; i-- > 0;) {
        const WeftDescriptorEvent *event = &g_array_index(events, WeftDescriptorEvent, i);
        if (!loses || event->change != WEFT_DESCRIPTOR_CLOSE)
            weft_descriptor_history_add(world->history, event);
    }
    g_array_set_size(world->unheard, 0);
}

/* Returns the share of the waits that got a name. */
static double simulate(guint32 seed, bool has_paths, bool has_losses)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) unheard = g_array_new(FALSE, FALSE, sizeof(WeftDescriptorEvent));
    g_autoptr(GHashTable) truth = g_hash_table_new(NULL, NULL);
    World world = {random, NULL, has_paths, .unheard = unheard, .truth = truth};
    world.history =
        weft_descriptor_history_create((WeftDescriptorHost){describe, check_name, &world});
    for (int step = 1; step <= STEP_COUNT; step++) {
        act(&world);
        if (step % 25 == 0) {
            drain(&world, has_losses && g_rand_int_range(random, 0, 5) == 0);
            weft_descriptor_history_advance(world.history, world.now + 1);
        }
    }
    drain(&world, false);
    weft_descriptor_history_advance(world.history, INT64_MAX);
    weft_descriptor_history_destroy(world.history);
    return 1 - (double)g_hash_table_size(truth) / world.waits;
}

static void test_never_stale(void)
{
    for (guint32 seed = 0; seed < 10; seed++) {
        g_assert_cmpfloat(simulate(seed, false, false), >, 0.5);
        g_assert_cmpfloat(simulate(seed, true, false), >, 0.98);
        g_assert_cmpfloat(simulate(seed, seed % 2, true), >, 0.3);
    }
}

static void test_calls(void)
{
    const struct pollfd polled[] = {{.fd = -1}, {.fd = 9}};
    const WeftCursor stack = weft_cursor(polled, sizeof polled);
    WeftCallDescriptors found =
        weft_call_descriptors(&(WeftProcSyscall){SYS_splice, {3, 0, 4}, 0, 0}, stack);
    g_assert_true(found.count == 2 && found.fds[0] == 3 && found.fds[1] == 4);
    found = weft_call_descriptors(&(WeftProcSyscall){SYS_ppoll, {0x100, 2}, 0x100, 0}, stack);
    g_assert_true(found.count == 1 && found.fds[0] == 9);
    found = weft_call_descriptors(&(WeftProcSyscall){SYS_ppoll, {0x108, 2}, 0x100, 0}, stack);
    g_assert_cmpuint(found.count, ==, 0);
    found = weft_call_descriptors(&(WeftProcSyscall){SYS_clock_nanosleep, {1}, 0, 0}, stack);
    g_assert_cmpuint(found.count, ==, 0);
}

static void test_descriptions(void)
{
    int ends[2];
    g_assert_no_errno(pipe(ends));
    g_autofree char *name = weft_descriptor_describe(getpid(), getpid(), ends[0]);
    g_assert_cmpint(weft_descriptor_kind(name), ==, WEFT_OBJECT_PIPE);
    close(ends[0]);
    close(ends[1]);
    g_assert_null(weft_descriptor_describe(getpid(), getpid(), ends[0]));

    const uint8_t mapped[16] = {[10] = 0xff, 0xff, 10, 0, 0, 1}, loopback[16] = {[15] = 1};
    g_autofree char *v4 = weft_network_address_text(AF_INET6, mapped, 80);
    g_autofree char *v6 = weft_network_address_text(AF_INET6, loopback, 80);
    g_assert_cmpstr(v4, ==, "10.0.0.1:80");
    g_assert_cmpstr(v6, ==, "[::1]:80");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/descriptors/never-stale", test_never_stale);
    g_test_add_func("/descriptors/calls", test_calls);
    g_test_add_func("/descriptors/descriptions", test_descriptions);
    return g_test_run();
}
