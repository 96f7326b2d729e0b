/* On x86-64, glibc puts a thread's control block at the top of its stack. The first and the third
 * word of the block are its own address, and the thread's id comes further on. */
#include "symbols/unwind/thread_stack.h"

#include "format/cursor.h"

/* Bytes. */
enum {
    BLOCK_ALIGNMENT = 64,
    SECOND_ADDRESS_OFFSET = 16,
    TID_OFFSET = 720,
    BLOCK_SIZE = TID_OFFSET + sizeof(int32_t), /* as far as it is read */
};

size_t weft_thread_stack_size(const WeftRegisters *registers, const uint8_t *copy, size_t size,
                              int32_t tid)
{
    if (registers->architecture != WEFT_ARCHITECTURE_X86_64)
        return size;
    const uint64_t start = registers->values[WEFT_X86_SP];
    for (size_t at = -start % BLOCK_ALIGNMENT; at + BLOCK_SIZE <= size; at += BLOCK_ALIGNMENT) {
        if (weft_load_u64(copy + at) == start + at &&
            weft_load_u64(copy + at + SECOND_ADDRESS_OFFSET) == start + at &&
            weft_load_u32(copy + at + TID_OFFSET) == (uint32_t)tid)
            return at;
    }
    return size;
}
