#include "analysis/import/profiles/pprof_stacks.h"

#include "analysis/import/perf/stack_sink.h"
#include "analysis/import/profiles/counted.h"
#include "analysis/model/index/row_set.h"
#include "analysis/model/text.h"
#include "symbols/names.h"

/* Frames for one address. Compilers stop inlining far short of this, and a file that claims more
 * could make every byte of a sample stand for that many frames. */
#define MAX_INLINED 64
#define MAX_BUILD_ID_BYTES 64

enum {
    ID = 1
};
enum {
    MAPPING_START = 2,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID
};
enum {
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE
};

typedef struct {
    uint64_t id;
    uint64_t bias; /* from its addresses to offsets in its file */
    uint32_t module;
} Mapping;

typedef struct {
    uint64_t id;
    uint64_t name, file; /* strings */
} Function;

typedef struct {
    uint64_t id;
    uint64_t address;
    WeftSlice frames; /* innermost first */
    bool is_named;
} Location;

struct WeftPprofStacks {
    WeftStacks *stacks;
    WeftUnwinder *unwinder; /* names the stacks of a profile that has only addresses */
    GPtrArray *strings;
    WeftRowSet mappings, functions, locations;
    GArray *frames; /* uint32_t */
    GArray *chain;  /* uint64_t */
    const char *program;
    uint64_t dangling_count;
};

const char *weft_pprof_string(const WeftPprofStacks *tables, uint64_t index)
{
    return index < tables->strings->len ? tables->strings->pdata[index] : "";
}

static const void *find(WeftPprofStacks *tables, const WeftRowSet *set, uint64_t id)
{
    const uint32_t row = weft_row_set_find(set, &id);
    tables->dangling_count += row == WEFT_NONE && id != 0;
    return row == WEFT_NONE ? NULL
                            : set->rows->data + (size_t)row * g_array_get_element_size(set->rows);
}

static void add_string(WeftPprofStacks *tables, WeftProto text)
{
    g_ptr_array_add(tables->strings,
                    weft_text_clean((const char *)text.next, (gssize)weft_proto_left(text)));
}

static size_t parse_build_id(const char *hex, uint8_t *bytes)
{
    const size_t size = strlen(hex) / 2;
    if (size > MAX_BUILD_ID_BYTES || hex[strspn(hex, "0123456789abcdefABCDEF")])
        return 0;
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) * 16 + g_ascii_xdigit_value(hex[2 * i + 1]));
    return size;
}

static void add_mapping(WeftPprofStacks *tables, WeftProto message)
{
    WEFT_PROTO_FIELDS(fields, message, MAPPING_BUILD_ID);
    WeftModuleRecord module = {
        .path = weft_pprof_string(tables, fields[MAPPING_FILE].value),
        .build_id = weft_pprof_string(tables, fields[MAPPING_BUILD_ID].value),
    };
    module.flags = weft_guess_module_flags(module.path);
    if (module.flags & WEFT_MODULE_KERNEL)
        module.path = "[kernel]";
    const Mapping row = {fields[ID].value,
                         fields[MAPPING_START].value - fields[MAPPING_OFFSET].value,
                         weft_stacks_add_module(tables->stacks, &module)};
    weft_row_set_add(&tables->mappings, &row);
    if (!tables->program && *module.path)
        tables->program = tables->stacks->modules[row.module].name;

    uint8_t build_id[MAX_BUILD_ID_BYTES];
    WeftMapping mapping = {
        .start = fields[MAPPING_START].value,
        .end = fields[MAPPING_LIMIT].value,
        .file_offset = fields[MAPPING_OFFSET].value,
        .is_executable = true,
        .path = module.path,
        .build_id = build_id,
        .build_id_size = parse_build_id(module.build_id, build_id),
    };
    mapping.inode = mapping.build_id_size ? 0 : WEFT_FOREIGN_INODE;
    if (mapping.start < mapping.end)
        weft_unwinder_map(tables->unwinder, WEFT_COUNTED_PID, &mapping);
}

static void add_function(WeftPprofStacks *tables, WeftProto message)
{
    WEFT_PROTO_FIELDS(fields, message, FUNCTION_FILE);
    const uint64_t name =
        fields[fields[FUNCTION_NAME].value ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME].value;
    tables->dangling_count += name >= tables->strings->len;
    weft_row_set_add(&tables->functions,
                     &(Function){fields[ID].value, name, fields[FUNCTION_FILE].value});
}

static void add_frame(WeftPprofStacks *tables, WeftFrameRecord frame, WeftProto line)
{
    WEFT_PROTO_FIELDS(fields, line, LINE_NUMBER);
    const Function *function = find(tables, &tables->functions, fields[LINE_FUNCTION].value);
    g_autofree char *name = NULL;
    if (function) {
        frame.function = name = weft_name_from_profile(weft_pprof_string(tables, function->name));
        frame.file = weft_pprof_string(tables, function->file);
        frame.line = (uint32_t)fields[LINE_NUMBER].value;
    }
    const uint32_t index = weft_counted_make_frame(tables->stacks, frame);
    g_array_append_val(tables->frames, index);
}

