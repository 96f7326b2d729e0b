#include "symbols/go/parking.h"

#include "symbols/disasm/instruction.h"
#include "symbols/go/table.h"

/* What is sought in a function comes right after its prologue. */
#define DECODED_BYTES 128

/* From Go 1.24 on, those of the mutex have the prefix "internal/". */
static const struct {
    const char *bare_name;
    bool is_release;
} functions[] = {
    {"sync.runtime_SemacquireMutex", false},
    {"sync.runtime_SemacquireRWMutex", false},
    {"sync.runtime_SemacquireRWMutexR", false},
    {"sync.runtime_Semrelease", true},
};

static bool has_go_sections(int fd)
{
    elf_version(EV_CURRENT);
    const WeftElfFile file = {.elf = elf_begin(fd, ELF_C_READ, NULL)};
    GElf_Shdr header;
    const bool is_go = weft_elf_file_section(&file, ".go.buildinfo", &header) ||
                       weft_elf_file_section(&file, ".gopclntab", &header);
    elf_end(file.elf);
    return is_go;
}

static GArray *decode_start(const WeftElfFile *file, WeftDecoder *decoder, WeftAddressRange span)
{
    span.end = span.start + MIN(span.end - span.start, DECODED_BYTES);
    const uint8_t *code = weft_elf_file_bytes(file, span.start, span.end - span.start);
    return code ? weft_decoder_decode_all(decoder, code, span) : NULL;
}

/* The entry runs again after the stack has grown. The first call runs once, and the kernel emulates
 * it, which costs less than stepping over another instruction. Returns 0 if there is none. */
static uint64_t find_first_call(const WeftElfFile *file, WeftDecoder *decoder,
                                WeftAddressRange span)
{
    g_autoptr(GArray) body = decode_start(file, decoder, span);
    for (guint i = 0; body && i < body->len; i++) {
        const WeftInstruction *instruction = &g_array_index(body, WeftInstruction, i);
        if (instruction->operation == WEFT_OPERATION_CALL)
            return instruction->span.start;
        /* The first argument is in register 0 everywhere. */
        if ((instruction->writes & WEFT_BIT(0)) || !weft_instruction_falls_through(instruction))
            break;
    }
    return 0;
}

/* The address of the runtime's GOMAXPROCS, or 0. A stripped binary has no name for it, but the
 * function that changes it starts by reading it. */
static uint64_t find_processors(const WeftElfFile *file, WeftDecoder *decoder,
                                const WeftGoTable *table)
{
    g_autoptr(GArray) body = NULL;
    WeftGoFunction function;
    for (uint32_t i = 0; !body && weft_go_table_get(table, i, &function); i++) {
        if (g_str_equal(function.name, "runtime.procresize"))
            body = decode_start(file, decoder, function.span);
    }
    /* On arm64, the instructions just before a load put most of its address into a register. */
    uint64_t holder = 0;
    int64_t address = 0;
    for (guint i = 0; body && i < body->len; i++) {
        const WeftInstruction *instruction = &g_array_index(body, WeftInstruction, i);
        const WeftMemoryOperand *memory = &instruction->memory;
        if (memory->flags && (memory->base == WEFT_BASE_MODULE || WEFT_BIT(memory->base) == holder))
            return memory->flags == WEFT_ACCESS_LOAD && memory->size == sizeof(int32_t)
                       ? (uint64_t)(address + memory->displacement)
                       : 0;
        if (instruction->operation == WEFT_OPERATION_STEP && holder &&
            instruction->writes == holder) {
            address += instruction->amount;
        } else {
            const bool is_address = instruction->operation == WEFT_OPERATION_ADDRESS;
            holder = is_address ? instruction->writes : 0;
            address = is_address ? memory->displacement : 0;
        }
    }
    return 0;
}

static bool is_named(const char *name, const char *bare_name)
{
    return g_str_equal(name + (g_str_has_prefix(name, "internal/") ? strlen("internal/") : 0),
                       bare_name);
}

/* Returns false if the function is one to probe, and cannot be. */
static bool add_site(GArray *sites, const WeftElfFile *file, WeftDecoder *decoder,
                     const WeftGoFunction *function, uint64_t processors)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (!is_named(function->name, functions[i].bare_name))
            continue;
        const uint64_t address = find_first_call(file, decoder, function->span);
        if (address == 0 || sites->len == 2 * G_N_ELEMENTS(functions))
            return false;
        const GElf_Phdr *segment = weft_elf_file_segment(file, address);
        const uint64_t shift = segment->p_offset - segment->p_vaddr;
        const WeftGoParkingSite site = {address + shift, processors ? processors + shift : 0,
                                        functions[i].is_release};
        g_array_append_val(sites, site);
    }
    return true;
}

GArray *weft_go_parking_sites(int fd)
{
    if (!has_go_sections(fd))
        return NULL;
    g_autoptr(WeftElfFile) file = weft_elf_file_read(fd);
    g_autoptr(WeftGoTable) table = file ? weft_go_table_create(file) : NULL;
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(WeftGoParkingSite));
    const WeftArchitecture architecture =
        table ? weft_architecture_from_elf(file->machine) : WEFT_ARCHITECTURE_OTHER;
    bool is_supported = architecture != WEFT_ARCHITECTURE_OTHER;
    WeftDecoder *decoder = weft_decoder_create(architecture);
    const uint64_t processors = is_supported ? find_processors(file, decoder, table) : 0;
    WeftGoFunction function;
    for (uint32_t i = 0; is_supported && weft_go_table_get(table, i, &function); i++)
        is_supported = add_site(sites, file, decoder, &function, processors);
    weft_decoder_destroy(decoder);
    if (!is_supported)
        g_array_set_size(sites, 0);
    else if (sites->len == 0)
        g_clear_pointer(&sites, g_array_unref);
    return sites;
}
