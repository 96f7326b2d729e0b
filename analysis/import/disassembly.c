#include "analysis/import/disassembly.h"

#include "analysis/model/text.h"
#include "symbols/elf/binary_cache.h"
#include "symbols/names.h"
#include "symbols/process/code_site.h"

#include <inttypes.h>

struct WeftDisassembler {
    WeftBinaryCache binaries;
};

/* The work on one function. */
typedef struct {
    const WeftStacks *stacks;
    const uint32_t *frames;
    uint32_t next; /* the first frame that has no instruction yet */
    uint32_t end;  /* of the frames in this module */
    WeftBinary *binary;
    uint64_t shift; /* from a frame's offset to its address */
    WeftDecoder *decoder;
    GArray *rows;
} Listing;

WeftDisassembler *weft_disassembler_new(const char *const *symbol_paths)
{
    WeftDisassembler *disassembler = g_atomic_rc_box_new0(WeftDisassembler);
    weft_binary_cache_init(&disassembler->binaries,
                           &(WeftFileSources){.symbol_paths = symbol_paths});
    return disassembler;
}

WeftDisassembler *weft_disassembler_ref(WeftDisassembler *disassembler)
{
    return g_atomic_rc_box_acquire(disassembler);
}

static void clear_disassembler(void *data)
{
    weft_binary_cache_deinit(&((WeftDisassembler *)data)->binaries);
}

void weft_disassembler_unref(WeftDisassembler *disassembler)
{
    g_atomic_rc_box_release_full(disassembler, clear_disassembler);
}

static const WeftFrame *frame_at(const Listing *listing, uint32_t index)
{
    return &listing->stacks->frames[listing->frames[index]];
}

static uint32_t module_at(const Listing *listing, uint32_t index)
{
    return listing->stacks->functions[frame_at(listing, index)->function].module;
}

static uint64_t next_address(const Listing *listing)
{
    return listing->next < listing->end ? frame_at(listing, listing->next)->offset + listing->shift
                                        : UINT64_MAX;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A scrubbed recording has only the names of its files. */
static bool is_of_line(WeftBinary *binary, uint64_t address, const WeftFrame *frame)
{
    WeftSourceLines *source = frame->line > 0 ? weft_binary_source(binary) : NULL;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(WeftSourceFrame));
    if (source)
        weft_source_lines_find(source, address, places);
    for (guint i = 0; i < places->len; i++) {
        const WeftSourceFrame *place = &g_array_index(places, WeftSourceFrame, i);
        if (place->line == frame->line &&
            g_str_equal(last_part(place->file), last_part(frame->file)))
            return true;
    }
    return false;
}

/* The function that it calls or leaves for, or the variable that it uses. */
static void append_symbol(const Listing *listing, const WeftInstruction *instruction,
                          WeftAddressRange function, GString *text)
{
    const uint64_t target = instruction->target;
    if (target != 0 && (target <= function.start || target >= function.end)) {
        const char *name = weft_code_site_find(listing->binary, target)->name;
        if (*name)
            g_string_append_printf(text, "  <%s>", name);
    }
    const uint64_t address = (uint64_t)instruction->memory.displacement;
    const WeftSymbol *symbol = instruction->memory.base == WEFT_BASE_MODULE
                                   ? weft_binary_symbol(listing->binary, WEFT_SYMBOLS_DATA, address)
                                   : NULL;
    if (!symbol)
        return;
    g_autofree char *name = weft_name_from_symbol(symbol->name);
    g_string_append_printf(text, "  <%s", name);
    if (address > symbol->span.start)
        g_string_append_printf(text, "+%" PRIu64, address - symbol->span.start);
    g_string_append_c(text, '>');
}

/* Returns where the next instruction starts. Code that cannot be decoded is one row, up to the next
 * address at which a frame shows that an instruction may start. */
static uint64_t read_instruction(const Listing *listing, WeftAddressRange function,
                                 uint64_t address, GString *text)
{
    const size_t size = function.end - address;
    const uint8_t *code = weft_binary_code(listing->binary, address, size);
    WeftInstruction instruction;
    const bool has_size = weft_decoder_decode(listing->decoder, code, size, address, &instruction);
    if (has_size && weft_decoder_print(listing->decoder, code, size, address, text))
        append_symbol(listing, &instruction, function, text);
    else
        g_string_append(text, "(cannot be decoded)");
    Listing ahead = *listing;
    while (next_address(&ahead) <= address)
        ahead.next++;
    return has_size ? instruction.span.end : MIN(next_address(&ahead), function.end);
}

