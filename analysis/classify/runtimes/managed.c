#include "analysis/classify/runtimes/managed.h"

#include "analysis/classify/rules.h"
#include "analysis/model/text.h"

/* A thread's first stacks may be of its start, and any may be cut, so this many are looked at. */
#define STACKS_PER_THREAD 8

/* A program of the user's may have one of these names too, so each needs a sign that the runtime is
 * there. */
static const struct {
    const char *sign; /* patterns for functions */
    const char *modules;
} runtimes[] = {
    {"JavaCalls::* Threads::create_vm JLI_Launch JNI_CreateJavaVM",
     "libjvm.so libjava.so libjli.so libjimage.so libjsvml.so libnio.so libnet.so libzip.so "
     "libverify.so libweft-jvm.so java javac"},
    {"node::Start* v8::internal::*", "node nodejs node-* libnode.so* libuv.so* libv8*"},
};

/* Generated code is the runtime's if its module or its name is one of these. */
#define GENERATED_MODULES "[jit?stubs] *weft-node.cjs " WEFT_NODE_MODULE_MARK "*"
#define JDK_METHODS                                                                                \
    "java.* javax.* jdk.* sun.* com.sun.crypto.* com.sun.jmx.* com.sun.management.* "              \
    "com.sun.org.* com.sun.proxy.* *$$Lambda.*"

#define CONCURRENT "java.util.concurrent."
#define LOCKS CONCURRENT "locks."
#define LOCK_TAGS (TAG_PRIMITIVE | WEFT_OP_LOCKING)

/* For the runtimes' own functions. The first row that matches counts. */
static const Rule rules[] = {
    /* Java's monitors. A thread spins for a while before it parks. */
    {"ObjectMonitor::enter* ObjectMonitor::EnterI ObjectMonitor::ReenterI ObjectMonitor::reenter*",
     WEFT_REASON_MUTEX, LOCK_TAGS | WEFT_OP_CONTENDED, .label = "synchronized"},
    {"ObjectMonitor::TrySpin ObjectMonitor::try_spin ObjectMonitor::spin_enter SpinPause "
     "ObjectMonitor::ExitEpilog ObjectMonitor::exit_epilog",
     .tags = WEFT_OP_LOCKING | WEFT_OP_CONTENDED},
    {"ObjectMonitor::exit ObjectSynchronizer::enter* ObjectSynchronizer::exit "
     "LightweightSynchronizer::* SharedRuntime::*monitor_*",
     .tags = WEFT_OP_LOCKING},
    {"ObjectMonitor::wait", WEFT_REASON_CONDVAR, TAG_PRIMITIVE | WEFT_OP_SIGNALLING,
     .label = "Object.wait"},
    {"java.lang.Thread.join", WEFT_REASON_JOIN, .tags = TAG_PRIMITIVE},
    {"JVM_Sleep*", WEFT_REASON_TIMER, .tags = TAG_PRIMITIVE},

    /* All of java.util.concurrent parks here. With no names for its callers, only the threads'
     * behaviour can tell what for. */
    {"Parker::park", WEFT_REASON_FUTEX, .label = "a lock on LockSupport.park"},
    {LOCKS "ReentrantLock.*ock*", WEFT_REASON_MUTEX, LOCK_TAGS, .label = "ReentrantLock"},
    {LOCKS "ReentrantReadWriteLock$*Lock.*ock*", WEFT_REASON_RWLOCK, LOCK_TAGS,
     .label = "ReentrantReadWriteLock"},
    {LOCKS "StampedLock.*Lock* " LOCKS "StampedLock.unlock*", WEFT_REASON_RWLOCK, LOCK_TAGS,
     .label = "StampedLock"},
    {LOCKS "*$ConditionObject.await*", WEFT_REASON_CONDVAR, TAG_PRIMITIVE | WEFT_OP_SIGNALLING,
     .label = "Condition"},
    {LOCKS "AbstractQueued*Synchronizer.*cquireShared*", WEFT_REASON_SEMAPHORE,
     .tags = TAG_PRIMITIVE},
    {LOCKS "AbstractQueued*Synchronizer.*cquire*", WEFT_REASON_MUTEX, LOCK_TAGS,
     .label = "AbstractQueuedSynchronizer"},
    {CONCURRENT "Phaser.internalAwaitAdvance", WEFT_REASON_BARRIER,
     .tags = TAG_PRIMITIVE | WEFT_OP_BARRIER},
    {CONCURRENT "CountDownLatch.await " CONCURRENT "FutureTask.awaitDone " CONCURRENT
                "CompletableFuture$Signaller.block " CONCURRENT "ForkJoinPool.awaitWork " CONCURRENT
                "ThreadPoolExecutor.getTask " CONCURRENT "SynchronousQueue.* " CONCURRENT
                "LinkedTransferQueue.*",
     WEFT_REASON_CONDVAR, .tags = TAG_PRIMITIVE},

    /* Programs build both locks and idle pools on this, which their behaviour tells apart. */
    {"v8::internal::FutexEmulation::Wait*", WEFT_REASON_FUTEX, .label = "a lock on Atomics.wait"},
    {"v8::internal::Builtin_AtomicsWait v8::internal::Builtin_AtomicsNotify",
     .tags = TAG_GIVEN_LOCK},
    /* V8 runs a function here if it has no name, or has just lost its optimised code. */
    {"Builtins_InterpreterEntryTrampoline*", .tags = TAG_UNKNOWN_CALLS},
    {0},
};

