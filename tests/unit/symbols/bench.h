/* An unwinder that fills a table of stacks, and fixtures to map into its one process. */
#pragma once

#include "analysis/import/perf/stack_sink.h"
#include "tests/support/run.h"

#define FIXTURE(name) WEFT_BUILD_DIR "/tests/unit/symbols/" name
#define BENCH_PID 100
/* What is added to a fixture's own addresses. */
#define BENCH_BIAS UINT64_C(0x7f0000000000)

typedef struct {
    WeftStacks stacks;
    WeftUnwinder *unwinder;
} Bench;

/* `sources` may be NULL. */
Bench *bench_create(WeftArchitecture architecture, const WeftFileSources *sources);
void bench_destroy(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_destroy)

/* The mapping of a file's code at BENCH_BIAS, with its build id, which `id` must have room for. */
WeftMapping fixture_mapping(const char *path, uint8_t id[20]);
void bench_map(Bench *bench, const char *path);

/* A symbol's address once mapped, and its size. `size` may be NULL. */
uint64_t fixture_symbol(const char *path, const char *name, uint64_t *size);

/* The stack of one address of a process. */
uint32_t bench_locate(Bench *bench, int32_t pid, uint64_t address);

/* A stack as text, innermost first: `leaf < (inlined) < [tail] < caller < ...`, with the dots for
 * a cut. */
char *describe_stack(const WeftStacks *stacks, uint32_t stack);

#define assert_stack(stacks, stack, expected)                                                      \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_autofree char *described = describe_stack(stacks, stack);                                \
        g_assert_cmpstr(described, ==, expected);                                                  \
    }                                                                                              \
    G_STMT_END

/* Runs a tool that must succeed. */
void run_tool(const char *const *argv);
