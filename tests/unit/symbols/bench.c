#include "tests/unit/symbols/bench.h"

#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#define PAGE_MASK UINT64_C(0xfff)

Bench *bench_create(WeftArchitecture architecture, const WeftFileSources *sources)
{
    Bench *bench = g_new0(Bench, 1);
    weft_stacks_init(&bench->stacks);
    WeftUnwindSink sink = weft_stacks_as_sink(&bench->stacks);
    bench->unwinder =
        weft_unwinder_create(architecture, sources ? sources : &(WeftFileSources){0}, &sink);
    return bench;
}

void bench_destroy(Bench *bench)
{
    weft_unwinder_destroy(bench->unwinder);
    weft_stacks_deinit(&bench->stacks);
    g_free(bench);
}

static WeftElfFile *read_fixture(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    WeftElfFile *file = weft_elf_file_read(fd);
    g_assert_nonnull(file);
    close(fd);
    return file;
}

WeftMapping fixture_mapping(const char *path, uint8_t id[20])
{
    g_autoptr(WeftElfFile) file = read_fixture(path);
    const GElf_Phdr *code = (const GElf_Phdr *)file->segments->data;
    while (!(code->p_flags & PF_X))
        code++;
    const void *bytes = "";
    size_t id_size = (size_t)dwelf_elf_gnu_build_id(file->elf, &bytes);
    return (WeftMapping){
        .start = BENCH_BIAS + (code->p_vaddr & ~PAGE_MASK),
        .end = BENCH_BIAS + ((code->p_vaddr + code->p_memsz + PAGE_MASK) & ~PAGE_MASK),
        .file_offset = code->p_offset & ~PAGE_MASK,
        .path = path,
        .is_executable = true,
        .build_id = memcpy(id, bytes, id_size),
        .build_id_size = id_size,
    };
}

void bench_map(Bench *bench, const char *path)
{
    uint8_t id[20];
    WeftMapping mapping = fixture_mapping(path, id);
    weft_unwinder_map(bench->unwinder, BENCH_PID, &mapping);
}

uint64_t fixture_symbol(const char *path, const char *name, uint64_t *size)
{
    g_autoptr(WeftElfFile) file = read_fixture(path);
    GElf_Shdr header;
    Elf_Scn *section = weft_elf_file_section(file, name[0] == '.' ? name : ".symtab", &header);
    g_assert_nonnull(section);
    GElf_Sym symbol = {.st_value = header.sh_addr, .st_size = header.sh_size};
    for (int i = 0; name[0] != '.'; i++) {
        if (!gelf_getsym(elf_getdata(section, NULL), i, &symbol))
            g_error("%s has no symbol %s", path, name);
        if (g_str_equal(elf_strptr(file->elf, header.sh_link, symbol.st_name), name))
            break;
    }
    if (size)
        *size = symbol.st_size;
    return BENCH_BIAS + symbol.st_value;
}

uint32_t bench_locate(Bench *bench, int32_t pid, uint64_t address)
{
    return weft_unwinder_stack(bench->unwinder,
                               &(WeftSnapshot){.pid = pid, .chain = &address, .chain_length = 1});
}

char *describe_stack(const WeftStacks *stacks, uint32_t stack)
{
    GString *text = g_string_new(NULL);
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        uint32_t flags = weft_stack_frame(stacks, stack)->flags;
        const char *brackets = flags & WEFT_FRAME_INLINED     ? "()"
                               : flags & WEFT_FRAME_TAIL_CALL ? "[]"
                                                              : "\0";
        g_string_append_printf(text, "%s%.1s%s%.1s", text->len ? " < " : "", brackets,
                               weft_stack_function(stacks, stack)->name, brackets + 1);
    }
    if (stack == WEFT_STACK_CUT)
        g_string_append(text, " < ...");
    return g_string_free(text, FALSE);
}

void run_tool(const char *const *argv)
{
    g_autoptr(TestRun) run = test_run(argv);
    if (run->status != 0)
        g_error("%s failed: %s", argv[0], run->err);
}
