/* The agent that `weft record --jit` has a JVM load. It writes perf-PID.map, with the additions
 * that docs/internals/generated-code.md describes, to the folder that is its option.
 *
 * It runs inside the user's program, so it needs only libc, and whatever fails, the JVM goes on. */
#include "capture/agents/hotspot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    JavaMethod id;
    unsigned number; /* in the map */
    bool has_read_lines;
    int32_t line_count;
    JvmtiLine *lines;
} Method;

/* The interface gives callbacks no argument of their own. A thread that waits for the lock is in
 * native code, so it holds up no safepoint. */
static struct {
    pthread_mutex_t lock;
    int fd;
    FILE *map; /* collects in `text` what the holder of the lock will append to `fd` */
    char *text;
    size_t text_size;
    void *methods; /* a tree of Method */
    unsigned method_count;
    HotspotLayout layout;
} agent = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void release(JvmInterface *jvmti, void *memory)
{
    if (memory)
        (void)JVMTI_CALL(jvmti, JVMTI_DEALLOCATE, memory);
}

/* Tabs and line ends would break the map's lines. */
static const char *make_printable(char *text)
{
    for (char *next = text; next && (next = strpbrk(next, "\t\n"));)
        *next = '?';
    return text ? text : "";
}

typedef struct {
    char *signature;
    char *file;
} ClassNames;

static ClassNames read_class_names(JvmInterface *jvmti, JavaObject class)
{
    ClassNames names = {0};
    (void)JVMTI_CALL(jvmti, JVMTI_GET_CLASS_SIGNATURE, class, &names.signature, NULL);
    (void)JVMTI_CALL(jvmti, JVMTI_GET_SOURCE_FILE_NAME, class, &names.file);
    return names;
}

static void release_class_names(JvmInterface *jvmti, const ClassNames *names)
{
    release(jvmti, names->signature);
    release(jvmti, names->file);
}

static int compare_methods(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t)((const Method *)left)->id;
    const uintptr_t b = (uintptr_t)((const Method *)right)->id;
    return (a > b) - (a < b);
}

static Method *find_method(JavaMethod id)
{
    Method *const *node = tfind(&(Method){.id = id}, &agent.methods, compare_methods);
    return node ? *node : NULL;
}

/* Gives the method its number in the map, unless it has one. Returns NULL if it cannot. */
static Method *declare(JvmInterface *jvmti, JavaMethod id, const ClassNames *class)
{
    Method *method = find_method(id);
    char *name = NULL;
    if (method || !class->signature ||
        !JVMTI_CALL(jvmti, JVMTI_GET_METHOD_NAME, id, &name, NULL, NULL))
        return method;
    method = malloc(sizeof *method);
    if (method)
        *method = (Method){.id = id, .number = agent.method_count};
    if (method && tsearch(method, &agent.methods, compare_methods)) {
        fprintf(agent.map, "=%x %s::%s\t%s\n", agent.method_count++,
                make_printable(class->signature), make_printable(name),
                make_printable(class->file));
    } else {
        free(method);
        method = NULL;
    }
    release(jvmti, name);
    return method;
}

static Method *declare_alone(JvmInterface *jvmti, JavaMethod id)
{
    Method *method = find_method(id);
    JavaObject class;
    if (method || !JVMTI_CALL(jvmti, JVMTI_GET_METHOD_CLASS, id, &class))
        return method;
    const ClassNames names = read_class_names(jvmti, class);
    method = declare(jvmti, id, &names);
    release_class_names(jvmti, &names);
    return method;
}

/* The line of an index in the bytecode, or 0. A method's entry has a negative index. */
static unsigned find_line(JvmInterface *jvmti, Method *method, int64_t index)
{
    if (!method->has_read_lines &&
        !JVMTI_CALL(jvmti, JVMTI_GET_LINE_TABLE, method->id, &method->line_count, &method->lines))
        method->line_count = 0;
    method->has_read_lines = true;
    const JvmtiLine *best = NULL;
    for (int32_t i = 0; i < method->line_count; i++) {
        const JvmtiLine *line = &method->lines[i];
        if (line->start <= (index < 0 ? 0 : index) && (!best || line->start > best->start))
            best = line;
    }
    return best ? (unsigned)best->line : 0;
}

