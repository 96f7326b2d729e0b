#include "capture/kernel/futex_calls.h"

#include <glib.h>
#include <linux/futex.h>

/* The arguments of futex(2). */
enum {
    ADDRESS_AND_OPERATION = 1 << 0 | 1 << 1,
    VALUE = 1 << 2,
    TIMEOUT = 1 << 3, /* or a second count */
    SECOND_ADDRESS = 1 << 4,
    THIRD_VALUE = 1 << 5,
    ALL = VALUE | TIMEOUT | SECOND_ADDRESS | THIRD_VALUE,
};

typedef struct {
    bool waits;
    unsigned arguments;
} Command;

static const Command commands[] = {
    [FUTEX_WAIT] = {true, VALUE | TIMEOUT},
    [FUTEX_WAKE] = {false, VALUE},
    [FUTEX_REQUEUE] = {false, VALUE | TIMEOUT | SECOND_ADDRESS},
    [FUTEX_CMP_REQUEUE] = {false, ALL},
    [FUTEX_WAKE_OP] = {false, ALL},
    [FUTEX_LOCK_PI] = {true, TIMEOUT},
    [FUTEX_UNLOCK_PI] = {false, 0},
    [FUTEX_TRYLOCK_PI] = {false, 0},
    [FUTEX_WAIT_BITSET] = {true, VALUE | TIMEOUT | THIRD_VALUE},
    [FUTEX_WAKE_BITSET] = {false, VALUE | THIRD_VALUE},
    [FUTEX_WAIT_REQUEUE_PI] = {true, VALUE | TIMEOUT | SECOND_ADDRESS},
    [FUTEX_CMP_REQUEUE_PI] = {false, ALL},
    [FUTEX_LOCK_PI2] = {true, TIMEOUT},
};

static Command find_command(uint32_t operation)
{
    const uint32_t number = operation & (uint32_t)FUTEX_CMD_MASK;
    return number < G_N_ELEMENTS(commands) ? commands[number] : (Command){false, ALL};
}

bool weft_futex_call_waits(uint32_t operation)
{
    return find_command(operation).waits;
}

unsigned weft_futex_call_arguments(uint32_t operation)
{
    return ADDRESS_AND_OPERATION | find_command(operation).arguments;
}
