#include "analysis/model/stacks.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/text.h"

#include <inttypes.h>
#include <string.h>

/* Strings are interned, so rows that point to them can be compared as bytes. */
struct WeftStacksIndex {
    GStringChunk *strings;
    WeftRowSet modules;
    WeftRowSet functions;
    WeftRowSet frames;
    WeftRowSet stacks;
};

static const char *intern(const WeftStacks *stacks, const char *text)
{
    g_autofree char *clean = weft_text_clean(text ? text : "", -1);
    return g_string_chunk_insert_const(stacks->index->strings, clean);
}

uint32_t weft_stacks_add_module(WeftStacks *stacks, const WeftModuleRecord *module)
{
    WeftModule row = {
        .path = intern(stacks, module->path),
        .build_id = intern(stacks, module->build_id),
        .flags = module->flags,
    };
    const char *slash = strrchr(row.path, '/');
    row.name = slash && slash[1] ? slash + 1 : row.path;

    WeftRowSet *set = &stacks->index->modules;
    const uint32_t index = weft_row_set_add(set, &row);
    stacks->modules = (WeftModule *)set->rows->data;
    stacks->module_count = set->rows->len;
    return index;
}

static uint32_t add_function_row(WeftStacks *stacks, const WeftFunction *row)
{
    WeftRowSet *set = &stacks->index->functions;
    const uint32_t index = weft_row_set_add(set, row);
    stacks->functions = (WeftFunction *)set->rows->data;
    stacks->function_count = set->rows->len;
    return index;
}

uint32_t weft_stacks_add_namesake(WeftStacks *stacks, uint32_t model, const char *name)
{
    WeftFunction row = stacks->functions[model];
    row.name = intern(stacks, name);
    return add_function_row(stacks, &row);
}

static uint32_t add_function(WeftStacks *stacks, const WeftFrameRecord *frame)
{
    WeftFunction row = {
        .module = frame->module < stacks->module_count ? frame->module : 0,
        .has_symbol = frame->function && *frame->function,
    };
    const WeftModule *module = &stacks->modules[row.module];
    if (row.has_symbol) {
        row.name = intern(stacks, frame->function);
    } else if (row.module == 0) {
        row.name = intern(stacks, "[unknown]");
    } else if (module->flags & WEFT_MODULE_JIT) {
        /* Its addresses differ from run to run. */
        row.name = intern(stacks, "[generated code]");
    } else {
        const uint64_t start = frame->function_offset ? frame->function_offset : frame->offset;
        g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, module->name, start);
        row.name = intern(stacks, name);
    }
    return add_function_row(stacks, &row);
}

uint32_t weft_stacks_add_frame(WeftStacks *stacks, const WeftFrameRecord *frame)
{
    WeftFrame row = {
        .line = frame->line,
        .file = intern(stacks, frame->file),
        .offset = frame->offset,
        .function_offset = frame->function_offset,
        .flags = frame->flags,
    };
    row.function = add_function(stacks, frame);

    WeftRowSet *set = &stacks->index->frames;
    const uint32_t index = weft_row_set_add(set, &row);
    stacks->frames = (WeftFrame *)set->rows->data;
    stacks->frame_count = set->rows->len;
    return index;
}

uint32_t weft_stacks_add_stack(WeftStacks *stacks, uint32_t caller, uint32_t frame)
{
    WeftStack row = {
        .frame = frame < stacks->frame_count ? frame : 0,
        .caller = caller < stacks->stack_count ? caller : WEFT_STACK_CUT,
    };
    row.is_cut = stacks->stacks[row.caller].is_cut;

    WeftRowSet *set = &stacks->index->stacks;
    const uint32_t index = weft_row_set_add(set, &row);
    stacks->stacks = (WeftStack *)set->rows->data;
    stacks->stack_count = set->rows->len;
    return index;
}

uint32_t weft_stack_user_part(const WeftStacks *stacks, uint32_t stack)
{
    while (weft_stack_has_frame(stack) && weft_stack_in_kernel(stacks, stack))
        stack = stacks->stacks[stack].caller;
    return stack;
}

uint32_t weft_stack_inner_part(const WeftStacks *stacks, uint32_t stack)
{
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        if (weft_stack_frame(stacks, stack)->function != 0 &&
            !weft_stack_function(stacks, stack)->is_runtime)
            return stack;
    }
    return WEFT_STACK_NONE;
}

uint32_t weft_stack_blamed_caller(const WeftStacks *stacks, uint32_t blamed)
{
    const uint32_t next = weft_stack_blamed_part(stacks, stacks->stacks[blamed].caller);
    const WeftFunction *callee = weft_stack_function(stacks, blamed);
    const WeftFunction *caller = weft_stack_function(stacks, next);
    return caller->is_library > callee->is_library || caller->is_claimed < callee->is_claimed
               ? WEFT_STACK_NONE
               : next;
}

#define KEY_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

void weft_stacks_init(WeftStacks *stacks)
{
    WeftStacksIndex *index = g_new0(WeftStacksIndex, 1);
    *stacks = (WeftStacks){.index = index};
    index->strings = g_string_chunk_new(16384);
    weft_row_set_init(&index->modules, sizeof(WeftModule), KEY_THROUGH(WeftModule, flags));
    weft_row_set_init(&index->functions, sizeof(WeftFunction), KEY_THROUGH(WeftFunction, module));
    weft_row_set_init(&index->frames, sizeof(WeftFrame), KEY_THROUGH(WeftFrame, flags));
    weft_row_set_init(&index->stacks, sizeof(WeftStack), KEY_THROUGH(WeftStack, caller));

    weft_stacks_add_module(stacks, &(WeftModuleRecord){0});
    weft_stacks_add_frame(stacks, &(WeftFrameRecord){0});

    /* The roots stay out of the index, so that no added stack is taken for one. */
    const WeftStack roots[] = {[WEFT_STACK_NONE] = {0}, [WEFT_STACK_CUT] = {.is_cut = true}};
    g_array_append_vals(index->stacks.rows, roots, G_N_ELEMENTS(roots));
    stacks->stacks = (WeftStack *)index->stacks.rows->data;
    stacks->stack_count = G_N_ELEMENTS(roots);
}

void weft_stacks_deinit(WeftStacks *stacks)
{
    WeftStacksIndex *index = stacks->index;
    weft_row_set_deinit(&index->modules);
    weft_row_set_deinit(&index->functions);
    weft_row_set_deinit(&index->frames);
    weft_row_set_deinit(&index->stacks);
    g_string_chunk_free(index->strings);
    g_free(index);
}
