#include "format/page_builder.h"
#include "format/split_pages.h"
#include "tests/support/run.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

enum {
    PAGE_SIZE = 1024
};

static void keep_page(G_GNUC_UNUSED uint32_t cpu, const void *page, size_t size, void *data)
{
    g_byte_array_append(data, page, (guint)size);
}

/* Events of 4 to `most_words` times 4 bytes, up to 2^`most_bits` ns apart. */
static GByteArray *make_pages(GRand *random, uint32_t long_size, int most_words, int most_bits)
{
    GByteArray *pages = g_byte_array_new();
    g_autoptr(WeftPageBuilder) builder =
        weft_page_builder_create(0, PAGE_SIZE, long_size, keep_page, pages);
    static const uint8_t event[200] = "the same event";
    int64_t time = 0;
    for (int i = 0; i < 1000; i++) {
        time += g_rand_int(random) >> g_rand_int_range(random, 32 - most_bits, 32);
        const size_t words = (size_t)g_rand_int_range(random, 1, most_words + 1);
        weft_page_builder_add(builder, time, event, 4 * words);
    }
    weft_page_builder_flush(builder);
    return pages;
}

static GByteArray *pack(const GByteArray *pages, uint32_t long_size)
{
    g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
    g_autofree uint8_t *copy = g_memdup2(pages->data, pages->len);
    GByteArray *packed = g_byte_array_new();
    weft_split_pages_pack(compressor, &(WeftPages){copy, pages->len, PAGE_SIZE, long_size}, packed);
    return packed;
}

/* NULL if that fails. */
static uint8_t *unpack(const uint8_t *packed, size_t packed_size, size_t size)
{
    g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
    g_autofree uint8_t *bytes = g_malloc(size);
    return weft_split_pages_unpack(decompressor, packed, packed_size, bytes, size)
               ? g_steal_pointer(&bytes)
               : NULL;
}

static void damage(GRand *random, GByteArray *bytes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        bytes->data[g_rand_int(random) % bytes->len] = (uint8_t)g_rand_int(random);
}

static void test_any_bytes_come_back(void)
{
    for (uint32_t seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const uint32_t long_size = seed % 2 ? 4 : 8;
        g_autoptr(GByteArray) pages = make_pages(random, long_size, seed % 3 ? 50 : 1, 32);
        damage(random, pages, seed / 6 * seed * seed);
        g_autoptr(GByteArray) packed = pack(pages, long_size);
        g_autofree uint8_t *bytes = unpack(packed->data, packed->len, pages->len);
        g_assert_nonnull(bytes);
        assert_same_bytes(bytes, pages->len, pages->data, pages->len);
    }
}

static void test_smaller_than_plain_zstd(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GByteArray) pages = make_pages(random, 8, 1, 12);
    g_autoptr(GByteArray) packed = pack(pages, 8);
    g_autofree uint8_t *plain = g_malloc(pages->len);
    g_assert_cmpuint(packed->len, <, ZSTD_compress(plain, pages->len, pages->data, pages->len, 1));
}

static void test_damage(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GByteArray) pages = make_pages(random, 8, 50, 32);
    g_autoptr(GByteArray) packed = pack(pages, 8);
    for (size_t size = 0; size < packed->len; size += 1 + size / 8)
        g_assert_null(unpack(packed->data, size, pages->len));
    g_assert_null(unpack(packed->data, packed->len, pages->len - PAGE_SIZE));
    g_assert_null(unpack(packed->data, packed->len, pages->len + PAGE_SIZE));

    /* With another page size, the times no longer fit the events. */
    for (uint32_t page_size = 0; page_size < PAGE_SIZE; page_size += WEFT_MIN_PAGE_SIZE) {
        weft_store(packed->data, page_size, sizeof page_size);
        g_assert_null(unpack(packed->data, packed->len, pages->len));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/split-pages/any-bytes-come-back", test_any_bytes_come_back);
    g_test_add_func("/split-pages/smaller-than-plain-zstd", test_smaller_than_plain_zstd);
    g_test_add_func("/split-pages/damage", test_damage);
    return g_test_run();
}
