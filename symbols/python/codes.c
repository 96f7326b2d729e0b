#include "symbols/python/codes.h"

#include "format/cursor.h"

#define UNIT_SIZE 2    /* of an instruction */
#define IS_OPTIMIZED 1 /* the flag of a function's code */
/* Generated modules reach a few hundred kilobytes of bytecode. */
#define MAX_UNITS (1 << 19)
#define MAX_LINE_TABLE_SIZE (4 << 20)
#define MAX_COPIES 4096
/* Far more than the code that runs in a large program. One that compiles without end gets no more
 * names past this. */
#define MAX_TOTAL_SIZE ((size_t)64 << 20)
/* How far before an instruction its code object is looked for. Few functions are larger. */
#define SEARCH_SIZE 4096
#define OBJECT_ALIGNMENT 16

/* The kinds of entry in a line table. Those below ONE_LINE stay on the same line. */
enum {
    ONE_LINE = 10,
    NO_COLUMNS = 13,
    LONG_FORM = 14,
    NO_LOCATION = 15,
};

typedef struct {
    WeftAddressRange span;
    WeftPythonCode *code;
} Place;

static void destroy_code(void *data)
{
    WeftPythonCode *code = data;
    g_free(code->name);
    g_free(code->file);
    g_free(code->lines);
    g_free(code->is_return);
    g_free(code);
}

void weft_python_codes_init(WeftPythonCodes *codes, const WeftPythonMemory *memory, uint64_t type)
{
    *codes = (WeftPythonCodes){memory, type, .all = g_ptr_array_new_with_free_func(destroy_code),
                               .current = g_array_new(FALSE, FALSE, sizeof(Place))};
}

void weft_python_codes_deinit(WeftPythonCodes *codes)
{
    g_ptr_array_unref(codes->all);
    g_array_unref(codes->current);
}

/* Six bits a byte, lowest first, with the sign in the lowest bit. */
static int64_t decode_step(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(size, 5); i++) {
        value |= (uint64_t)(bytes[i] & 63) << (6 * i);
        if (!(bytes[i] & 64))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It gives the kind and the length. */
static uint32_t *decode_lines(GBytes *table, uint32_t first_line, size_t units)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(table, &size);
    uint32_t *lines = g_new0(uint32_t, units);
    int64_t line = first_line;
    for (size_t at = 0, unit = 0; at < size; at++) {
        if (!(bytes[at] & 128))
            continue;
        const unsigned kind = bytes[at] >> 3 & 15;
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += decode_step(bytes + at + 1, size - at - 1);
        else if (kind >= ONE_LINE && kind < NO_COLUMNS)
            line += kind - ONE_LINE;
        for (unsigned left = (bytes[at] & 7U) + 1; left > 0 && unit < units; left--)
            lines[unit++] = kind == NO_LOCATION ? 0 : (uint32_t)CLAMP(line, 0, INT32_MAX);
    }
    return lines;
}

static bool *find_returns(const WeftPythonMemory *memory, uint64_t start, size_t units)
{
    g_autofree uint8_t *bytecode = g_malloc(units * UNIT_SIZE);
    if (!weft_python_read(memory, start, bytecode, units * UNIT_SIZE))
        return NULL;
    const uint8_t *opcodes = memory->layout.return_opcodes;
    bool *is_return = g_new(bool, units);
    for (size_t i = 0; i < units; i++)
        is_return[i] = memchr(opcodes, bytecode[i * UNIT_SIZE], 2);
    return is_return;
}

/* Whatever code it overlaps has been freed. */
static void place_code(WeftPythonCodes *codes, WeftPythonCode *code, int64_t now)
{
    guint index = weft_address_ranges_count_up_to(codes->current, code->span.end - 1);
    while (index > 0 && g_array_index(codes->current, Place, index - 1).span.end > code->span.start)
        g_array_remove_index(codes->current, --index);
    g_array_insert_val(codes->current, index, ((Place){code->span, code}));
    g_ptr_array_add(codes->all, code);
    if (!code->is_function)
        codes->last_import = MAX(codes->last_import, now);
    code->born = codes->last_import;
}

/* Completes `model`, which has all that stands in the object itself. */
static WeftPythonCode *add_code(WeftPythonCodes *codes, const WeftPythonCode *model)
{
    const size_t units = (model->span.end - model->span.start) / UNIT_SIZE;
    g_autofree char *name = weft_python_read_string(codes->memory, model->identity[0]);
    g_autofree char *file = weft_python_read_string(codes->memory, model->identity[1]);
    g_autoptr(GBytes) table =
        weft_python_read_bytes(codes->memory, model->identity[2], MAX_LINE_TABLE_SIZE);
    bool *is_return =
        name && file && table ? find_returns(codes->memory, model->span.start, units) : NULL;
    if (!is_return)
        return NULL;
    WeftPythonCode *code = g_memdup2(model, sizeof *model);
    code->name = g_strdup(name);
    code->file = g_strdup(file);
    code->lines = decode_lines(table, code->first_line, units);
    code->is_return = is_return;
    codes->size += sizeof *code + strlen(name) + strlen(file) +
                   units * (sizeof *code->lines + sizeof *code->is_return);
    place_code(codes, code, model->last_seen);
    return code;
}

