#include "tests/unit/capture/mock_machine.h"

#include "capture/kernel/procfs.h"

#include <fcntl.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)WEFT_DEFAULT_STACK_KIB * 1024)
/* As in the frames of ordinary code. */
#define LOCAL_BYTES 160

static void put_word(GByteArray *bytes, uint64_t word)
{
    g_byte_array_append(bytes, (const uint8_t *)&word, sizeof word);
}

/* The registers and the stack of its caller. */
G_GNUC_NO_INLINE static GBytes *take_snapshot(void)
{
    const WeftArchitecture architecture = weft_architecture_native();
    const WeftArchitectureInfo *info = weft_architecture_info(architecture);
    const uint64_t mask = weft_registers_perf_mask(architecture);
    const uint64_t sp = (uintptr_t)__builtin_dwarf_cfa();
    /* Decoding their own positions tells where perf puts each register. */
    uint64_t words[64];
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = i;
    WeftRegisters positions;
    weft_registers_init_from_perf(&positions, architecture, mask, (const uint8_t *)words);
    words[positions.values[info->pc]] = (uintptr_t)__builtin_return_address(0);
    words[positions.values[info->sp]] = sp;
    words[positions.values[info->fp]] = *(const uint64_t *)__builtin_frame_address(0);

    GByteArray *body = g_byte_array_new();
    put_word(body, 0); /* the length of the chain */
    put_word(body, PERF_SAMPLE_REGS_ABI_64);
    g_byte_array_append(body, (const uint8_t *)words, 8 * (guint)__builtin_popcountll(mask));
    put_word(body, STACK_BYTES);
    g_autofree uint8_t *copy = g_malloc(STACK_BYTES);
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    const ssize_t size = pread(memory, copy, STACK_BYTES, (off_t)sp);
    g_assert_cmpint(size, >, 0);
    close(memory);
    g_byte_array_append(body, copy, (guint)size);
    put_word(body, (uint64_t)size);
    return g_byte_array_free_to_bytes(body);
}

typedef GBytes *Step(GRand *random, unsigned depth);
static Step *choose_step(GRand *random);

#define STEP(name)                                                                                 \
    G_GNUC_NO_INLINE static GBytes *mock_step_##name(GRand *random, unsigned depth)                \
    {                                                                                              \
        GBytes *volatile locals[LOCAL_BYTES / sizeof(void *) + (name)];                            \
        locals[name] = depth > 1 ? choose_step(random)(random, depth - 1) : take_snapshot();       \
        return locals[name];                                                                       \
    }
STEP(0)
STEP(1)
STEP(2)
STEP(3)
STEP(4)
STEP(5)

static Step *choose_step(GRand *random)
{
    static Step *const steps[] = {mock_step_0, mock_step_1, mock_step_2,
                                  mock_step_3, mock_step_4, mock_step_5};
    return steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))];
}

GBytes *mock_take_stack(uint32_t seed, unsigned depth)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return choose_step(random)(random, depth);
}

GArray *mock_list_code(void)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(WeftMapping));
    g_autofree char *maps = weft_proc_text("/proc/self/maps");
    WeftMapping mapping;
    for (char *rest = maps; rest;) {
        if (weft_mapping_parse(strsep(&rest, "\n"), &mapping) && mapping.is_executable &&
            *mapping.path == '/') {
            mapping.path = g_intern_string(mapping.path);
            g_array_append_val(mappings, mapping);
        }
    }
    return mappings;
}
