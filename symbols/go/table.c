#include "symbols/go/table.h"

#include "symbols/elf/source_lines.h"
#include "symbols/go/module_data.h"

/* The compiler's budget for inlining keeps real chains far shorter. A damaged one may be a loop. */
#define MAX_INLINE_DEPTH 64
/* This many functions with inlined calls must make sense for an address to be that of their data.
 */
#define CHECKED_FUNCTIONS 16

#define NO_OFFSET UINT32_MAX

/* Byte offsets in a function's record. */
enum {
    RECORD_NAME = 4,
    RECORD_FRAME_SIZES = 16,
    RECORD_FILES = 20,
    RECORD_LINES = 24,
    RECORD_SERIES_COUNT = 28,
    RECORD_UNIT = 32,
};

/* Indexes among the series and the data whose offsets follow a record. */
enum {
    SERIES_INLINED_CALLS = 2,
    DATA_INLINED_CALLS = 3,
};

/* Sizes and offsets in bytes. A record ends in its kind, its flags, a gap and its count of data. */
typedef struct {
    uint8_t record_size;
    uint8_t call_size, call_kind, call_name, call_site;
} Layout;

static const Layout layout_1_18 = {40, 20, 2, 12, 16};
static const Layout layout_1_20 = {44, 16, 0, 4, 8};

struct WeftGoTable {
    const WeftElfFile *file;
    const Layout *layout;
    uint64_t text;
    uint64_t data; /* 0 if it was not found, which hides the inlined calls */
    uint32_t function_count;
    uint8_t instruction_step;
    uint8_t wrapper_kind;
    WeftCursor names, units, files, series;
    WeftCursor functions; /* each one's offset in the text and that of its record; then records */
};

typedef struct {
    const char *name;
    uint8_t kind;
    uint64_t site; /* an address whose line is that of the call */
} InlinedCall;

/* Both read what lies outside `part` as nothing. */
static uint32_t word_at(WeftCursor part, uint64_t offset)
{
    weft_cursor_seek(&part, offset);
    return weft_cursor_u32(&part);
}

static const char *string_at(WeftCursor part, uint64_t offset)
{
    weft_cursor_seek(&part, offset);
    return weft_cursor_string(&part);
}

static uint32_t field_of(const WeftGoTable *table, const WeftGoFunction *function, uint64_t offset)
{
    return word_at(table->functions, function->record + offset);
}

/* Byte 0 is the kind, 1 the flags, and 3 the count of data. */
static uint8_t last_byte_of(const WeftGoTable *table, const WeftGoFunction *function,
                            unsigned index)
{
    return (uint8_t)(field_of(table, function, table->layout->record_size - 4U) >> 8 * index);
}

static uint64_t entry_of(const WeftGoTable *table, uint32_t index)
{
    return table->text + word_at(table->functions, (uint64_t)index * 8);
}

bool weft_go_table_get(const WeftGoTable *table, uint32_t index, WeftGoFunction *function)
{
    if (index >= table->function_count)
        return false;
    *function = (WeftGoFunction){
        .span = {entry_of(table, index), entry_of(table, index + 1)},
        .record = word_at(table->functions, (uint64_t)index * 8 + 4),
    };
    function->name = string_at(table->names, field_of(table, function, RECORD_NAME));
    function->flags = last_byte_of(table, function, 1);
    return true;
}

bool weft_go_table_find(const WeftGoTable *table, uint64_t address, WeftGoFunction *function)
{
    if (!table)
        return false;
    uint32_t low = 0;
    for (uint32_t high = table->function_count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(entry_of(table, middle) <= address ? &low : &high) = middle;
    }
    /* C code that Go's linker has placed among its own has a record, but no series. */
    return weft_go_table_get(table, low, function) && address >= function->span.start &&
           address < function->span.end && *function->name &&
           field_of(table, function, RECORD_FRAME_SIZES) != 0;
}

/* A series gives a value for each address of a function, as pairs of a change in the value and the
 * length of code for which it holds. The value is -1 where there is none. */
