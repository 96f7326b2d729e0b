#include "analysis/import/perf/script_stacks.h"

#include "analysis/import/perf/stack_sink.h"
#include "symbols/names.h"

#include <linux/perf_event.h>

/* Every 64-bit kernel lies above this address. */
#define KERNEL_ADDRESSES UINT64_C(0xff00000000000000)

void weft_script_stacks_init(WeftScriptStacks *script, WeftStacks *stacks)
{
    *script = (WeftScriptStacks){
        .stacks = stacks,
        .pending = g_array_new(FALSE, FALSE, sizeof(WeftScriptFrame)),
        .frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .key = g_string_new(NULL),
    };
}

void weft_script_stacks_deinit(WeftScriptStacks *script)
{
    g_array_unref(script->pending);
    g_hash_table_unref(script->frames);
    g_string_free(script->key, TRUE);
}

static uint32_t add_module(WeftStacks *stacks, const WeftScriptFrame *frame)
{
    g_autofree char *path = g_strndup(frame->module.text, frame->module.size);
    WeftModuleRecord module = {
        .flags =
            frame->address >= KERNEL_ADDRESSES ? WEFT_MODULE_KERNEL : weft_guess_module_flags(path),
        .path = path,
    };
    if (module.flags & WEFT_MODULE_KERNEL)
        module.path = "[kernel]";
    return weft_stacks_add_module(stacks, &module);
}

static uint32_t add_frame(WeftStacks *stacks, const WeftScriptFrame *frame)
{
    uint32_t module = add_module(stacks, frame);
    g_autofree char *symbol = g_strndup(frame->symbol.text, frame->symbol.size);
    g_autofree char *file = g_strndup(frame->file.text, frame->file.size);
    g_autofree char *name = NULL;
    if (!(stacks->modules[module].flags & WEFT_MODULE_JIT))
        name = weft_name_from_profile(symbol);
    WeftFrameRecord record = {
        .module = module,
        .offset = frame->address,
        .flags = frame->is_inlined ? WEFT_FRAME_INLINED : 0,
        .function = name ? name : symbol,
        .function_offset = frame->address - frame->symbol_offset,
        .file = file,
        .line = frame->line,
    };
    return weft_stacks_add_frame(stacks, &record);
}

static uint32_t find_frame(WeftScriptStacks *script, const WeftScriptFrame *frame)
{
    GString *key = g_string_truncate(script->key, 0);
    for (uint64_t rest = frame->address; rest; rest >>= 6)
        g_string_append_c(key, (char)('0' + rest % 64));
    const WeftName parts[] = {frame->symbol, frame->module, frame->file};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_c(key, frame->is_inlined ? '\t' : '\n');
        g_string_append_len(key, parts[i].text, parts[i].size);
    }
    gpointer index;
    if (!g_hash_table_lookup_extended(script->frames, key->str, NULL, &index)) {
        index = GUINT_TO_POINTER(add_frame(script->stacks, frame));
        g_hash_table_insert(script->frames, g_strdup(key->str), index);
    }
    return GPOINTER_TO_UINT(index);
}

/* A chain of frame pointers often runs on into data. */
static bool is_stray(const WeftScriptFrame *frame)
{
    return frame->symbol.size == 0 && frame->module.size == 0 && frame->address < KERNEL_ADDRESSES;
}

uint32_t weft_script_stacks_take(WeftScriptStacks *script)
{
    WeftScriptFrame *frames = (WeftScriptFrame *)script->pending->data;
    guint count = script->pending->len;
    /* perf ends a stack that it failed to unwind with an address of all ones. */
    bool is_cut =
        count == PERF_MAX_STACK_DEPTH || (count > 0 && frames[count - 1].address == UINT64_MAX);
    while (count > 1 && (is_stray(&frames[count - 1]) || frames[count - 1].address == UINT64_MAX))
        count--;
    uint32_t stack = is_cut ? WEFT_STACK_CUT : WEFT_STACK_NONE;
    for (guint i = count; i-- > 0;) {
        frames[i].is_inlined &= i + 1 < count && frames[i + 1].address == frames[i].address;
        if (frames[i].is_inlined)
            frames[i].module = frames[i + 1].module;
        stack = weft_stacks_add_stack(script->stacks, stack, find_frame(script, &frames[i]));
    }
    g_array_set_size(script->pending, 0);
    return stack;
}
