/* Turns interned call stacks into the trace's own. */
#include "analysis/import/perf/renamer.h"
#include "analysis/import/perf/stack_sink.h"
#include "analysis/import/perfetto/reader.h"
#include "symbols/names.h"

/* Frames. Of a deeper stack, the innermost are kept. */
#define MAX_DEPTH 4096
/* Of the functions that are inlined at one address, and of the parts of a path. */
#define MAX_PARTS 64
/* Bytes of one name. Many frames may share one, so a huge one would make the work quadratic. */
#define MAX_NAME_SIZE 2048

typedef struct {
    uint64_t offset;
    uint64_t module;
    WeftProto symbols; /* an AddressSymbols */
} Address;

/* What became of an interned entry. A frame becomes `count` of `frames`, outermost first. */
typedef struct {
    bool is_made[2]; /* whole, and cut */
    uint32_t index[2];
    uint32_t count;
    bool has_elf_address; /* a frame's offset is one */
} Made;

struct Stacks {
    WeftRowSet addresses;
    Made *made; /* by the number of the entry */
    GArray *frames;
    GArray *ids;
    WeftRenamer *renamer; /* or NULL */
};

Stacks *weft_callstacks_create(const WeftInput *input)
{
    Stacks *stacks = g_new0(Stacks, 1);
    weft_row_set_init(&stacks->addresses, sizeof(Address), offsetof(Address, symbols));
    stacks->frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    stacks->ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (weft_input_wants_renaming(input))
        stacks->renamer = weft_renamer_create(weft_machine_stacks(input->machine),
                                              weft_input_file_sources(input));
    return stacks;
}

void weft_callstacks_destroy(Stacks *stacks)
{
    weft_row_set_deinit(&stacks->addresses);
    g_free(stacks->made);
    g_array_unref(stacks->frames);
    g_array_unref(stacks->ids);
    weft_renamer_destroy(stacks->renamer);
    g_free(stacks);
}

static WeftStacks *model(const Reader *reader)
{
    return weft_machine_stacks(reader->input->machine);
}

static char *copy_name(WeftProto bytes)
{
    return weft_proto_string(weft_proto(bytes.next, MIN(weft_proto_left(bytes), MAX_NAME_SIZE)));
}

static char *interned_name(const Reader *reader, uint32_t scope, uint32_t table, uint64_t id)
{
    return copy_name(weft_interned_string(reader->interned, scope, table, id));
}

/* Writers give a build id as bytes or as text. The shortest that linkers make has 16 digits. */
static bool is_hexadecimal(WeftProto build_id)
{
    const size_t size = MIN(weft_proto_left(build_id), MAX_PARTS);
    size_t digits = 0;
    while (digits < size && g_ascii_isxdigit(build_id.next[digits]))
        digits++;
    return digits == size && size >= 16;
}

static uint32_t add_module(const Reader *reader, const char *path, WeftProto build_id)
{
    path += g_str_has_prefix(path, "/[") || g_str_has_prefix(path, "//");
    if (g_str_equal(path, "/kernel") || g_str_has_prefix(path, "[kernel"))
        return weft_stacks_add_module(
            model(reader), &(WeftModuleRecord){.flags = WEFT_MODULE_KERNEL, .path = "[kernel]"});
    if (!*path || g_str_equal(path, "/"))
        return 0;
    const bool is_text = is_hexadecimal(build_id);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (size_t i = 0; i < MIN(weft_proto_left(build_id), MAX_PARTS); i++)
        g_string_append_printf(digits, is_text ? "%c" : "%02x", build_id.next[i]);
    return weft_stacks_add_module(model(reader),
                                  &(WeftModuleRecord){.path = path, .build_id = digits->str});
}

static uint32_t kernel_module(const Reader *reader)
{
    return add_module(reader, "[kernel]", weft_proto(NULL, 0));
}

