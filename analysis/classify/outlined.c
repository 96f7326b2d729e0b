#include "analysis/classify/outlined.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/track.h"

#include <string.h>

/* GCC, and clang from version 17, add one of these to the name of the enclosing function. */
static const char *const suffixes[] = {"._omp_fn.", "._omp_cpyfn.", ".omp_outlined"};

/* Earlier versions of clang give only this, so the enclosing function is the one seen to fork. */
#define NAMELESS_PREFIX ".omp_outlined."

typedef struct {
    uint64_t offset;
    uint64_t module;
    uint32_t function; /* that it stands in; not part of the key */
} Region;

static size_t enclosing_name_length(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            return (size_t)(suffix - name);
    }
    return 0;
}

static void merge_by_name(WeftStacks *stacks)
{
    const uint32_t count = stacks->function_count;
    g_autofree uint32_t *enclosing = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const WeftFunction body = stacks->functions[i];
        const size_t length = body.has_symbol ? enclosing_name_length(body.name) : 0;
        if (length > 0) {
            g_autofree char *name = g_strndup(body.name, length);
            enclosing[i] = weft_stacks_add_namesake(stacks, i, name);
        }
    }
    for (uint32_t i = 0; i < stacks->frame_count; i++) {
        if (enclosing[stacks->frames[i].function])
            stacks->frames[i].function = enclosing[stacks->frames[i].function];
    }
}

static bool is_nameless_body(const WeftStacks *stacks, const WeftFrame *frame)
{
    return g_str_has_prefix(stacks->functions[frame->function].name, NAMELESS_PREFIX);
}

static Region region_of(const WeftStacks *stacks, const WeftFrame *frame)
{
    return (Region){frame->function_offset, stacks->functions[frame->function].module, 0};
}

/* The function that entered the region, on the thread that forked the team; otherwise 0. */
static uint32_t find_forker(const WeftStacks *stacks, uint32_t body)
{
    const uint32_t module = weft_stack_function(stacks, body)->module;
    for (uint32_t stack = stacks->stacks[body].caller; weft_stack_has_frame(stack);
         stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (!function->is_runtime && !is_nameless_body(stacks, weft_stack_frame(stacks, stack)))
            return function->module == module ? weft_stack_frame(stacks, stack)->function : 0;
    }
    return 0;
}

static void merge_by_caller(WeftStacks *stacks)
{
    g_autofree bool *is_body = g_new(bool, stacks->frame_count);
    for (uint32_t i = 0; i < stacks->frame_count; i++)
        is_body[i] = is_nameless_body(stacks, &stacks->frames[i]);
    g_auto(WeftRowSet) regions;
    weft_row_set_init(&regions, sizeof(Region), offsetof(Region, function));
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        if (!is_body[stacks->stacks[stack].frame])
            continue;
        Region region = region_of(stacks, weft_stack_frame(stacks, stack));
        region.function = find_forker(stacks, stack);
        if (region.function)
            weft_row_set_add(&regions, &region);
    }
    for (uint32_t i = 0; i < stacks->frame_count; i++) {
        const Region key = region_of(stacks, &stacks->frames[i]);
        const uint32_t row = is_body[i] ? weft_row_set_find(&regions, &key) : WEFT_NONE;
        if (row != WEFT_NONE)
            stacks->frames[i].function = g_array_index(regions.rows, Region, row).function;
    }
}

void weft_merge_outlined_functions(WeftStacks *stacks)
{
    merge_by_name(stacks);
    merge_by_caller(stacks);
}
