#include "symbols/python/interpreter.h"

#include "format/cursor.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/python/frames.h"

#include <unistd.h>

/* The lists of interpreters and threads may be circular when they are read as they change. */
#define MAX_INTERPRETERS 64
#define MAX_THREADS 4096

bool weft_python_is_likely_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && (g_str_has_prefix(slash, "/python") || g_str_has_prefix(slash, "/libpython"));
}

static uint64_t find_export(const WeftElfFile *file, const char *name)
{
    GElf_Sym entry;
    return weft_symbols_find_export(file, name, &entry) ? entry.st_value : 0;
}

bool weft_python_find_symbols(const WeftElfFile *file, uint64_t start, WeftPythonSymbols *symbols)
{
    if (file->segments->len == 0 || gelf_getclass(file->elf) != ELFCLASS64)
        return false;
    const GElf_Phdr *first = &g_array_index(file->segments, GElf_Phdr, 0);
    const uint64_t bias = start - (first->p_vaddr - first->p_offset);
    const uint64_t version = find_export(file, "Py_Version");
    const uint64_t code_type = find_export(file, "PyCode_Type");
    *symbols = (WeftPythonSymbols){
        .runtime = bias + find_export(file, "_PyRuntime"),
        .code_type = bias + code_type,
        .version = version ? bias + version : 0,
    };
    return code_type != 0 && find_export(file, "Py_Initialize") != 0;
}

WeftPythonInterpreter *weft_python_interpreter_create(int fd, const WeftPythonSymbols *symbols,
                                                      uint64_t *version)
{
    WeftPythonMemory memory = {.fd = fd};
    uint64_t runtime[WEFT_PYTHON_RUNTIME_WORDS];
    *version = weft_python_read_word(&memory, symbols->version);
    if (!weft_python_read(&memory, symbols->runtime, runtime, sizeof runtime) ||
        !weft_python_layout_find(*version, runtime, &memory.layout)) {
        close(fd);
        return NULL;
    }
    WeftPythonInterpreter *interpreter = g_new0(WeftPythonInterpreter, 1);
    weft_python_places_init(&interpreter->places);
    g_mutex_init(&interpreter->lock);
    interpreter->memory = memory;
    interpreter->runtime = symbols->runtime;
    weft_python_codes_init(&interpreter->codes, &interpreter->memory, symbols->code_type);
    interpreter->history = weft_python_history_create();
    interpreter->threads =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)weft_python_thread_destroy);
    return interpreter;
}

void weft_python_interpreter_destroy(WeftPythonInterpreter *interpreter)
{
    g_hash_table_unref(interpreter->threads);
    weft_python_history_destroy(interpreter->history);
    weft_python_codes_deinit(&interpreter->codes);
    close(interpreter->memory.fd);
    weft_python_places_deinit(&interpreter->places);
    g_mutex_clear(&interpreter->lock);
    g_free(interpreter);
}

/* Returns the next thread's state. */
static uint64_t read_thread(WeftPythonInterpreter *interpreter, uint64_t address, int64_t time,
                            const WeftPythonListener *listener)
{
    const WeftPythonLayout *layout = &interpreter->memory.layout;
    uint8_t state[WEFT_PYTHON_THREAD_SIZE];
    if (!weft_python_read(&interpreter->memory, address, state, sizeof state))
        return 0;
    const int32_t tid = (int32_t)weft_load_u32(state + layout->states.native_id);
    WeftPythonThread *thread = g_hash_table_lookup(interpreter->threads, GSIZE_TO_POINTER(address));
    if (thread && thread->time == time)
        return 0;
    if (!thread || thread->tid != tid) {
        thread = weft_python_thread_create(tid);
        g_hash_table_insert(interpreter->threads, GSIZE_TO_POINTER(address), thread);
    }
    thread->time = time;
    weft_python_thread_read(thread, weft_load_u64(state + layout->states.current_frame),
                            &interpreter->codes, interpreter->history);
    if (weft_python_thread_update_name(thread, &interpreter->memory))
        listener->name_thread(listener->data, tid, thread->name);
    return weft_load_u64(state + layout->states.next_thread);
}

static gboolean has_ended(G_GNUC_UNUSED void *address, void *thread, void *time)
{
    return ((const WeftPythonThread *)thread)->time != *(const int64_t *)time;
}

bool weft_python_interpreter_read(WeftPythonInterpreter *interpreter,
                                  const WeftPythonListener *listener)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&interpreter->lock);
    const WeftPythonMemory *memory = &interpreter->memory;
    int64_t time = listener->now();
    uint64_t state;
    if (!weft_python_read(memory, interpreter->runtime + memory->layout.states.first_interpreter,
                          &state, sizeof state))
        return false;
    for (unsigned i = 0, threads = 0; state && i < MAX_INTERPRETERS; i++) {
        uint64_t thread = weft_python_read_word(memory, state + memory->layout.states.first_thread);
        for (; thread && threads < MAX_THREADS; threads++)
            thread = read_thread(interpreter, thread, time, listener);
        state = weft_python_read_word(memory, state + memory->layout.states.next_interpreter);
    }
    g_hash_table_foreach_remove(interpreter->threads, has_ended, &time);
    weft_python_history_end_reading(interpreter->history, time, listener->now());
    return true;
}