/* Other tools' offsets need not be addresses in the binary, so something has to agree. */
static bool list_function(Listing *listing)
{
    const WeftFrame *frame = frame_at(listing, listing->next);
    const WeftCodeSite *site = weft_code_site_find(listing->binary, next_address(listing));
    const WeftAddressRange function = site->extent.span;
    if (site->offset < function.start || site->offset >= function.end ||
        (function.start != frame->function_offset + listing->shift &&
         !is_of_line(listing->binary, site->offset, frame)))
        return false;
    const guint first_row = listing->rows->len;
    uint64_t listed_end = 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t address = function.start, end = 0; address < function.end; address = end) {
        end = read_instruction(listing, function, address, g_string_truncate(text, 0));
        WeftListedInstruction row = {.address = address, .first = listing->next};
        while (next_address(listing) < end)
            listing->next++;
        row.end = listing->next;
        if (row.first == row.end && frame->line > 0 && !is_of_line(listing->binary, address, frame))
            continue;
        row.text = weft_text_clean(text->str, -1);
        if (listing->rows->len == first_row)
            row.function = weft_text_clean(
                *site->name ? site->name : listing->stacks->functions[frame->function].name, -1);
        row.follows_gap = !row.function && address != listed_end;
        listed_end = end;
        g_array_append_val(listing->rows, row);
    }
    return true;
}

static WeftBinary *open_binary(WeftDisassembler *disassembler, const WeftModule *module,
                               GError **error)
{
    const char *obstacle =
        module->flags & WEFT_MODULE_KERNEL   ? "is part of the kernel"
        : module->flags & WEFT_MODULE_SCRIPT ? "is run by an interpreter"
        : module->flags & WEFT_MODULE_JIT    ? "was generated while the program ran"
        : !*module->build_id ? "has no build id in the trace, so no binary is known to be the same"
                             : NULL;
    if (obstacle) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "There are no instructions to show: this code %s.", obstacle);
        return NULL;
    }
    WeftBinary *binary = weft_binary_cache_add(
        &disassembler->binaries, &(WeftFileRequest){.path = module->path}, module->build_id);
    if (!weft_binary_file(binary)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "The instructions need %s as it was recorded, with the build id %s. %s",
                    module->name, module->build_id,
                    g_path_is_absolute(module->path) &&
                            g_file_test(module->path, G_FILE_TEST_EXISTS)
                        ? "The file at its path is another build."
                        : "It was not found.");
        return NULL;
    }
    if (weft_binary_architecture(binary) == WEFT_ARCHITECTURE_OTHER) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "Weft cannot decode the instructions of %s, which is for another architecture.",
                    module->name);
        return NULL;
    }
    return binary;
}

static bool list_module(WeftDisassembler *disassembler, Listing *listing, GError **error)
{
    const WeftModule *module = &listing->stacks->modules[module_at(listing, listing->next)];
    listing->binary = open_binary(disassembler, module, error);
    if (!listing->binary)
        return false;
    listing->shift = 0;
    bool is_sound =
        !(module->flags & WEFT_MODULE_MISSING) ||
        weft_binary_find_shift(listing->binary, next_address(listing), 1, &listing->shift);
    listing->decoder = weft_decoder_create(weft_binary_architecture(listing->binary));
    while (is_sound && listing->next < listing->end)
        is_sound = list_function(listing);
    weft_decoder_destroy(listing->decoder);
    if (!is_sound)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "The trace's addresses do not lead to this code in %s.", module->name);
    return is_sound;
}

static void clear_row(void *data)
{
    WeftListedInstruction *row = data;
    g_free(row->text);
    g_free(row->function);
}

GArray *weft_disassemble(WeftDisassembler *disassembler, const WeftStacks *stacks,
                         const uint32_t *frames, uint32_t count, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftListedInstruction));
    g_array_set_clear_func(rows, clear_row);
    Listing listing = {.stacks = stacks, .frames = frames, .rows = rows};
    while (listing.next < count) {
        while (listing.end < count &&
               module_at(&listing, listing.end) == module_at(&listing, listing.next))
            listing.end++;
        if (!list_module(disassembler, &listing, error))
            return NULL;
    }
    return g_steal_pointer(&rows);
}