static bool declare_inlined(JvmInterface *jvmti, const JvmtiCompileRecord *record)
{
    for (int32_t i = 0; i < record->count; i++) {
        for (int32_t k = 0; k < record->frames[i].count; k++) {
            if (!declare_alone(jvmti, record->frames[i].methods[k]))
                return false;
        }
    }
    return true;
}

static bool is_same_place(const JvmtiFrames *a, const JvmtiFrames *b)
{
    const size_t count = (size_t)a->count;
    return a->count == b->count &&
           (count == 0 || (memcmp(a->methods, b->methods, count * sizeof(JavaMethod)) == 0 &&
                           memcmp(a->indexes, b->indexes, count * sizeof *a->indexes) == 0));
}

static void write_inlining(JvmInterface *jvmti, const JvmtiCompileRecord *record, uintptr_t start)
{
    for (int32_t i = 0; i < record->count; i++) {
        const JvmtiFrames *frames = &record->frames[i];
        if (i + 1 < record->count && is_same_place(frames, frames + 1))
            continue;
        fprintf(agent.map, ";%" PRIxPTR, (uintptr_t)frames->end - start);
        for (int32_t k = frames->count; k-- > 0;) {
            Method *method = find_method(frames->methods[k]);
            fprintf(agent.map, ",%x:%x", method->number,
                    find_line(jvmti, method, frames->indexes[k]));
        }
    }
}

static void flush_and_unlock(void)
{
    /* On a full disk, the names are lost. */
    if (fflush(agent.map) == 0)
        (void)!write(agent.fd, agent.text, agent.text_size);
    rewind(agent.map);
    pthread_mutex_unlock(&agent.lock);
}

static void on_compiled_method(JvmInterface *jvmti, JavaMethod id, int32_t size, const void *code,
                               int32_t location_count, const void *locations,
                               const JvmtiCompileRecord *record)
{
    (void)location_count;
    (void)locations;
    while (record && record->kind != JVMTI_INLINING_RECORD)
        record = record->next;
    pthread_mutex_lock(&agent.lock);
    const Method *method = declare_alone(jvmti, id);
    if (method) {
        const bool has_inlining = record && declare_inlined(jvmti, record);
        fprintf(agent.map, "%" PRIxPTR " %x @%x", (uintptr_t)code, (unsigned)size, method->number);
        if (has_inlining)
            write_inlining(jvmti, record, (uintptr_t)code);
        fputc('\n', agent.map);
    }
    flush_and_unlock();
}

/* The JVM may hold locks here that a holder of the agent's lock waits for, so this does
 * without it. Every write appends whole lines. */
static void on_generated_code(JvmInterface *jvmti, const char *name, const void *code, int32_t size)
{
    (void)jvmti;
    dprintf(agent.fd, "%" PRIxPTR " %x %.200s\n", (uintptr_t)code, (unsigned)size, name);
}

/* An interpreter's frame points to the method's descriptor, and into its bytecode. */
static void write_interpreted(JvmInterface *jvmti, Method *method, bool wants_lines)
{
    fprintf(agent.map, "%" PRIxPTR " 1 @%x", hotspot_descriptor(method->id), method->number);
    int64_t first;
    int64_t last;
    if (wants_lines && find_line(jvmti, method, 0) &&
        JVMTI_CALL(jvmti, JVMTI_GET_METHOD_LOCATION, method->id, &first, &last)) {
        fprintf(agent.map, "@%" PRIxPTR, hotspot_bytecode(&agent.layout, method->id));
        for (int32_t i = 0; i < method->line_count; i++) {
            const int64_t end = i + 1 < method->line_count ? method->lines[i + 1].start : last + 1;
            fprintf(agent.map, ";%" PRIx64 ",%x:%x", (uint64_t)end, method->number,
                    find_line(jvmti, method, end - 1));
        }
    }
    fputc('\n', agent.map);
}