static void add_location(WeftPprofStacks *tables, WeftProto message)
{
    WEFT_PROTO_FIELDS(fields, message, LOCATION_LINE);
    const Mapping *mapping = find(tables, &tables->mappings, fields[LOCATION_MAPPING].value);
    Location row = {fields[ID].value,
                    fields[LOCATION_ADDRESS].value,
                    {tables->frames->len, 0},
                    fields[LOCATION_LINE].number != 0};
    WeftFrameRecord frame = {
        .module = mapping ? mapping->module : 0,
        .offset = row.address - (mapping ? mapping->bias : 0),
        .flags = WEFT_FRAME_INLINED,
    };
    frame.function_offset = frame.offset;
    /* Every line but the last is inlined into the next. */
    const WeftProto last = fields[LOCATION_LINE].bytes;
    for (WeftProtoField field; weft_proto_next(&message, &field);)
        if (field.number == LOCATION_LINE && field.bytes.next != last.next &&
            tables->frames->len - row.frames.first < MAX_INLINED)
            add_frame(tables, frame, field.bytes);
    frame.flags = 0;
    add_frame(tables, frame, last);
    row.frames.end = tables->frames->len;
    weft_row_set_add(&tables->locations, &row);
}

WeftPprofStacks *weft_pprof_stacks_create(const WeftInput *input)
{
    /* Each table refers to those before it, whatever their order in the file. */
    static const struct {
        uint32_t field;
        void (*add)(WeftPprofStacks *tables, WeftProto message);
    } steps[] = {
        {WEFT_PPROF_STRING, add_string},
        {WEFT_PPROF_MAPPING, add_mapping},
        {WEFT_PPROF_FUNCTION, add_function},
        {WEFT_PPROF_LOCATION, add_location},
    };
    WeftPprofStacks *tables = g_new0(WeftPprofStacks, 1);
    tables->stacks = weft_machine_stacks(input->machine);
    tables->unwinder = weft_stacks_create_unwinder(tables->stacks, WEFT_ARCHITECTURE_OTHER,
                                                   weft_input_file_sources(input));
    tables->strings = g_ptr_array_new_with_free_func(g_free);
    tables->frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    tables->chain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    weft_row_set_init(&tables->mappings, sizeof(Mapping), sizeof(uint64_t));
    weft_row_set_init(&tables->functions, sizeof(Function), sizeof(uint64_t));
    weft_row_set_init(&tables->locations, sizeof(Location), sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        WeftProto profile = weft_proto(input->data, input->size);
        for (WeftProtoField field; weft_proto_next(&profile, &field);)
            if (field.number == steps[i].field)
                steps[i].add(tables, field.bytes);
    }
    return tables;
}

void weft_pprof_stacks_destroy(WeftPprofStacks *tables)
{
    weft_unwinder_destroy(tables->unwinder);
    g_ptr_array_unref(tables->strings);
    g_array_unref(tables->frames);
    g_array_unref(tables->chain);
    weft_row_set_deinit(&tables->mappings);
    weft_row_set_deinit(&tables->functions);
    weft_row_set_deinit(&tables->locations);
    g_free(tables);
}

const char *weft_pprof_program(const WeftPprofStacks *tables)
{
    return tables->program;
}

uint64_t weft_pprof_dangling_count(const WeftPprofStacks *tables)
{
    return tables->dangling_count;
}

/* Returns false if any location has a name, or is missing. */
static bool list_addresses(WeftPprofStacks *tables, const GArray *locations)
{
    g_array_set_size(tables->chain, 0);
    for (guint i = 0; i < locations->len; i++) {
        const Location *location =
            find(tables, &tables->locations, g_array_index(locations, uint64_t, i));
        if (!location || location->is_named)
            return false;
        g_array_append_val(tables->chain, location->address);
    }
    return true;
}

uint32_t weft_pprof_add_stack(WeftPprofStacks *tables, const GArray *locations)
{
    if (list_addresses(tables, locations)) {
        const WeftSnapshot snapshot = {WEFT_COUNTED_PID, (const uint64_t *)tables->chain->data,
                                       .chain_length = tables->chain->len};
        return weft_unwinder_stack(tables->unwinder, &snapshot);
    }
    uint32_t stack = WEFT_STACK_NONE;
    for (guint i = locations->len; i-- > 0;) {
        const Location *location =
            find(tables, &tables->locations, g_array_index(locations, uint64_t, i));
        if (!location)
            stack = weft_stacks_add_stack(tables->stacks, stack, 0);
        for (uint32_t k = location ? location->frames.end : 0;
             location && k > location->frames.first; k--)
            stack = weft_counted_add_frame(tables->stacks, stack,
                                           g_array_index(tables->frames, uint32_t, k - 1));
    }
    return stack;
}
