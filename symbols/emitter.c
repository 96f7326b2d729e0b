#include "symbols/emitter.h"

#include <string.h>

#include "symbols/jit/names.h"

typedef struct {
    uint64_t key; /* the caller and the frame */
    uint32_t id;
} KnownStack;

typedef struct {
    WeftScriptLine place; /* it owns the strings */
    uint32_t id;
} ScriptFrame;

static guint hash_script_line(const void *data)
{
    const WeftScriptLine *place = data;
    return g_str_hash(place->function) + place->first_line * 31 + place->line * 1021;
}

static gboolean equal_script_lines(const void *left, const void *right)
{
    const WeftScriptLine *a = left, *b = right;
    return a->line == b->line && a->first_line == b->first_line &&
           g_str_equal(a->function, b->function) && g_str_equal(a->file, b->file);
}

static void destroy_script_frame(void *data)
{
    const ScriptFrame *frame = data;
    g_free((char *)frame->place.file);
    g_free((char *)frame->place.function);
    g_free(data);
}

void weft_emitter_init(WeftEmitter *emitter, const WeftUnwindSink *sink)
{
    *emitter = (WeftEmitter){
        .sink = *sink,
        .stacks = g_hash_table_new_full(weft_hash_uint64, g_int64_equal, g_free, NULL),
        .source_frames = g_array_new(FALSE, FALSE, sizeof(WeftSourceFrame)),
        .script_modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .script_frames =
            g_hash_table_new_full(hash_script_line, equal_script_lines, destroy_script_frame, NULL),
    };
}

void weft_emitter_deinit(WeftEmitter *emitter)
{
    g_hash_table_unref(emitter->stacks);
    g_array_unref(emitter->source_frames);
    g_hash_table_unref(emitter->script_modules);
    g_hash_table_unref(emitter->script_frames);
}

uint32_t weft_emitter_module(WeftEmitter *emitter, WeftBinary *binary)
{
    /* The binary with no path stands for addresses at which nothing is mapped. */
    if (binary->module || !*binary->request.path)
        return binary->module;
    bool is_missing = !binary->flags && !weft_binary_layout(binary);
    WeftModuleRecord module = {
        .flags = is_missing ? WEFT_MODULE_MISSING : binary->flags,
        .path = binary->request.path,
        .build_id = binary->build_id,
        .pid = binary->flags & WEFT_MODULE_JIT ? binary->request.pid : 0,
    };
    binary->module = emitter->sink.add_module(emitter->sink.data, &module);
    return binary->module;
}

/* Fortran's symbols are MAIN__ for the program, and step_ or step.0 for a procedure outside a
 * module. */
static bool is_decorated(const char *symbol, const char *name)
{
    if (!*name || !g_str_has_prefix(symbol, name))
        return *name && g_str_equal(symbol, "MAIN__");
    const char *rest = symbol + strlen(name);
    return g_str_equal(rest, "_") || (*rest == '.' && g_ascii_isdigit(rest[1]));
}

static void find_source_frames(const WeftCodeSite *site, GArray *frames)
{
    g_array_set_size(frames, 0);
    WeftGoFunction function;
    if (site->extent.is_go && weft_go_table_find(site->binary->go_table, site->offset, &function)) {
        weft_go_table_source_frames(site->binary->go_table, &function, site->offset, frames);
        return;
    }
    WeftSourceLines *source = site->extent.stub ? NULL : weft_binary_source(site->binary);
    if (source)
        weft_source_lines_find(source, site->offset, frames);
    if (frames->len == 0)
        g_array_append_val(frames, ((WeftSourceFrame){.function = "", .file = ""}));
    /* The symbol has the name that callers know the function by. */
    WeftSourceFrame *outermost = &g_array_index(frames, WeftSourceFrame, 0);
    if (*site->name && !is_decorated(site->name, outermost->function))
        outermost->function = site->name;
}

/* For code that no binary holds. */
static uint32_t find_script_module(WeftEmitter *emitter, const char *path, uint32_t flags)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(emitter->script_modules, path));
    if (id == 0) {
        const WeftModuleRecord module = {.flags = flags, .path = path, .build_id = ""};
        id = emitter->sink.add_module(emitter->sink.data, &module);
        g_hash_table_insert(emitter->script_modules, g_strdup(path), GUINT_TO_POINTER(id));
    }
    return id;
}

