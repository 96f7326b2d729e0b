#include "capture/sources/descriptors/calls.h"

#include "symbols/elf/symbol_table.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/syscall.h>

/* Which of a call's arguments are descriptors. */
enum {
    POLLED = 0, /* the first two are an array of struct pollfd and its length */
    FIRST = 1 << 0,
    SECOND = 1 << 1,
    THIRD = 1 << 2,
};

#define CALL(name, arguments, body)                                                                \
    {                                                                                              \
        SYS_##name, #name, arguments, body                                                         \
    }

/* A call's entry function is missing from the stack if it only jumps to its body. */
static const struct {
    int64_t number;
    const char *name;
    unsigned arguments;
    const char *body;
} calls[] = {
    CALL(read, FIRST, "ksys_read"),
    CALL(write, FIRST, "ksys_write"),
    CALL(pread64, FIRST, "ksys_pread64"),
    CALL(pwrite64, FIRST, "ksys_pwrite64"),
    CALL(readv, FIRST, "do_readv"),
    CALL(writev, FIRST, "do_writev"),
    CALL(preadv, FIRST, "do_preadv"),
    CALL(pwritev, FIRST, "do_pwritev"),
    CALL(preadv2, FIRST, NULL),
    CALL(pwritev2, FIRST, NULL),
    CALL(fsync, FIRST, "do_fsync"),
    CALL(fdatasync, FIRST, NULL),
    CALL(syncfs, FIRST, NULL),
    CALL(sync_file_range, FIRST, "ksys_sync_file_range"),
    CALL(fallocate, FIRST, "ksys_fallocate"),
    CALL(ftruncate, FIRST, "do_sys_ftruncate"),
    CALL(readahead, FIRST, "ksys_readahead"),
    CALL(getdents64, FIRST, NULL),
    CALL(lseek, FIRST, "ksys_lseek"),
    CALL(flock, FIRST, NULL),
    CALL(fcntl, FIRST, NULL),
    CALL(ioctl, FIRST, NULL),
    CALL(accept, FIRST, NULL),
    CALL(accept4, FIRST, "__sys_accept4"),
    CALL(connect, FIRST, "__sys_connect"),
    CALL(recvfrom, FIRST, "__sys_recvfrom"),
    CALL(recvmsg, FIRST, "__sys_recvmsg"),
    CALL(recvmmsg, FIRST, "do_recvmmsg"),
    CALL(sendto, FIRST, "__sys_sendto"),
    CALL(sendmsg, FIRST, "__sys_sendmsg"),
    CALL(sendmmsg, FIRST, "__sys_sendmmsg"),
    CALL(mq_timedsend, FIRST, "do_mq_timedsend"),
    CALL(mq_timedreceive, FIRST, "do_mq_timedreceive"),
    CALL(vmsplice, FIRST, NULL),
    CALL(sendfile, FIRST | SECOND, "do_sendfile"),
    CALL(tee, FIRST | SECOND, NULL),
    CALL(splice, FIRST | THIRD, NULL),
    CALL(copy_file_range, FIRST | THIRD, NULL),
    CALL(ppoll, POLLED, "do_sys_poll"),
#ifdef SYS_poll
    CALL(poll, POLLED, NULL),
#endif
};

static const char *const entry_prefixes[] = {"__x64_sys_", "__arm64_sys_", "__se_sys_",
                                             "__do_sys_"};

static void add_descriptor(WeftCallDescriptors *found, int32_t fd)
{
    if (fd >= 0)
        found->fds[found->count++] = fd;
}

static WeftCallDescriptors read_polled(const WeftProcSyscall *call, WeftCursor stack)
{
    WeftCallDescriptors found = {0};
    const uint32_t count = (uint32_t)call->arguments[1];
    const uint64_t offset = call->arguments[0] - call->sp;
    if (count > WEFT_MAX_CALL_DESCRIPTORS || offset > stack.size ||
        count * sizeof(struct pollfd) > stack.size - offset)
        return found;
    for (uint32_t i = 0; i < count; i++)
        add_descriptor(&found,
                       (int32_t)weft_load_u32(stack.data + offset + i * sizeof(struct pollfd)));
    return found;
}

WeftCallDescriptors weft_call_descriptors(const WeftProcSyscall *call, WeftCursor stack)
{
    WeftCallDescriptors found = {0};
    for (size_t row = 0; row < G_N_ELEMENTS(calls); row++) {
        if (calls[row].number != call->number)
            continue;
        if (calls[row].arguments == POLLED)
            return read_polled(call, stack);
        for (unsigned i = 0; i < WEFT_MAX_CALL_DESCRIPTORS; i++) {
            if (calls[row].arguments >> i & 1)
                add_descriptor(&found, (int32_t)call->arguments[i]);
        }
    }
    return found;
}

/* One more than the row of the call that this function is part of; or 0. */
static size_t find_row(const char *function)
{
    /* The compiler adds suffixes such as ".constprop.0". */
    g_autofree char *plain = g_strndup(function, strcspn(function, "."));
    const char *entry = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(entry_prefixes); i++) {
        if (g_str_has_prefix(plain, entry_prefixes[i]))
            entry = plain + strlen(entry_prefixes[i]);
    }
    for (size_t row = 0; row < G_N_ELEMENTS(calls); row++) {
        if (g_strcmp0(entry, calls[row].name) == 0 || g_strcmp0(plain, calls[row].body) == 0)
            return row + 1;
    }
    return 0;
}

int64_t weft_call_number(const WeftKernelSymbols *symbols, GHashTable *known, WeftCursor chain)
{
    while (symbols && weft_cursor_left(&chain) >= sizeof(uint64_t)) {
        const uint64_t address = weft_cursor_u64(&chain);
        if (address == (uint64_t)PERF_CONTEXT_USER)
            break;
        void *row;
        if (!g_hash_table_lookup_extended(known, GSIZE_TO_POINTER(address), NULL, &row)) {
            const WeftSymbol *symbol = weft_address_ranges_find(symbols->symbols, address - 1);
            row = GSIZE_TO_POINTER(symbol ? find_row(symbol->name) : 0);
            g_hash_table_insert(known, GSIZE_TO_POINTER(address), row);
        }
        if (row)
            return calls[GPOINTER_TO_SIZE(row) - 1].number;
    }
    return -1;
}
