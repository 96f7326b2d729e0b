#include "analysis/import/generated_names.h"

#include "symbols/jit/map.h"

/* A file with more late frames for one frame is damaged, and each use would repeat them all. */
#define MAX_FRAMES 128
/* Each map holds a file open. */
#define MAX_MAPS 512

struct WeftGeneratedNames {
    WeftStacks *stacks;
    WeftFileFinder *finder; /* NULL without symbol paths */
    GHashTable *maps;       /* by the file's id of a process's module */
    GHashTable *late;       /* by the file's id of a frame, an array of WeftJitFunction */
    GHashTable *frames;     /* by the same, an array of indexes of frames, outermost first */
    GStringChunk *strings;
};

/* What lies in this machine's /tmp says nothing of a recording. */
static int open_no_map(void *data G_GNUC_UNUSED, int32_t pid G_GNUC_UNUSED)
{
    return -1;
}

WeftGeneratedNames *weft_generated_names_create(WeftStacks *stacks, const char *const *symbol_paths)
{
    const WeftFileSources sources = {.open_jit_map = open_no_map, .symbol_paths = symbol_paths};
    WeftGeneratedNames *names = g_new(WeftGeneratedNames, 1);
    *names = (WeftGeneratedNames){
        .stacks = stacks,
        .finder = symbol_paths && symbol_paths[0] ? weft_file_finder_create(&sources) : NULL,
        .maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)weft_jit_map_destroy),
        .late = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .strings = g_string_chunk_new(4096),
    };
    return names;
}

void weft_generated_names_destroy(WeftGeneratedNames *names)
{
    g_hash_table_unref(names->maps);
    g_hash_table_unref(names->late);
    g_hash_table_unref(names->frames);
    g_string_chunk_free(names->strings);
    g_clear_pointer(&names->finder, weft_file_finder_destroy);
    g_free(names);
}

static void note_late_frame(WeftGeneratedNames *names, const WeftLateFrameRecord *record)
{
    GArray *functions = g_hash_table_lookup(names->late, GUINT_TO_POINTER(record->frame));
    if (!functions) {
        functions = g_array_new(FALSE, FALSE, sizeof(WeftJitFunction));
        g_hash_table_insert(names->late, GUINT_TO_POINTER(record->frame), functions);
    }
    const WeftJitFunction function = {
        .name = g_string_chunk_insert_const(names->strings, record->function),
        .module = g_string_chunk_insert_const(names->strings, record->module),
        .file = g_string_chunk_insert_const(names->strings, record->file),
        .line = record->line,
    };
    if (functions->len < MAX_FRAMES)
        g_array_append_val(functions, function);
}

static void note_module(WeftGeneratedNames *names, const WeftModuleRecord *module)
{
    if (!names->finder || !(module->flags & WEFT_MODULE_JIT) ||
        g_hash_table_size(names->maps) >= MAX_MAPS)
        return;
    const int fd = g_str_equal(module->path, WEFT_JIT_MODULE)
                       ? weft_file_finder_open_jit_map(names->finder, module->pid)
                       : -1;
    if (fd < 0)
        return;
    WeftJitMap *map = weft_jit_map_create(NULL, module->pid);
    weft_jit_map_add_file(map, fd);
    g_hash_table_insert(names->maps, GUINT_TO_POINTER(module->id), map);
}

static GArray *find_functions(const WeftGeneratedNames *names, const WeftFrameRecord *frame)
{
    GArray *late = g_hash_table_lookup(names->late, GUINT_TO_POINTER(frame->id));
    if (late)
        return g_array_ref(late);
    WeftJitMap *map = g_hash_table_lookup(names->maps, GUINT_TO_POINTER(frame->module));
    const WeftJitCode *code = map ? weft_jit_map_find(map, frame->offset) : NULL;
    return code ? weft_jit_map_frames(map, code, frame->offset) : NULL;
}

static bool note_frame(WeftGeneratedNames *names, WeftFrameRecord frame)
{
    g_autoptr(GArray) functions = *frame.function ? NULL : find_functions(names, &frame);
    if (!functions)
        return false;
    GArray *indexes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < functions->len; i++) {
        const WeftJitFunction *function = &g_array_index(functions, WeftJitFunction, i);
        const WeftModuleRecord module = {.flags = WEFT_MODULE_JIT, .path = function->module};
        frame.module = weft_stacks_add_module(names->stacks, &module);
        frame.flags = i > 0 ? WEFT_FRAME_INLINED : 0;
        frame.function = function->name;
        frame.file = function->file;
        frame.line = function->line;
        const uint32_t index = weft_stacks_add_frame(names->stacks, &frame);
        g_array_append_val(indexes, index);
    }
    g_hash_table_insert(names->frames, GUINT_TO_POINTER(frame.id), indexes);
    return true;
}

bool weft_generated_names_note(WeftGeneratedNames *names, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_LATE_FRAME)
        note_late_frame(names, &record->late_frame);
    else if (record->type == WEFT_RECORD_MODULE)
        note_module(names, &record->module);
    return record->type == WEFT_RECORD_FRAME && note_frame(names, record->frame);
}

bool weft_generated_names_push(const WeftGeneratedNames *names, uint32_t frame, uint32_t *stack)
{
    const GArray *indexes = g_hash_table_lookup(names->frames, GUINT_TO_POINTER(frame));
    for (guint i = 0; indexes && i < indexes->len; i++)
        *stack = weft_stacks_add_stack(names->stacks, *stack, g_array_index(indexes, uint32_t, i));
    return indexes != NULL;
}