static void send_jit_frames(WeftEmitter *emitter, const WeftCodeSite *site, WeftFrameIds *frames)
{
    frames->count = site->jit_frames->len;
    frames->ids = g_renew(uint32_t, frames->ids, frames->count);
    for (uint32_t i = 0; i < frames->count; i++) {
        const WeftJitFunction *function = &g_array_index(site->jit_frames, WeftJitFunction, i);
        const WeftFrameRecord frame = {
            .module = find_script_module(emitter, function->module, WEFT_MODULE_JIT),
            .offset = site->offset,
            .flags = i > 0 ? WEFT_FRAME_INLINED : 0,
            .function = function->name,
            .function_offset = site->extent.span.start,
            .file = function->file,
            .line = function->line,
        };
        frames->ids[i] = emitter->sink.add_frame(emitter->sink.data, &frame);
    }
}

static void send_frames(WeftEmitter *emitter, WeftCodeSite *site, uint32_t flags,
                        WeftFrameIds *frames)
{
    if (site->jit_frames) {
        send_jit_frames(emitter, site, frames);
        return;
    }
    uint32_t module = weft_emitter_module(emitter, site->binary);
    find_source_frames(site, emitter->source_frames);
    frames->count = emitter->source_frames->len;
    frames->ids = g_renew(uint32_t, frames->ids, frames->count);
    for (uint32_t i = 0; i < frames->count; i++) {
        const WeftSourceFrame *source = &g_array_index(emitter->source_frames, WeftSourceFrame, i);
        WeftFrameRecord frame = {
            .module = module,
            .offset = site->offset,
            .flags = i > 0 ? WEFT_FRAME_INLINED : flags,
            .function = source->function,
            .function_offset = site->extent.span.start,
            .file = source->file,
            .line = source->line,
        };
        frames->ids[i] = emitter->sink.add_frame(emitter->sink.data, &frame);
    }
    if (site->binary->flags & WEFT_MODULE_JIT)
        site->unnamed_frame = frames->ids[0];
}

static uint32_t push_frame(WeftEmitter *emitter, uint32_t caller, uint32_t frame)
{
    uint64_t key = (uint64_t)caller << 32 | frame;
    KnownStack *stack = g_hash_table_lookup(emitter->stacks, &key);
    if (!stack) {
        stack = g_new(KnownStack, 1);
        *stack = (KnownStack){key, emitter->sink.add_stack(emitter->sink.data, caller, frame)};
        g_hash_table_add(emitter->stacks, stack);
    }
    return stack->id;
}

uint32_t weft_emitter_push(WeftEmitter *emitter, uint32_t caller, WeftCodeSite *site,
                           bool is_tail_call)
{
    WeftFrameIds *frames = is_tail_call ? &site->tail_call_frames : &site->frames;
    if (frames->count == 0)
        send_frames(emitter, site, is_tail_call ? WEFT_FRAME_TAIL_CALL : 0, frames);
    else if (frames->last_caller == caller)
        return frames->last_stack;
    frames->last_caller = frames->last_stack = caller;
    for (uint32_t i = 0; i < frames->count; i++)
        frames->last_stack = push_frame(emitter, frames->last_stack, frames->ids[i]);
    return frames->last_stack;
}

uint32_t weft_emitter_push_script(WeftEmitter *emitter, uint32_t caller,
                                  const WeftScriptLine *place)
{
    ScriptFrame *frame = g_hash_table_lookup(emitter->script_frames, place);
    if (!frame) {
        const WeftFrameRecord record = {
            .module = find_script_module(emitter, place->file, WEFT_MODULE_SCRIPT),
            .offset = place->line ? place->line : place->first_line,
            .function = place->function,
            .function_offset = place->first_line,
            .file = place->first_line ? place->file : "",
            .line = place->line,
        };
        frame = g_new(ScriptFrame, 1);
        *frame = (ScriptFrame){
            {g_strdup(place->file), g_strdup(place->function), place->first_line, place->line},
            emitter->sink.add_frame(emitter->sink.data, &record),
        };
        g_hash_table_add(emitter->script_frames, frame);
    }
    return push_frame(emitter, caller, frame->id);
}