/* A thread that runs one of these works only for its runtime. */
static const char housekeeping_functions[] =
    "CompileBroker::compiler_thread_loop VMThread::run ConcurrentGCThread::run GangWorker::run "
    "GangWorker::loop WorkerThread::run WatcherThread::run *::service_thread_entry "
    "*::monitor_deflation_thread_entry *::notification_thread_entry NMethodSweeper::sweeper_loop "
    "signal_thread_entry JVM_WaitForReferencePendingList node::*::PlatformWorkerThread "
    "node::*DelayedTaskScheduler::* node::inspector::*StartIoThreadMain";

static bool *find_runtime_modules(const WeftStacks *stacks)
{
    bool *is_runtime = g_new0(bool, stacks->module_count);
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
        g_autoptr(GPtrArray) signs = weft_patterns_compile(runtimes[i].sign);
        g_autoptr(GPtrArray) modules = weft_patterns_compile(runtimes[i].modules);
        bool is_there = false;
        for (uint32_t k = 0; k < stacks->function_count && !is_there; k++)
            is_there = weft_patterns_match(signs, stacks->functions[k].name);
        for (uint32_t k = 0; k < stacks->module_count && is_there; k++)
            is_runtime[k] |= weft_patterns_match(modules, stacks->modules[k].name);
    }
    g_autoptr(GPtrArray) generated = weft_patterns_compile(GENERATED_MODULES);
    for (uint32_t k = 0; k < stacks->module_count; k++)
        is_runtime[k] |= weft_patterns_match(generated, stacks->modules[k].path);
    /* A scrubbed copy keeps the mark only on source files. */
    for (uint32_t k = 0; k < stacks->frame_count; k++)
        is_runtime[stacks->functions[stacks->frames[k].function].module] |=
            g_str_has_prefix(stacks->frames[k].file, WEFT_NODE_MODULE_MARK);
    return is_runtime;
}

static WeftMeaning find_meaning(const GPtrArray *patterns, const char *name)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (weft_patterns_match(patterns->pdata[i], name))
            return (WeftMeaning){.tags = rules[i].tags | TAG_RUNTIME,
                                 .label = rules[i].label,
                                 .reason = (uint8_t)rules[i].reason};
    }
    return (WeftMeaning){.tags = TAG_RUNTIME};
}

void weft_managed_classify_functions(WeftStacks *stacks)
{
    g_autofree bool *is_runtime = find_runtime_modules(stacks);
    g_autoptr(GPtrArray) housekeeping = weft_patterns_compile(housekeeping_functions);
    g_autoptr(GPtrArray) jdk = weft_patterns_compile(JDK_METHODS);
    g_autoptr(GPtrArray) patterns =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (const Rule *rule = rules; rule->patterns; rule++)
        g_ptr_array_add(patterns, weft_patterns_compile(rule->patterns));
    for (uint32_t i = 0; i < stacks->function_count; i++) {
        WeftFunction *function = &stacks->functions[i];
        const bool is_generated = stacks->modules[function->module].flags & WEFT_MODULE_JIT;
        if (!is_generated && !is_runtime[function->module])
            continue;
        /* A script's function named read or sleep is not libc's. */
        function->is_runtime =
            is_runtime[function->module] || weft_patterns_match(jdk, function->name);
        function->meaning =
            function->is_runtime ? find_meaning(patterns, function->name) : (WeftMeaning){0};
        function->meaning.is_managed = function->is_runtime;
        function->meaning.is_housekeeping =
            function->is_runtime && weft_patterns_match(housekeeping, function->name);
    }
}

bool weft_stack_is_all_managed_runtime(const WeftStacks *stacks, uint32_t stack)
{
    bool is_managed = false;
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        if (!weft_stack_function(stacks, stack)->is_runtime)
            return false;
        is_managed |= weft_stack_function(stacks, stack)->meaning.is_managed;
    }
    return is_managed;
}

static bool does_housekeeping(const WeftStacks *stacks, uint32_t stack)
{
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        if (weft_stack_function(stacks, stack)->meaning.is_housekeeping)
            return true;
    }
    return false;
}

bool weft_thread_is_housekeeping(const WeftStacks *stacks, const WeftThread *thread)
{
    for (uint32_t i = 0; i < thread->sample_count;
         i += thread->sample_count / STACKS_PER_THREAD + 1) {
        if (does_housekeeping(stacks, thread->samples[i].stack))
            return true;
    }
    for (uint32_t i = 0; i < thread->wait_count; i += thread->wait_count / STACKS_PER_THREAD + 1) {
        if (does_housekeeping(stacks, thread->waits[i].stack))
            return true;
    }
    return false;
}

bool weft_stack_goes_by_name(const WeftStacks *stacks, uint32_t stack)
{
    const WeftFunction *function = &stacks->functions[weft_stack_blamed_function(stacks, stack)];
    if (!(stacks->modules[function->module].flags & WEFT_MODULE_JIT))
        return false;
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const WeftMeaning *meaning = &weft_stack_function(stacks, stack)->meaning;
        if (meaning->is_managed && (meaning->tags & TAG_GIVEN_LOCK))
            return true;
    }
    return function->has_symbol;
}

const char *weft_way_to_park(const WeftStacks *stacks, uint32_t stack)
{
    for (; weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime;
         stack = stacks->stacks[stack].caller) {
        const WeftMeaning *meaning = &weft_stack_function(stacks, stack)->meaning;
        if (meaning->is_managed && meaning->reason == WEFT_REASON_FUTEX)
            return meaning->label;
    }
    return NULL;
}
