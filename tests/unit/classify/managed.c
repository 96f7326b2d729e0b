/* What the frames of the JVM and of Node mean. */
#include "analysis/classify/functions.h"
#include "analysis/classify/waits.h"

#include <string.h>

#define JAVA "libjvm.so!JavaCalls::call_helper;[jit stubs]!call_stub;java.lang.Thread.run;App.work;"
#define CONCURRENT "java.util.concurrent."
#define QUEUE CONCURRENT "locks.AbstractQueuedSynchronizer"
#define SLEEP ";libc.so.6!pthread_cond_wait"
#define PARK ";jdk.internal.misc.Unsafe.park;libjvm.so!Parker::park" SLEEP

/* Each frame is MODULE!FUNCTION, or a Java method. */
static uint32_t add_stack(WeftStacks *stacks, const char *text)
{
    g_auto(GStrv) frames = g_strsplit(text, ";", 0);
    uint32_t stack = WEFT_STACK_NONE;
    for (char **next = frames; *next; next++) {
        char *function = *next;
        const char *path = strchr(function, '!') ? strsep(&function, "!") : "[jit]";
        const bool is_native = strstr(path, ".so") || g_str_equal(path, "node");
        const WeftModuleRecord module = {.flags = is_native ? 0 : WEFT_MODULE_JIT, .path = path};
        const WeftFrameRecord frame = {.module = weft_stacks_add_module(stacks, &module),
                                       .function = function};
        stack = weft_stacks_add_stack(stacks, stack, weft_stacks_add_frame(stacks, &frame));
    }
    return stack;
}

static void check(const char *text, WeftReason reason, const char *caller)
{
    g_test_message("%s", text);
    WeftStacks stacks;
    weft_stacks_init(&stacks);
    uint32_t stack = add_stack(&stacks, text);
    weft_classify_functions(&stacks);
    g_assert_cmpstr(weft_reason_name(weft_classify_wait(&stacks, stack).reason), ==,
                    weft_reason_name(reason));
    while (weft_stack_function(&stacks, stack)->is_runtime)
        stack = stacks.stacks[stack].caller;
    g_assert_cmpstr(weft_stack_function(&stacks, stack)->name, ==, caller);
    weft_stacks_deinit(&stacks);
}

static void test_java(void)
{
    check(JAVA "[jit stubs]!monitorenter;libjvm.so!ObjectMonitor::enter" SLEEP, WEFT_REASON_MUTEX,
          "App.work");
    check(JAVA "java.lang.Object.wait;libjvm.so!ObjectMonitor::wait" SLEEP, WEFT_REASON_CONDVAR,
          "App.work");
    check(JAVA "java.lang.Thread.join;libjvm.so!ObjectMonitor::wait" SLEEP, WEFT_REASON_JOIN,
          "App.work");
    check(JAVA CONCURRENT "locks.ReentrantLock.lock;" QUEUE ".acquire" PARK, WEFT_REASON_MUTEX,
          "App.work");
    check(JAVA "App$Gate.enter;" QUEUE ".acquire" PARK, WEFT_REASON_MUTEX, "App$Gate.enter");
    check(JAVA QUEUE "$ConditionObject.await" PARK, WEFT_REASON_CONDVAR, "App.work");
    check(JAVA QUEUE "$ConditionObject.await;" QUEUE ".acquire" PARK, WEFT_REASON_MUTEX,
          "App.work");
    check(JAVA QUEUE ".acquireShared;" QUEUE ".acquire" PARK, WEFT_REASON_SEMAPHORE, "App.work");
    check(JAVA CONCURRENT "CountDownLatch.await;" QUEUE ".acquireSharedInterruptibly;" QUEUE
                          ".acquire" PARK,
          WEFT_REASON_CONDVAR, "App.work");
    check(JAVA CONCURRENT "locks.ReentrantReadWriteLock$ReadLock.lock;" QUEUE
                          ".acquireShared;" QUEUE ".acquire" PARK,
          WEFT_REASON_RWLOCK, "App.work");
}

static void test_node(void)
{
    check("node!node::Start;/a.js!sleep;node:internal/util!once;node!Builtins_CEntry;"
          "node!v8::internal::FutexEmulation::WaitSync<int>" SLEEP,
          WEFT_REASON_FUTEX, "sleep");
    /* This program only happens to be called so. */
    check("node!main;node!await_block" SLEEP, WEFT_REASON_CONDVAR, "await_block");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/managed/java", test_java);
    g_test_add_func("/managed/node", test_node);
    return g_test_run();
}
