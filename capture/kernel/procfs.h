/* Reads /proc and /sys. Whatever is there may vanish at any moment, so absence is no error. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The text of the file at the formatted path, without trailing white space; or NULL. */
char *weft_proc_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same for the rest of an open file, which this closes. `fd` may be -1. */
char *weft_proc_take_text(int fd);
/* The number that a file starts with, or `fallback`. */
int64_t weft_proc_number(int64_t fallback, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The last number on the line of `text` that starts with `key`, or `fallback`. */
int64_t weft_proc_field(const char *text, const char *key, int64_t fallback);

/* A thread, as its `stat` file shows it. */
typedef struct {
    int64_t time;   /* of the reading */
    uint64_t start; /* clock ticks after the boot */
    int32_t tid;
    int32_t pid;
    int32_t parent_pid;
    uint32_t cpu; /* where it last ran */
    char state;   /* R, S, D and so on */
    bool is_kernel;
    char name[16];
} WeftProcThread;

/* Fills all but `time` and `pid`. */
bool weft_proc_parse_stat(const char *text, WeftProcThread *thread);
/* The WeftProcThread of each thread of one process, or of every process, that has not ended. */
GArray *weft_proc_threads(int32_t pid);
GArray *weft_proc_all_threads(void);

/* Where a sleeping thread stands, as its `syscall` file shows it. */
typedef struct {
    int64_t number; /* -1 outside a system call, as in a page fault */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
} WeftProcSyscall;

/* False for a thread that is running or has no user-mode side. */
bool weft_proc_parse_syscall(const char *text, WeftProcSyscall *call);
/* The function names in a thread's `stack` or `wchan` file, innermost first. */
GStrv weft_proc_parse_kernel_stack(const char *text);

/* Whether this process's ids differ from the kernel's own. */
bool weft_proc_is_in_pid_namespace(void);
/* If /proc belongs to another PID namespace, mounts the right one for this process alone. */
bool weft_proc_ensure_own(GError **error);