static int32_t series_value(const WeftGoTable *table, const WeftGoFunction *function,
                            uint32_t offset, uint64_t address)
{
    WeftCursor pairs = table->series;
    weft_cursor_seek(&pairs, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->span.start; offset != 0;) {
        const uint32_t change = (uint32_t)weft_cursor_varint(&pairs);
        const uint32_t length = (uint32_t)weft_cursor_varint(&pairs);
        if (pairs.failed || length == 0 || (change == 0 && end > function->span.start))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)length * table->instruction_step;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

int32_t weft_go_table_frame_size(const WeftGoTable *table, const WeftGoFunction *function,
                                 uint64_t address)
{
    return series_value(table, function, field_of(table, function, RECORD_FRAME_SIZES), address);
}

/* The offset of the function's array of inlined calls, or NO_OFFSET. */
static uint32_t find_calls(const WeftGoTable *table, const WeftGoFunction *function)
{
    const uint64_t series_count = field_of(table, function, RECORD_SERIES_COUNT);
    if (series_count <= SERIES_INLINED_CALLS ||
        last_byte_of(table, function, 3) <= DATA_INLINED_CALLS)
        return NO_OFFSET;
    return field_of(table, function,
                    table->layout->record_size + 4 * (series_count + DATA_INLINED_CALLS));
}

static bool read_call(const WeftGoTable *table, const WeftGoFunction *function, int32_t index,
                      InlinedCall *call)
{
    const Layout *layout = table->layout;
    const uint32_t calls = find_calls(table, function);
    if (!table->data || calls == NO_OFFSET || index < 0)
        return false;
    const uint8_t *bytes = weft_elf_file_bytes(
        table->file, table->data + calls + (uint64_t)index * layout->call_size, layout->call_size);
    if (!bytes)
        return false;
    const uint32_t name = weft_load_u32(bytes + layout->call_name);
    *call = (InlinedCall){string_at(table->names, name), bytes[layout->call_kind],
                          function->span.start + weft_load_u32(bytes + layout->call_site)};
    return name > 0 && *call->name && table->names.data[name - 1] == '\0' &&
           call->site < function->span.end;
}

static WeftSourceFrame frame_at(const WeftGoTable *table, const WeftGoFunction *function,
                                uint64_t address, const char *name)
{
    const int32_t file =
        series_value(table, function, field_of(table, function, RECORD_FILES), address);
    const int32_t line =
        series_value(table, function, field_of(table, function, RECORD_LINES), address);
    if (file < 0 || line < 0)
        return (WeftSourceFrame){.function = name, .file = ""};
    WeftCursor unit = table->units;
    weft_cursor_seek(&unit,
                     4 * ((uint64_t)field_of(table, function, RECORD_UNIT) + (uint32_t)file));
    const uint32_t path = weft_cursor_u32(&unit);
    return (WeftSourceFrame){
        .function = name,
        .file = unit.failed ? "" : string_at(table->files, path),
        .line = (uint32_t)line,
    };
}

void weft_go_table_source_frames(const WeftGoTable *table, const WeftGoFunction *function,
                                 uint64_t address, GArray *frames)
{
    const guint first = frames->len;
    const uint32_t indexes =
        field_of(table, function, table->layout->record_size + 4U * SERIES_INLINED_CALLS);
    bool is_inlined = true;
    for (int depth = 0; is_inlined; depth++) {
        InlinedCall call;
        is_inlined =
            depth < MAX_INLINE_DEPTH &&
            read_call(table, function, series_value(table, function, indexes, address), &call);
        if (!is_inlined)
            call = (InlinedCall){function->name, last_byte_of(table, function, 0), 0};
        const WeftSourceFrame frame = frame_at(table, function, address, call.name);
        if (call.kind == 0 || call.kind != table->wrapper_kind)
            g_array_insert_val(frames, first, frame);
        address = call.site;
    }
}

static bool are_calls_readable(const WeftGoTable *table)
{
    unsigned checked = 0;
    WeftGoFunction function;
    for (uint32_t i = 0; checked < CHECKED_FUNCTIONS && weft_go_table_get(table, i, &function);
         i++) {
        InlinedCall call;
        if (find_calls(table, &function) == NO_OFFSET)
            continue;
        if (!read_call(table, &function, 0, &call))
            return false;
        checked++;
    }
    return checked > 0;
}

static void choose_data(WeftGoTable *table, const WeftGoModuleData *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module->data_candidates); i++) {
        table->data = module->data_candidates[i];
        if (are_calls_readable(table))
            return;
    }
    table->data = 0;
}

/* The number of this kind changes between releases. Every one gives it to this function too. */
static uint8_t find_wrapper_kind(const WeftGoTable *table)
{
    WeftGoFunction function;
    for (uint32_t i = 0; weft_go_table_get(table, i, &function); i++) {
        const uint8_t kind = last_byte_of(table, &function, 0);
        if (kind != 0 && g_str_equal(function.name, "runtime.deferreturn"))
            return kind;
    }
    return 0;
}

/* Each part ends where the next begins. */
static bool read_header(WeftGoTable *table, WeftCursor whole)
{
    WeftCursor header = whole;
    table->layout = weft_cursor_u32(&header) == WEFT_GO_MAGIC_1_18 ? &layout_1_18 : &layout_1_20;
    weft_cursor_skip(&header, 2);
    table->instruction_step = weft_cursor_u8(&header);
    weft_cursor_skip(&header, 1);
    const uint64_t count = weft_cursor_u64(&header);
    weft_cursor_skip(&header, 2 * sizeof(uint64_t));
    weft_cursor_seek(&whole, weft_cursor_u64(&header));
    WeftCursor *const parts[] = {&table->names, &table->units, &table->files, &table->series};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        *parts[i] = weft_cursor_part(&whole, weft_cursor_u64(&header) - whole.offset);
    table->functions = weft_cursor_part(&whole, weft_cursor_left(&whole));
    table->function_count = (uint32_t)count;
    return !whole.failed && count < MIN(table->functions.size / 8, UINT32_MAX);
}

WeftGoTable *weft_go_table_create(const WeftElfFile *file)
{
    WeftGoModuleData module;
    if (!weft_go_module_data_find(file, &module))
        return NULL;
    WeftGoTable table = {.file = file, .text = module.text};
    if (!read_header(&table, module.table))
        return NULL;
    choose_data(&table, &module);
    table.wrapper_kind = find_wrapper_kind(&table);
    return g_memdup2(&table, sizeof table);
}

void weft_go_table_destroy(WeftGoTable *table)
{
    g_free(table);
}
