#include "tests/fuzz/binaries.h"

#include "symbols/elf/elf_file.h"
#include "tests/unit/symbols/bench.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    SAMPLES = 24,
    MAX_SEGMENTS = 4,
    STACK_WORDS = 32,
    STACK_ADDRESS = 0x9000,
};

/* Samples all over a segment, each with a stack full of return addresses into it. */
static void sample_segment(Bench *bench, WeftArchitecture architecture, const WeftMapping *mapping)
{
    const uint64_t size = mapping->end - mapping->start;
    uint64_t words[STACK_WORDS];
    for (uint64_t i = 0; i < SAMPLES; i++) {
        const uint64_t pc = mapping->start + size / SAMPLES * i;
        for (uint64_t k = 0; k < G_N_ELEMENTS(words); k++)
            words[k] =
                k % 2 ? mapping->start + (size / 7 * k + i) % size : STACK_ADDRESS + 16 + 8 * k;
        WeftRegisters registers;
        weft_registers_init(&registers, architecture, pc, STACK_ADDRESS);
        const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers,
                                       .stack = (const uint8_t *)words, .stack_size = sizeof words};
        weft_unwinder_sample(bench->unwinder, &snapshot, &(WeftSampleRecord){0});
        weft_unwinder_block(bench->unwinder, &snapshot, &(WeftBlockRecord){0});
        weft_unwinder_describe(bench->unwinder, BENCH_PID, mapping->end + 0x800 * i);
    }
}

bool fuzz_run_elf(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("binary", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(WeftElfFile) file = weft_elf_file_read(fd);
    const WeftArchitecture architecture =
        file && file->machine == EM_AARCH64 ? WEFT_ARCHITECTURE_ARM64 : WEFT_ARCHITECTURE_X86_64;
    g_autoptr(Bench) bench = bench_create(architecture, NULL);
    for (guint i = 0; file && i < MIN(file->segments->len, MAX_SEGMENTS); i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        const uint64_t start = BENCH_BIAS + (uint32_t)segment->p_vaddr;
        const WeftMapping mapping = {start, start + 1 + (uint32_t)segment->p_memsz,
                                     segment->p_offset, path, .is_executable = true};
        if (segment->p_flags & PF_X) {
            weft_unwinder_map(bench->unwinder, BENCH_PID, &mapping);
            sample_segment(bench, architecture, &mapping);
        }
    }
    close(fd);
    bool has_names = false;
    for (uint32_t i = 0; i < bench->stacks.function_count; i++)
        has_names |= bench->stacks.functions[i].has_symbol;
    return has_names;
}

void fuzz_add_elf_seeds(GPtrArray *seeds)
{
    const char *const *paths =
        ARGS(FIXTURE("arm64.so"), FIXTURE("x86_64.so"), FIXTURE("go-1.18"), FIXTURE("go-1.20"),
             FIXTURE("subject-gcc"), FIXTURE("subject-clang"), FIXTURE("scopes.so"));
    for (; *paths; paths++) {
        char *contents;
        size_t size;
        g_assert_true(g_file_get_contents(*paths, &contents, &size, NULL));
        g_ptr_array_add(seeds, g_bytes_new_take(contents, size));
    }
}