void weft_callstacks_add_symbols(Reader *reader, WeftProto symbols)
{
    WEFT_PROTO_FIELDS(head, symbols, SYMBOLS_BUILD_ID);
    g_autofree char *path = copy_name(head[SYMBOLS_PATH].bytes);
    const uint32_t module = add_module(reader, path, head[SYMBOLS_BUILD_ID].bytes);
    for (WeftProtoField field; weft_proto_next(&symbols, &field);) {
        WEFT_PROTO_FIELDS(fields, field.bytes, ADDRESS_LINE);
        if (field.number == SYMBOLS_ADDRESS && fields[ADDRESS_LINE].number)
            weft_row_set_add(&reader->stacks->addresses,
                             &(Address){fields[ADDRESS_OFFSET].value, module, field.bytes});
    }
}

/* NULL if there is no such entry. */
static Made *find_made(Reader *reader, uint32_t scope, uint32_t table, uint64_t id)
{
    const uint32_t row = weft_interned_find(reader->interned, scope, table, id);
    if (row == UINT32_MAX)
        return NULL;
    if (!reader->stacks->made)
        reader->stacks->made = g_new0(Made, reader->interned->rows->len);
    return &reader->stacks->made[row];
}

static uint32_t find_module(Reader *reader, uint32_t scope, uint64_t id)
{
    Made *made = find_made(reader, scope, INTERNED_MAPPING, id);
    if (!made || made->is_made[0])
        return made ? made->index[0] : 0;
    const WeftProto mapping = weft_interned_message(reader->interned, scope, INTERNED_MAPPING, id);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    weft_proto_numbers(mapping, MAPPING_PATH_PART, parts);
    g_autoptr(GString) path = g_string_new(NULL);
    for (guint i = 0; i < MIN(parts->len, MAX_PARTS); i++) {
        g_autofree char *part =
            interned_name(reader, scope, INTERNED_PATH_PART, g_array_index(parts, uint64_t, i));
        g_string_append_printf(path, "/%s", part);
    }
    WEFT_PROTO_FIELDS(fields, mapping, MAPPING_EXACT_OFFSET);
    const bool is_kernel = path->len == 0 && (int64_t)fields[MAPPING_EXACT_OFFSET].value < 0;
    made->is_made[0] = true;
    return made->index[0] =
               is_kernel
                   ? kernel_module(reader)
                   : add_module(reader, path->str,
                                weft_interned_string(reader->interned, scope, INTERNED_BUILD_ID,
                                                     fields[MAPPING_BUILD_ID].value));
}

/* systing puts all that it knows into the name: `NAME (MODULE [FILE:LINE]) <0xADDRESS>`, of which
 * its early releases have only the first and the last. */
static void split_systing_name(const Reader *reader, char *name, WeftFrameRecord *frame)
{
    char *address = g_strrstr(name, " <0x");
    if (!address || !g_str_has_suffix(name, ">"))
        return;
    *address = '\0';
    const uint64_t offset = g_ascii_strtoull(address + strlen(" <"), NULL, 16);
    char *module = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    if (module) {
        *module = address[-1] = '\0';
        module += strlen(" (");
        char *place = strstr(module, " [");
        char *line = place ? strrchr(place, ':') : NULL;
        if (line) {
            *line = '\0';
            frame->file = place + strlen(" [");
            frame->line = (uint32_t)g_ascii_strtoull(line + 1, NULL, 10);
        }
        if (place)
            *place = '\0';
    }
    if ((int64_t)offset < 0)
        frame->module = kernel_module(reader);
    else if (module && !frame->module && !g_str_equal(module, "unknown"))
        frame->module = add_module(reader, module, weft_proto(NULL, 0));
    if (g_str_equal(name, "unknown"))
        *name = '\0';
    frame->offset = offset;
}

