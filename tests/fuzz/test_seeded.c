/* A short pass of each fuzz target over seeded random changes to its seeds. */
#include "tests/fuzz/targets.h"

enum {
    ROUNDS = 200,
    MAX_CHANGES = 4
};

static guint pick(GRand *random, size_t count)
{
    return (guint)g_rand_int_range(random, 0, (int32_t)count);
}

static void change(GByteArray *bytes, GRand *random)
{
    static const uint8_t telling_bytes[] = {0, 1, 0x7f, 0x80, 0xff, '\n', ' ', '-', '9', ':'};
    guint offset = pick(random, bytes->len);
    guint size = 1 + pick(random, MIN(bytes->len - offset, 64));
    switch (pick(random, 8)) {
    case 0:
        g_byte_array_set_size(bytes, offset);
        break;
    case 1:
        g_byte_array_remove_range(bytes, offset, size);
        break;
    case 2:
        memmove(bytes->data + offset, bytes->data + pick(random, bytes->len - size + 1), size);
        break;
    case 3:
    case 4:
        bytes->data[offset] ^= (uint8_t)(1 << pick(random, 8));
        break;
    default:
        memset(bytes->data + offset, telling_bytes[pick(random, sizeof telling_bytes)], size % 5);
    }
}

static void test_target(const void *data)
{
    const FuzzTarget *target = data;
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    target->add_seeds(seeds);
    fuzz_tries_all = true;
    for (guint i = 0; i < seeds->len; i++)
        g_assert_true(target->run(g_bytes_get_data(seeds->pdata[i], NULL),
                                  g_bytes_get_size(seeds->pdata[i])));

    fuzz_tries_all = false;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < ROUNDS && seeds->len > 0; round++) {
        g_autoptr(GByteArray) bytes =
            g_bytes_unref_to_array(g_bytes_ref(seeds->pdata[round % seeds->len]));
        for (guint left = 1 + pick(random, MAX_CHANGES); left > 0 && bytes->len > 0; left--)
            change(bytes, random);
        target->run(bytes->data, bytes->len);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        g_autofree char *path = g_strconcat("/fuzz/", target->name, NULL);
        g_test_add_data_func(path, target, test_target);
    }
    return g_test_run();
}