static void on_class_prepare(JvmInterface *jvmti, void *jni, JavaObject thread, JavaObject class)
{
    (void)jni;
    (void)thread;
    int32_t count;
    JavaMethod *ids;
    if (!JVMTI_CALL(jvmti, JVMTI_GET_CLASS_METHODS, class, &count, &ids))
        return;
    /* The JDK's core classes have no loader. Their lines would double the map for little use. */
    JavaObject loader = NULL;
    (void)JVMTI_CALL(jvmti, JVMTI_GET_CLASS_LOADER, class, &loader);
    const ClassNames names = read_class_names(jvmti, class);
    pthread_mutex_lock(&agent.lock);
    for (int32_t i = 0; i < count; i++) {
        Method *method = declare(jvmti, ids[i], &names);
        if (method)
            write_interpreted(jvmti, method, loader != NULL);
    }
    flush_and_unlock();
    release_class_names(jvmti, &names);
    release(jvmti, (void *)ids);
}

static bool enable(JvmInterface *jvmti, int32_t event)
{
    return JVMTI_CALL(jvmti, JVMTI_SET_EVENT_MODE, 1, event, NULL);
}

/* Catches up with what the JVM did before it could report it. */
static void on_init(JvmInterface *jvmti, void *jni, JavaObject thread)
{
    (void)JVMTI_CALL(jvmti, JVMTI_GENERATE_EVENTS, JVMTI_EVENT_COMPILED_METHOD);
    int32_t count;
    JavaObject *classes;
    if (!hotspot_find_layout(jvmti, &agent.layout) || !enable(jvmti, JVMTI_EVENT_CLASS_PREPARE) ||
        !JVMTI_CALL(jvmti, JVMTI_GET_LOADED_CLASSES, &count, &classes))
        return;
    for (int32_t i = 0; i < count; i++)
        on_class_prepare(jvmti, jni, thread, classes[i]);
    release(jvmti, (void *)classes);
}

static void subscribe(JvmInterface *jvmti)
{
    static const uint32_t capabilities[4] = {JVMTI_CAN_GET_SOURCE_FILE_NAME |
                                             JVMTI_CAN_GET_LINE_NUMBERS |
                                             JVMTI_CAN_REPORT_COMPILED_METHODS};
    static const JvmFunction callbacks[] = {
        [JVMTI_EVENT_VM_INIT - JVMTI_FIRST_EVENT] = (JvmFunction)on_init,
        [JVMTI_EVENT_CLASS_PREPARE - JVMTI_FIRST_EVENT] = (JvmFunction)on_class_prepare,
        [JVMTI_EVENT_COMPILED_METHOD - JVMTI_FIRST_EVENT] = (JvmFunction)on_compiled_method,
        [JVMTI_EVENT_GENERATED_CODE - JVMTI_FIRST_EVENT] = (JvmFunction)on_generated_code,
    };
    if (!JVMTI_CALL(jvmti, JVMTI_ADD_CAPABILITIES, capabilities) ||
        !JVMTI_CALL(jvmti, JVMTI_SET_EVENT_CALLBACKS, callbacks, sizeof callbacks))
        return;
    enable(jvmti, JVMTI_EVENT_VM_INIT);
    enable(jvmti, JVMTI_EVENT_COMPILED_METHOD);
    enable(jvmti, JVMTI_EVENT_GENERATED_CODE);
}

/* The kernel's copy of a stack ends at the first page that was never touched, and the function that
 * starts the JVM has such pages in its frame. */
static void touch_stack(void)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    const uintptr_t here = (uintptr_t)&attributes;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0 && here >= (uintptr_t)bottom) {
        for (uintptr_t page = here; page < (uintptr_t)bottom + size; page += (size_t)getpagesize())
            (void)*(const volatile char *)page;
    }
    pthread_attr_destroy(&attributes);
}

int32_t Agent_OnLoad(JvmInterface *machine, const char *folder, void *reserved)
{
    (void)reserved;
    int32_t (*get_environment)(JvmInterface *, JvmInterface **, int32_t) = (int32_t(*)(
        JvmInterface *, JvmInterface **, int32_t))machine->functions[JVM_GET_ENVIRONMENT];
    JvmInterface *jvmti;
    if (agent.map || !folder || !*folder || get_environment(machine, &jvmti, JVMTI_VERSION_1) != 0)
        return 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/perf-%d.map", folder, getpid());
    agent.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);
    agent.map = agent.fd < 0 ? NULL : open_memstream(&agent.text, &agent.text_size);
    if (!agent.map)
        return 0;
    /* A first declaration tells the reader that plain labels are the JVM's own stubs. */
    dprintf(agent.fd, "=%x none\n", agent.method_count++);
    subscribe(jvmti);
    touch_stack();
    return 0;
}