static void append_frame(const Reader *reader, WeftFrameRecord frame)
{
    g_autofree char *demangled = weft_name_from_profile(frame.function);
    frame.function = demangled;
    frame.function_offset = *demangled ? 0 : frame.offset;
    const uint32_t index = weft_stacks_add_frame(model(reader), &frame);
    g_array_append_val(reader->stacks->frames, index);
}

/* The lines of an address are listed innermost first. Returns false if it has none. */
static bool append_symbolized(const Reader *reader, WeftFrameRecord frame)
{
    const WeftRowSet *addresses = &reader->stacks->addresses;
    const uint32_t row =
        weft_row_set_find(addresses, &(Address){frame.offset, .module = frame.module});
    if (row == UINT32_MAX)
        return false;
    WeftProto lines[MAX_PARTS];
    size_t count = 0;
    WeftProto symbols = g_array_index(addresses->rows, Address, row).symbols;
    for (WeftProtoField field; count < MAX_PARTS && weft_proto_next(&symbols, &field);)
        if (field.number == ADDRESS_LINE)
            lines[count++] = field.bytes;
    for (; count > 0; frame.flags = WEFT_FRAME_INLINED) {
        WEFT_PROTO_FIELDS(fields, lines[--count], LINE_NUMBER);
        g_autofree char *function = copy_name(fields[LINE_FUNCTION].bytes);
        g_autofree char *file = copy_name(fields[LINE_FILE].bytes);
        frame.function = function;
        frame.file = file;
        frame.line = (uint32_t)fields[LINE_NUMBER].value;
        append_frame(reader, frame);
    }
    return true;
}

static void make_frames(Reader *reader, uint32_t scope, uint64_t id)
{
    WEFT_PROTO_FIELDS(fields, weft_interned_message(reader->interned, scope, INTERNED_FRAME, id),
                      FRAME_LINE);
    g_autofree char *name =
        interned_name(reader, scope, INTERNED_FUNCTION, fields[FRAME_FUNCTION].value);
    g_autofree char *file =
        interned_name(reader, scope, INTERNED_SOURCE_PATH, fields[FRAME_SOURCE_PATH].value);
    WeftFrameRecord frame = {
        .module = find_module(reader, scope, fields[FRAME_MAPPING].value),
        .offset = fields[FRAME_OFFSET].value,
        .function = name,
        .file = file,
        .line = (uint32_t)fields[FRAME_LINE].value,
    };
    /* Where traced_perf could unwind no further, it puts a frame that says why. */
    if (append_symbolized(reader, frame) || (!frame.module && g_str_has_prefix(name, "ERROR ")))
        return;
    split_systing_name(reader, name, &frame);
    /* wprof marks each name as the kernel's or the user's. */
    if (g_str_has_prefix(name, "[K] "))
        frame.module = kernel_module(reader);
    if (g_str_has_prefix(name, "[K] ") || g_str_has_prefix(name, "[U] "))
        frame.function += strlen("[K] ");
    append_frame(reader, frame);
}

/* Perfetto's own unwinder gives a file's virtual addresses, and states the bias that it added to
 * get them. What other writers count an offset from is not known. */
static bool has_elf_address(const Reader *reader, uint32_t scope, uint64_t id)
{
    WEFT_PROTO_FIELDS(frame, weft_interned_message(reader->interned, scope, INTERNED_FRAME, id),
                      FRAME_OFFSET);
    WEFT_PROTO_FIELDS(mapping,
                      weft_interned_message(reader->interned, scope, INTERNED_MAPPING,
                                            frame[FRAME_MAPPING].value),
                      MAPPING_LOAD_BIAS);
    return frame[FRAME_OFFSET].number && mapping[MAPPING_LOAD_BIAS].number;
}

static bool push_renamed(const Reader *reader, uint32_t index, uint32_t *stack)
{
    const WeftFrame *frame = &model(reader)->frames[index];
    const WeftFrameRecord record = {.module = model(reader)->functions[frame->function].module,
                                    .offset = frame->offset,
                                    .file = frame->file};
    return reader->stacks->renamer && weft_renamer_push(reader->stacks->renamer, &record, stack);
}