static uint64_t find_bytecode(const WeftPythonMemory *memory, uint64_t object,
                              const uint8_t *members, uint32_t copy)
{
    const WeftPythonLayout *layout = &memory->layout;
    if (copy == 0)
        return object + layout->code.bytecode;
    /* The array of copies starts with its length. */
    const uint64_t array = weft_load_u64(members + layout->code.copies);
    return copy < MAX_COPIES ? weft_python_read_word(memory, array + (copy + 1) * sizeof array) : 0;
}

static WeftPythonCode *find_code(const WeftPythonCodes *codes, uint64_t address)
{
    const Place *place = weft_address_ranges_find(codes->current, address);
    return place && (address - place->span.start) % UNIT_SIZE == 0 ? place->code : NULL;
}

const WeftPythonCode *weft_python_codes_read(WeftPythonCodes *codes, uint64_t object, uint32_t copy,
                                             int64_t now)
{
    const WeftPythonLayout *layout = &codes->memory->layout;
    uint8_t members[WEFT_PYTHON_CODE_SIZE];
    if (!weft_python_read(codes->memory, object, members, layout->code.bytecode) ||
        weft_load_u64(members + layout->header_size - sizeof object) != codes->type)
        return NULL;
    const uint64_t units = weft_load_u64(members + layout->header_size);
    const uint64_t start = find_bytecode(codes->memory, object, members, copy);
    if (units == 0 || units > MAX_UNITS || start == 0 || start > INT64_MAX)
        return NULL;
    const WeftPythonCode model = {
        .span = {start, start + units * UNIT_SIZE},
        .first_line = weft_load_u32(members + layout->code.first_line),
        .is_function = weft_load_u32(members + layout->code.flags) & IS_OPTIMIZED,
        .last_seen = now,
        .object = object,
        .identity = {weft_load_u64(members + layout->code.name),
                     weft_load_u64(members + layout->code.file),
                     weft_load_u64(members + layout->code.lines)},
    };
    WeftPythonCode *code = find_code(codes, start);
    if (!code || code->object != object || code->span.end != model.span.end ||
        code->first_line != model.first_line ||
        memcmp(code->identity, model.identity, sizeof model.identity) != 0) {
        if (code)
            codes->last_import = MAX(codes->last_import, now);
        return codes->size < MAX_TOTAL_SIZE ? add_code(codes, &model) : NULL;
    }
    code->last_seen = MAX(code->last_seen, now);
    return code;
}

const WeftPythonCode *weft_python_codes_find(const WeftPythonCodes *codes, uint64_t address)
{
    return find_code(codes, address);
}

const WeftPythonCode *weft_python_codes_search(WeftPythonCodes *codes, uint64_t address,
                                               int64_t now)
{
    const WeftPythonLayout *layout = &codes->memory->layout;
    const uint64_t start = (address - SEARCH_SIZE) & ~(uint64_t)(OBJECT_ALIGNMENT - 1);
    uint8_t bytes[SEARCH_SIZE];
    if (address % UNIT_SIZE != 0 || !weft_python_read(codes->memory, start, bytes, sizeof bytes))
        return NULL;
    for (size_t at = sizeof bytes - layout->code.bytecode; at < sizeof bytes; at -= sizeof start) {
        const uint8_t *size = bytes + at + layout->header_size;
        if (weft_load_u64(size - sizeof start) != codes->type)
            continue;
        const uint64_t unit = (address - (start + at + layout->code.bytecode)) / UNIT_SIZE;
        return unit < weft_load_u64(size) ? weft_python_codes_read(codes, start + at, 0, now)
                                          : NULL;
    }
    return NULL;
}

static bool has_address(const WeftPythonCode *code, uint64_t address)
{
    return address >= code->span.start && address < code->span.end;
}

uint32_t weft_python_code_line(const WeftPythonCode *code, uint64_t address)
{
    return has_address(code, address) ? code->lines[(address - code->span.start) / UNIT_SIZE] : 0;
}

bool weft_python_code_returns_at(const WeftPythonCode *code, uint64_t address)
{
    return has_address(code, address) && code->is_return[(address - code->span.start) / UNIT_SIZE];
}
