/* Where the stack of a real thread is found to end. */
#include "symbols/unwind/thread_stack.h"

#include <glib.h>
#include <pthread.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 20,
    /* More than lies above a thread's first frame. */
    COPY_SIZE = 256 << 10,
};

static size_t size_for(uint64_t sp, const uint8_t *copy, size_t size, int32_t tid)
{
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_X86_64, 0, sp);
    return weft_thread_stack_size(&registers, copy, size, tid);
}

/* It reads across other frames, which a sanitizer would object to. */
__attribute__((no_sanitize_address)) static void *check_own_stack(void *copy)
{
    const volatile uint8_t *sp = __builtin_frame_address(0);
    for (size_t i = 0; i < COPY_SIZE; i++)
        ((uint8_t *)copy)[i] = sp[i];
    const size_t distance = (uintptr_t)pthread_self() - (uintptr_t)sp;
    g_assert_cmpuint(size_for((uintptr_t)sp, copy, COPY_SIZE, gettid()), ==, distance);
    g_assert_cmpuint(size_for((uintptr_t)sp, copy, COPY_SIZE, getpid()), ==, COPY_SIZE);
    g_assert_cmpuint(size_for((uintptr_t)sp, copy, distance + 8, gettid()), ==, distance + 8);
    return NULL;
}

static void test_real_thread(void)
{
    if (weft_architecture_native() != WEFT_ARCHITECTURE_X86_64) {
        g_test_skip("Only on x86-64 is the end of a stack marked");
        return;
    }
    g_autofree uint8_t *memory = g_malloc0(STACK_SIZE + COPY_SIZE);
    g_autofree uint8_t *copy = g_malloc(COPY_SIZE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory, STACK_SIZE);
    pthread_t thread;
    g_assert_cmpint(pthread_create(&thread, &attributes, check_own_stack, copy), ==, 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

/* The head of an empty list points to itself too. */
static void test_pointers_to_themselves(void)
{
    const uint64_t sp = 0x7000;
    uint64_t copy[512] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(copy); i++)
        copy[i] = sp + i / 8 * 64;
    g_assert_cmpuint(size_for(sp, (const uint8_t *)copy, sizeof copy, 42), ==, sizeof copy);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/thread-stack/real-thread", test_real_thread);
    g_test_add_func("/thread-stack/pointers-to-themselves", test_pointers_to_themselves);
    return g_test_run();
}
