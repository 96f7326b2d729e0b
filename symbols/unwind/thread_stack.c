/* On some architectures, glibc puts a thread's control block at the top of its stack. The first and
 * the third word of the block are its own address, and the thread's id comes further on. */
#include "symbols/unwind/thread_stack.h"

#include "format/cursor.h"

/* Bytes. */
enum {
    BLOCK_ALIGNMENT = 64,
    SECOND_ADDRESS_OFFSET = 16,
};

size_t weft_thread_stack_size(const WeftRegisters *registers, const uint8_t *copy, size_t size,
                              int32_t tid)
{
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    if (!info->tcb_tid_offset)
        return size;
    const uint64_t start = registers->values[info->sp];
    for (size_t at = -start % BLOCK_ALIGNMENT; at + info->tcb_tid_offset + sizeof tid <= size;
         at += BLOCK_ALIGNMENT) {
        if (weft_load_u64(copy + at) == start + at &&
            weft_load_u64(copy + at + SECOND_ADDRESS_OFFSET) == start + at &&
            weft_load_u32(copy + at + info->tcb_tid_offset) == (uint32_t)tid)
            return at;
    }
    return size;
}
