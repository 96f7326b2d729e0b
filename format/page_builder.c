#include "format/page_builder.h"

struct WeftPageBuilder {
    uint32_t cpu;
    uint32_t page_size;
    uint32_t long_size;
    WeftPageSink sink;
    void *sink_data;

    uint8_t *page;
    size_t used; /* of the data, which follows the header */
    uint64_t time;
    bool has_missed;
    uint64_t missed_count;
};

WeftPageBuilder *weft_page_builder_create(uint32_t cpu, uint32_t page_size, uint32_t long_size,
                                          WeftPageSink sink, void *data)
{
    g_assert(page_size >= WEFT_MIN_PAGE_SIZE && page_size <= WEFT_MAX_PAGE_SIZE);
    g_assert(long_size == 4 || long_size == 8);
    WeftPageBuilder *builder = g_new(WeftPageBuilder, 1);
    *builder = (WeftPageBuilder){
        .cpu = cpu,
        .page_size = page_size,
        .long_size = long_size,
        .sink = sink,
        .sink_data = data,
        .page = g_malloc0(page_size),
    };
    return builder;
}

void weft_page_builder_destroy(WeftPageBuilder *builder)
{
    if (!builder)
        return;
    g_free(builder->page);
    g_free(builder);
}

static size_t header_size(uint32_t long_size)
{
    return sizeof(uint64_t) + long_size;
}

static uint8_t *free_space(const WeftPageBuilder *builder)
{
    return builder->page + header_size(builder->long_size) + builder->used;
}

static size_t free_size(const WeftPageBuilder *builder)
{
    return builder->page_size - header_size(builder->long_size) - builder->used;
}

static void put_word(WeftPageBuilder *builder, uint64_t word)
{
    weft_store(free_space(builder), word, 4);
    builder->used += 4;
}

static void put_head(WeftPageBuilder *builder, uint64_t type, uint64_t delta)
{
    put_word(builder, delta << WEFT_ENTRY_TYPE_BITS | type);
}

void weft_page_builder_flush(WeftPageBuilder *builder)
{
    if (builder->used == 0 && !builder->has_missed)
        return;
    if (builder->used == 0)
        weft_store(builder->page, builder->time, sizeof(uint64_t));
    uint64_t commit = builder->used | (builder->has_missed ? WEFT_PAGE_MISSED_EVENTS : 0);
    if (builder->missed_count > 0 && free_size(builder) >= builder->long_size) {
        commit |= WEFT_PAGE_MISSED_STORED;
        weft_store(free_space(builder), builder->missed_count, builder->long_size);
    }
    weft_store(builder->page + sizeof(uint64_t), commit, builder->long_size);
    builder->sink(builder->cpu, builder->page, builder->page_size, builder->sink_data);

    memset(builder->page, 0, builder->page_size);
    builder->used = 0;
    builder->has_missed = false;
    builder->missed_count = 0;
}

void weft_page_builder_lose(WeftPageBuilder *builder, uint64_t count)
{
    if (builder->used > 0)
        weft_page_builder_flush(builder);
    builder->has_missed = true;
    builder->missed_count += count;
}

bool weft_page_builder_add(WeftPageBuilder *builder, int64_t time, const void *data, size_t size)
{
    size_t words = (size + 3) / 4;
    bool is_long = words > WEFT_ENTRY_SHORT_MAX;
    size_t entry_size = (words + (is_long ? 2 : 1)) * 4;
    if (size == 0 || entry_size > builder->page_size - header_size(builder->long_size))
        return false;

    /* A step back in time wraps to a step too large for any entry, and so starts a page. */
    uint64_t delta = (uint64_t)time - builder->time;
    size_t extend_size = delta >> WEFT_ENTRY_DELTA_BITS ? 8 : 0;
    size_t count_size = builder->missed_count > 0 ? builder->long_size : 0;
    bool fits = entry_size + extend_size + count_size <= free_size(builder) &&
                delta >> WEFT_ENTRY_STAMP_BITS == 0;
    if (builder->used > 0 && !fits)
        weft_page_builder_flush(builder);

    if (builder->used == 0) {
        weft_store(builder->page, (uint64_t)time, sizeof(uint64_t));
        delta = 0;
    } else if (extend_size > 0) {
        put_head(builder, WEFT_ENTRY_TIME_EXTEND, delta);
        put_word(builder, delta >> WEFT_ENTRY_DELTA_BITS);
        delta = 0;
    }
    put_head(builder, is_long ? WEFT_ENTRY_LONG : words, delta);
    if (is_long)
        put_word(builder, (words + 1) * 4);
    memcpy(free_space(builder), data, size);
    builder->used += words * 4;
    builder->time = (uint64_t)time;
    return true;
}

char *weft_page_header_text(uint32_t page_size, uint32_t long_size)
{
    size_t header = header_size(long_size);
    return g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                           "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
                           "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                           "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
                           long_size, header, page_size - header);
}

const char *weft_page_entry_text(void)
{
    return "# compressed entry header\n"
           "\ttype_len    :    5 bits\n"
           "\ttime_delta  :   27 bits\n"
           "\tarray       :   32 bits\n"
           "\n"
           "\tpadding     : type == 29\n"
           "\ttime_extend : type == 30\n"
           "\ttime_stamp : type == 31\n"
           "\tdata max type_len  == 28\n";
}
