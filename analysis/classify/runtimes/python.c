#include "analysis/classify/runtimes/python.h"

#include "analysis/classify/rules.h"
#include "analysis/model/text.h"

#include <string.h>

#define LIBRARY_MARK "/lib/python3/"
#define INTERPRETERS "python python2* python3* libpython*"
/* The module of frames that the recorder could not tell. */
#define UNKNOWN_MODULE "[python]"

/* Python builds every wait on its one kind of lock, so only the callers tell what it is for. The
 * first row that matches counts. A row without a file is for the functions of the interpreter and
 * its own extensions. */
static const struct {
    const char *file;
    const char *patterns;
    WeftReason reason;
    uint32_t tags;
    const char *label;
} rules[] = {
    {"threading.py", "Condition.wait", .reason = WEFT_REASON_CONDVAR},
    {"threading.py", "Barrier.*", WEFT_REASON_BARRIER, .tags = TAG_ON_CONDITION},
    {"threading.py", "Semaphore.acquire", WEFT_REASON_SEMAPHORE, .tags = TAG_ON_CONDITION},
    {"threading.py", "Thread.join Thread._wait_for_tstate_lock _shutdown",
     .reason = WEFT_REASON_JOIN},
    /* An idle worker of concurrent.futures, which waits in a SimpleQueue. */
    {"thread.py", "_worker", .reason = WEFT_REASON_CONDVAR},

    {NULL, "_queue_SimpleQueue_get* _queue.*+0x*", .reason = WEFT_REASON_CONDVAR},
    {NULL, "ThreadHandle_join*", .reason = WEFT_REASON_JOIN},
    /* A free-threaded build stops all threads to collect garbage. */
    {NULL, "stop_the_world* _PyEval_StopTheWorld* tstate_wait_attach*",
     .reason = WEFT_REASON_CONDVAR},
    {NULL, "_PyThreadState_Attach*", .reason = WEFT_REASON_CONDVAR},
    {NULL, "rlock_acquire_restore* _thread_RLock__acquire_restore*", WEFT_REASON_MUTEX,
     .label = "threading.RLock"},
    {NULL, "rlock_acquire* _thread_RLock_acquire* _thread_RLock___enter__*",
     .label = "threading.RLock"},
    {NULL, "lock_PyThread_acquire_lock* _thread_lock_acquire* _thread_lock___enter__*",
     .label = "threading.Lock"},
    {NULL, "take_gil* drop_gil* _PyMutex_LockTimed* _PyMutex_Unlock* PyMutex_Lock* PyMutex_Unlock*",
     .tags = WEFT_OP_LOCKING},
};

const char *weft_python_library_mark(const char *path)
{
    return (strstr(path, "/lib/python3") || strstr(path, "/lib64/python3")) &&
                   !strstr(path, "-packages/")
               ? LIBRARY_MARK
               : NULL;
}

static void apply_rules(const char *file, WeftFunction *function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_strcmp0(rules[i].file, file) == 0 &&
            weft_text_matches(rules[i].patterns, function->name)) {
            function->meaning.reason = (uint8_t)rules[i].reason;
            function->meaning.tags |= rules[i].tags;
            function->meaning.label = rules[i].label;
            return;
        }
    }
}

void weft_python_classify_function(const WeftModule *module, WeftFunction *function)
{
    const bool is_in_library = weft_python_library_mark(module->path);
    if (module->flags & WEFT_MODULE_SCRIPT) {
        const bool is_unknown = g_str_equal(module->path, UNKNOWN_MODULE);
        function->meaning = (WeftMeaning){.tags = is_unknown ? TAG_UNKNOWN_CALLS : 0};
        function->is_runtime =
            is_in_library || is_unknown || g_str_has_prefix(module->path, "<frozen ");
        if (is_in_library)
            apply_rules(module->name, function);
        return;
    }
    const bool is_interpreter = weft_text_matches(INTERPRETERS, module->name);
    if (is_interpreter || is_in_library) {
        function->is_runtime = true;
        function->meaning.tags |= TAG_PYTHON;
        apply_rules(NULL, function);
    }
    /* CPython builds its own locks on semaphores. It calls pthread's mutexes and condition
     * variables only for the GIL, which holds in a stripped interpreter too. */
    if (is_interpreter)
        function->meaning.lock = "GIL";
}

static bool is_script(const WeftStacks *stacks, uint32_t stack)
{
    return stacks->modules[weft_stack_function(stacks, stack)->module].flags & WEFT_MODULE_SCRIPT;
}

/* What the standard library has built on the condition variable that `stack` waits for. */
static WeftReason find_purpose(const WeftStacks *stacks, uint32_t stack)
{
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        const WeftMeaning *meaning = &weft_stack_function(stacks, stack)->meaning;
        if (meaning->tags & TAG_ON_CONDITION)
            return meaning->reason;
    }
    return WEFT_REASON_CONDVAR;
}

WeftWaitClass weft_python_classify_wait(const WeftStacks *stacks, uint32_t stack)
{
    const char *label = "Python lock";
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const WeftMeaning *meaning = &weft_stack_function(stacks, stack)->meaning;
        label = meaning->label ? meaning->label : label;
        if (meaning->tags & TAG_UNKNOWN_CALLS)
            break;
        if (meaning->reason == WEFT_REASON_CONDVAR)
            return (WeftWaitClass){.reason = find_purpose(stacks, stack)};
        if (meaning->reason == WEFT_REASON_JOIN)
            return (WeftWaitClass){.reason = WEFT_REASON_JOIN};
        if (meaning->reason == WEFT_REASON_MUTEX || is_script(stacks, stack))
            return (WeftWaitClass){WEFT_REASON_MUTEX, .label = label};
    }
    return (WeftWaitClass){.reason = WEFT_REASON_SEMAPHORE};
}