static uint32_t push_frames(Reader *reader, uint32_t stack, uint32_t scope, uint64_t id)
{
    const GArray *frames = reader->stacks->frames;
    Made *made = find_made(reader, scope, INTERNED_FRAME, id);
    if (!made)
        return weft_stacks_add_stack(model(reader), stack, 0);
    if (!made->is_made[0]) {
        *made = (Made){{true}, {frames->len}, 0, has_elf_address(reader, scope, id)};
        make_frames(reader, scope, id);
        made->count = frames->len - made->index[0];
    }
    if (made->has_elf_address && made->count == 1 &&
        push_renamed(reader, g_array_index(frames, uint32_t, made->index[0]), &stack))
        return stack;
    for (uint32_t i = 0; i < made->count; i++)
        stack = weft_stacks_add_stack(model(reader), stack,
                                      g_array_index(frames, uint32_t, made->index[0] + i));
    return stack;
}

uint32_t weft_callstacks_find(Reader *reader, uint32_t scope, uint64_t id, bool is_cut)
{
    Made *made = find_made(reader, scope, INTERNED_CALLSTACK, id);
    if (!made || made->is_made[is_cut])
        return made ? made->index[is_cut] : WEFT_STACK_NONE;
    GArray *ids = reader->stacks->ids;
    weft_proto_numbers(weft_interned_message(reader->interned, scope, INTERNED_CALLSTACK, id),
                       CALLSTACK_FRAME, ids);
    const guint first = ids->len - MIN(ids->len, MAX_DEPTH);
    uint32_t stack = is_cut || first > 0 ? WEFT_STACK_CUT : WEFT_STACK_NONE;
    for (guint i = first; i < ids->len; i++)
        stack = push_frames(reader, stack, scope, g_array_index(ids, uint64_t, i));
    made->is_made[is_cut] = true;
    return made->index[is_cut] = stack;
}

uint32_t weft_callstacks_at_switch(const Reader *reader, uint32_t stack)
{
    const WeftStacks *stacks = model(reader);
    bool is_in_tracer = false;
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const char *name = weft_stack_function(stacks, stack)->name;
        if (g_str_equal(name, "__schedule"))
            return is_in_tracer ? stack : WEFT_STACK_NONE;
        is_in_tracer = strstr(name, "bpf_") || g_str_has_suffix(name, "_sched_switch");
        if (!is_in_tracer && weft_stack_function(stacks, stack)->has_symbol)
            break;
    }
    return WEFT_STACK_NONE;
}

static uint32_t push_kernel_function(const Reader *reader, uint32_t stack, const char *name)
{
    const WeftFrameRecord frame = {.module = kernel_module(reader), .function = name};
    return weft_stacks_add_stack(model(reader), stack,
                                 weft_stacks_add_frame(model(reader), &frame));
}

/* The event names the first function outside the scheduler, and says whether that called
 * io_schedule(), which is the scheduler's. */
void weft_callstacks_feed_blocked_reasons(Reader *reader, int64_t offset)
{
    const GArray *reasons = reader->bundles->blocked_reasons;
    for (guint i = 0; i < reasons->len; i++) {
        const BlockedReason *reason = &g_array_index(reasons, BlockedReason, i);
        g_autofree char *caller =
            interned_name(reader, reason->scope, INTERNED_KERNEL_SYMBOL, reason->caller);
        WeftBlockRecord block = {(int64_t)((uint64_t)reason->time + (uint64_t)offset), reason->tid,
                                 .stack = WEFT_STACK_CUT};
        if (*caller)
            block.stack = push_kernel_function(reader, block.stack, caller);
        if (reason->is_io)
            block.stack = push_kernel_function(reader, block.stack, "io_schedule");
        weft_machine_add(reader->input->machine, &(WeftRecord){WEFT_RECORD_BLOCK, .block = block});
    }
}
