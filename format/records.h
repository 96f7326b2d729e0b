/* The records of a .weft file: all that it holds besides raw ring-buffer pages.
 *
 * docs/internals/file-format.md specifies the encoding. The numbers of the enums here are stored in
 * files and never change; a record grows only by new fields at its end.
 *
 * Times are nanoseconds on the clock of the pages. Thread and process ids are the kernel's own, as
 * the pages have them, whatever PID namespace the recorder ran in. Strings are never NULL once
 * decoded, may be NULL (meaning empty) when encoding, and need not be valid UTF-8. Timed records
 * may come in any order, but a record that defines an id comes before those that use it. */
#pragma once

#include <stdint.h>

typedef enum {
    WEFT_RECORD_SESSION = 1,
    WEFT_RECORD_INFO = 2,
    WEFT_RECORD_CPU = 3,
    WEFT_RECORD_EVENT_FORMAT = 4,
    WEFT_RECORD_MODULE = 5,
    WEFT_RECORD_FRAME = 6,
    WEFT_RECORD_STACK = 7,
    WEFT_RECORD_SAMPLE = 8,
    WEFT_RECORD_BLOCK = 9,
    WEFT_RECORD_WAKE = 10,
    WEFT_RECORD_THREAD = 11,
    WEFT_RECORD_TARGET = 12,
    WEFT_RECORD_TASK = 13,
    WEFT_RECORD_ALIAS = 14,
    WEFT_RECORD_ADDRESS = 15,
    WEFT_RECORD_LOSS = 16,
    WEFT_RECORD_CPU_USAGE = 17,
    WEFT_RECORD_QUOTA = 18,
    WEFT_RECORD_AFFINITY = 19,
    WEFT_RECORD_WARNING = 20,
    WEFT_RECORD_PROGRESS = 21,
    WEFT_RECORD_END = 22,
    WEFT_RECORD_LOCK = 23,
    WEFT_RECORD_INTERVAL = 24,
    WEFT_RECORD_MARK = 25,
    WEFT_RECORD_THREAD_NAME = 26,
    WEFT_RECORD_LATE_FRAME = 27,
    WEFT_RECORD_PARK = 28,
    WEFT_RECORD_PROCESS = 29,
    WEFT_RECORD_PRIORITY = 30,
    WEFT_RECORD_OBJECT = 31,
    WEFT_RECORD_SPAN = 32,
    WEFT_RECORD_KERNEL_NAME = 33,
    WEFT_RECORD_TIMER = 34,
    WEFT_RECORD_COUNT = 35,
} WeftRecordType;

/* Stands for a CPU that is not known, or for all of them. */
#define WEFT_NO_CPU UINT32_C(0xffff)

typedef enum {
    WEFT_SESSION_ONLY_TARGET = 1 << 0,   /* only events that involve the target were kept */
    WEFT_SESSION_WHOLE_MACHINE = 1 << 1, /* every process was sampled */
    WEFT_SESSION_USER_ONLY = 1 << 2,     /* no samples were taken in the kernel */
    WEFT_SESSION_SCRUBBED = 1 << 3,
    WEFT_SESSION_TIMELESS = 1 << 4, /* a profile whose samples have an order but no times */
} WeftSessionFlags;

/* The first record. */
typedef struct {
    int64_t start; /* every CPU was being traced from here on; earlier events only set the scene */
    uint32_t cpu_count;
    int64_t sample_period; /* at the start; 0 with no sampling */
    uint32_t flags;
    uint32_t page_size;      /* of ring-buffer pages; 0 with none */
    uint32_t long_size;      /* 4 or 8 */
    const char *page_header; /* tracefs's events/header_page */
} WeftSessionRecord;

/* Keys: weft, kernel, architecture, cpu_model, host, command, directory, date. */
typedef struct {
    const char *key;
    const char *value;
} WeftInfoRecord;

/* One for each online CPU. */
typedef struct {
    uint32_t cpu;
    uint32_t core;     /* the lowest CPU among its SMT siblings */
    uint32_t package;  /* its socket */
    uint32_t capacity; /* against the fastest kind of core, which has 1024; 0 if not known */
    uint32_t max_khz;  /* 0 if not known */
} WeftCpuRecord;

typedef struct {
    const char *system;
    const char *text; /* the event's `format` file */
} WeftEventFormatRecord;

typedef enum {
    WEFT_MODULE_KERNEL = 1 << 0,
    WEFT_MODULE_JIT = 1 << 1,
    WEFT_MODULE_MISSING = 1 << 2, /* its file could not be read */
    WEFT_MODULE_SCRIPT = 1 << 3,  /* a source file that an interpreter runs; offsets are lines */
    /* Where the path no longer tells: it is the system's or a package manager's, or it is not. */
    WEFT_MODULE_INSTALLED = 1 << 4,
    WEFT_MODULE_LOCAL = 1 << 5,
} WeftModuleFlags;

/* Module, frame and stack ids count up, with no gaps; 0 stands for none. */
typedef struct {
    uint32_t id;
    uint32_t flags;
    const char *path;     /* or [kernel], [vdso] and the like */
    const char *build_id; /* in hex */
    int32_t pid;          /* of the process, for its generated code that has no names; or 0 */
} WeftModuleRecord;

typedef enum {
    WEFT_FRAME_INLINED = 1 << 0,   /* inlined into its caller, which has the same offset */
    WEFT_FRAME_TAIL_CALL = 1 << 1, /* had left the stack; its caller's call instruction names it */
} WeftFrameFlags;

/* One source-level frame. An address inside inlined code makes several. */
typedef struct {
    uint32_t id;
    uint32_t module;
    uint64_t offset; /* the ELF virtual address; in a caller, one inside the call instruction */
    uint32_t flags;
    const char *function;     /* demangled; empty with no symbol */
    uint64_t function_offset; /* where the function starts, by symbol or CFI; else `offset` */
    const char *file;
    uint32_t line;
} WeftFrameRecord;

/* The name that a frame of generated code was found to have after it was written. Several for one
 * frame are inlined into each other, outermost first. All come after the last sample. */
typedef struct {
    uint32_t frame;
    const char *module; /* its path */
    const char *function;
    const char *file;
    uint32_t line;
} WeftLateFrameRecord;

/* Stacks form a tree with two roots, so the first id that a record defines is 2. */
#define WEFT_STACK_NONE UINT32_C(0) /* above an outermost frame; by itself, no stack */
#define WEFT_STACK_CUT UINT32_C(1)  /* above the last frame that could be unwound */

typedef struct {
    uint32_t id;
    uint32_t caller;
    uint32_t frame;
} WeftStackRecord;

/* What the code was doing where a sample landed. */
typedef enum {
    WEFT_ACCESS_LOAD = 1 << 0,
    WEFT_ACCESS_STORE = 1 << 1,
    WEFT_ACCESS_ATOMIC = 1 << 2,
    WEFT_ACCESS_WAIT_LOOP = 1 << 3, /* a loop that only waits for another thread's write */
    WEFT_ACCESS_RETRY_LOOP =
        1 << 4, /* a loop that computes a value and retries a compare-and-swap */
} WeftAccessFlags;

typedef struct {
    int64_t time;
    uint32_t cpu;
    int32_t tid;
    int32_t pid;
    uint32_t stack; /* user frames, then kernel frames as their callees */
    uint32_t access;
    uint32_t access_size;
    uint64_t access_address; /* 0 if not known */
    uint32_t halvings;       /* of the session's sampling rate, when this was taken */
    uint32_t weight;         /* the nanoseconds that it stands for; 0 for the session's period */
} WeftSampleRecord;

/* Where a thread blocked: taken as it left the CPU, or later while it was still asleep. */
typedef struct {
    int64_t time;
    int32_t tid;
    uint32_t stack;
    uint32_t sampled;       /* 1 if only some blocks were given a stack at this time */
    uint64_t futex_address; /* 0 unless it is known to be in a futex call */
    uint32_t futex_operation;
    uint64_t lock_address; /* of what it waits for, if the futex is only its own; or 0 */
} WeftBlockRecord;

/* Where `tid` was when it, or an interrupt on top of it, woke `woken_tid`. */
typedef struct {
    int64_t time;
    int32_t tid;
    int32_t woken_tid;
    uint32_t stack;
    uint32_t sampled;
} WeftWakeRecord;

typedef enum {
    WEFT_FOUND_UNKNOWN = 0,
    WEFT_FOUND_RUNNING = 1, /* on `cpu` */
    WEFT_FOUND_WOKEN = 2,
    WEFT_FOUND_PREEMPTED = 3,
    WEFT_FOUND_SLEEPING = 4,
    WEFT_FOUND_UNINTERRUPTIBLE = 5,
    WEFT_FOUND_STOPPED = 6,
    WEFT_FOUND_ACTIVE = 7, /* running or runnable, which /proc does not tell apart */
} WeftFoundState;

typedef enum {
    WEFT_THREAD_KERNEL = 1 << 0,
    WEFT_THREAD_LISTED = 1 << 1, /* belongs in the trace even if no event mentions it */
} WeftThreadFlags;

/* A thread that existed at `time`, as it was found then. A tid of 0 says that `cpu` was idle. */
typedef struct {
    int64_t time;
    int32_t tid;
    int32_t pid;
    int32_t parent_pid;
    const char *name;
    uint32_t flags;
    uint32_t state; /* WeftFoundState */
    uint32_t cpu;
} WeftThreadRecord;

/* The process that has `pid` at `time` is a target, and so is every process that it starts. */
typedef struct {
    int64_t time;
    int32_t pid;
} WeftTargetRecord;

typedef enum {
    WEFT_TASK_SWITCH_IN = 1,
    WEFT_TASK_BLOCK = 2,
    WEFT_TASK_PREEMPT = 3,
    WEFT_TASK_FORK = 4, /* `tid` is the new thread */
    WEFT_TASK_EXEC = 5,
    WEFT_TASK_RENAME = 6,
    WEFT_TASK_EXIT = 7,
} WeftTaskChange;

/* What perf reports of one thread. These stand in for the pages where tracefs is not permitted. */
typedef struct {
    int64_t time;
    uint32_t change;
    uint32_t cpu;
    int32_t tid;
    int32_t pid;
    int32_t parent_tid;
    const char *name;
} WeftTaskRecord;

/* The ids by which the recorder's PID namespace knows a thread, which are the ones to show. */
typedef struct {
    int64_t time;
    int32_t tid;
    int32_t local_tid;
    int32_t local_pid;
} WeftAliasRecord;

typedef enum {
    WEFT_REGION_UNKNOWN = 0,
    WEFT_REGION_GLOBAL = 1, /* a module's data */
    WEFT_REGION_HEAP = 2,   /* any private anonymous memory */
    WEFT_REGION_STACK = 3,
    WEFT_REGION_SHARED = 4,
} WeftRegion;

/* What lay at a futex's or a sampled access's address, from when it was first seen. */
typedef struct {
    int64_t time;
    int32_t pid;
    uint64_t address;
    uint32_t region;
    uint32_t module;        /* of a global */
    const char *symbol;     /* empty with none */
    uint64_t offset;        /* into the symbol; with none, a global's ELF virtual address */
    uint64_t shared_device; /* these three identify shared memory across processes */
    uint64_t shared_inode;
    uint64_t shared_offset;
} WeftAddressRecord;

typedef enum {
    WEFT_LOSS_EVENTS = 1,
    WEFT_LOSS_SAMPLES = 2,
    WEFT_LOSS_WAIT_STACKS = 3,
} WeftLossKind;

/* A loss that the pages do not announce themselves. */
typedef struct {
    int64_t time;
    int64_t end;
    uint32_t kind;
    uint32_t cpu;
    uint64_t count; /* 0 if not known */
} WeftLossRecord;

/* A reading of one CPU. The times are totals, so only their differences mean anything. */
typedef struct {
    int64_t time;
    uint32_t cpu;
    uint32_t khz; /* 0 if not known */
    int64_t interrupt_time;
    int64_t stolen_time;
} WeftCpuUsageRecord;

/* A reading of the tightest cgroup CPU limit on the target. The last two are totals. */
typedef struct {
    int64_t time;
    const char *cgroup;
    int64_t quota;
    int64_t period;
    uint64_t throttled_count;
    int64_t throttled_time;
} WeftQuotaRecord;

/* The CPUs that a thread may use from now on. Threads inherit their creator's. */
typedef struct {
    int64_t time;
    int32_t tid;
    const char *cpus; /* such as 0-3,8 */
} WeftAffinityRecord;

/* A sentence from the recorder on what this recording lacks. It holds no path or process name. */
typedef struct {
    const char *text;
} WeftWarningRecord;

/* Every event up to `time` comes before this record. A cut file is trusted up to its last one. */
typedef struct {
    int64_t time;
} WeftProgressRecord;

/* The last record of a whole file. */
typedef struct {
    int64_t time;
    int32_t exit_status; /* the command's, 128 + N after signal N; -1 if it did not end */
    int64_t user_time;   /* the command's resource usage; -1 if not known */
    int64_t system_time;
} WeftEndRecord;

/* Something that interval records name as waited on. Lock ids count up from 1, with no gaps. */
typedef struct {
    uint32_t id;
    const char *kind; /* a wait reason, as reports name it */
    const char *name;
    const char *inside; /* the runtime's function that takes it for its caller */
    uint64_t address;
    uint32_t region;
} WeftLockRecord;

typedef enum {
    WEFT_INTERVAL_SAMPLED = 1 << 0,   /* at the time, only some waits were given stacks */
    WEFT_INTERVAL_ESTIMATED = 1 << 1, /* its stack is borrowed from a similar wait */
} WeftIntervalFlags;

/* One interval of a thread, as the analysis of a trace concluded. A thread's intervals come in
 * order and replace what its events imply, since an export may lack some of the evidence for them.
 */
typedef struct {
    int64_t time;
    int64_t duration;
    int32_t tid;
    uint32_t state;     /* WeftFoundState */
    uint32_t cpu;       /* that it ran on or was queued on */
    const char *reason; /* as reports name it, or empty */
    uint32_t stack;
    uint32_t flags;
    uint32_t lock;
    const char *waker; /* thread, timer, irq, or empty */
    int32_t waker_tid;
    const char *device;
    uint32_t waker_stack;
} WeftIntervalRecord;

typedef enum {
    WEFT_MARK_BEGIN = 1,
    WEFT_MARK_END = 2,   /* of the thread's innermost zone; it has no name */
    WEFT_MARK_FRAME = 3, /* ends the thread's frame of this name, and begins the next */
    WEFT_MARK_COUNTER = 4,
    WEFT_MARK_GAP = 5, /* marks are missing here, on any thread */
} WeftMarkKind;

typedef enum {
    WEFT_MARK_CUT = 1 << 0, /* the zone really began earlier or ended unseen; no frame ends here */
    WEFT_MARK_PROBED = 1 << 1,
} WeftMarkFlags;

/* What a program marked, or a probe found. Marks of one time count in the order of the file. */
typedef struct {
    int64_t time;
    int32_t tid;
    uint32_t kind;
    const char *name;
    int64_t value; /* of a counter */
    uint32_t flags;
} WeftMarkRecord;

/* What a thread's runtime calls it, which is shown in place of the kernel's name. */
typedef struct {
    int64_t time;
    int32_t tid;
    const char *name;
} WeftThreadNameRecord;

typedef enum {
    WEFT_PARK_WAIT = 1,      /* a goroutine is about to park on a semaphore */
    WEFT_PARK_RELEASE = 2,   /* one is about to be released from it */
    WEFT_PARK_WATCH = 3,     /* from here on, all of both are recorded */
    WEFT_PARK_WATCH_END = 4, /* and from here on, not */
} WeftParkKind;

/* What a probe in Go's runtime saw. A watch has only a time and a kind. */
typedef struct {
    int64_t time;
    uint32_t kind;
    int32_t tid;
    uint32_t stack;
    uint64_t address;    /* of the semaphore */
    uint32_t state;      /* the word before it, which in a sync.Mutex counts the waiters */
    uint32_t processors; /* GOMAXPROCS; 0 if not known */
} WeftParkRecord;

/* How a process was started, or the title that it has given itself since. The last one counts. */
typedef struct {
    int64_t time;
    int32_t pid;
    const char *arguments; /* with tabs between them, the program first */
    int32_t rank;          /* in an MPI job; or -1 */
} WeftProcessRecord;

typedef enum {
    WEFT_POLICY_UNKNOWN = 0,
    WEFT_POLICY_OTHER = 1,
    WEFT_POLICY_BATCH = 2,
    WEFT_POLICY_IDLE = 3,
    WEFT_POLICY_FIFO = 4,
    WEFT_POLICY_RR = 5,
    WEFT_POLICY_DEADLINE = 6,
} WeftPolicy;

/* The kernel's `prio` plus 2, so that 0 can stand for "not known". A lower level is more urgent. */
typedef uint8_t WeftLevel;

enum {
    WEFT_LEVEL_UNKNOWN = 0,
    WEFT_LEVEL_DEADLINE = 1,
    WEFT_LEVEL_LAST_REAL_TIME = 101, /* less the real-time priority, it is a thread's level */
    WEFT_LEVEL_NORMAL = 122,         /* plus the nice value, it is a thread's level */
    WEFT_LEVEL_LAST = 141,
};

static inline WeftLevel weft_level_from_kernel(int64_t prio)
{
    return prio >= -1 && prio <= WEFT_LEVEL_LAST - 2 ? (WeftLevel)(prio + 2) : WEFT_LEVEL_UNKNOWN;
}

/* For formats that cannot leave it out, a level that is not known becomes Linux's default. */
static inline int weft_level_to_kernel(WeftLevel level)
{
    return (level == WEFT_LEVEL_UNKNOWN ? WEFT_LEVEL_NORMAL : level) - 2;
}

typedef enum {
    WEFT_PRIORITY_EXACT = 1 << 0, /* this and the thread's others replace what its events imply */
} WeftPriorityFlags;

/* A thread's scheduling policy, as it was set or found at `time`. Its levels are WeftLevels, and
 * count where no event tells them. */
typedef struct {
    int64_t time;
    int32_t tid;
    uint32_t policy;        /* WeftPolicy */
    uint32_t level;         /* its own; or 0 */
    uint32_t boosted_level; /* the one that it has inherited; or 0 */
    uint32_t flags;
} WeftPriorityRecord;

typedef enum {
    WEFT_OBJECT_CONCLUDED = 0, /* by an analysis, whatever the wait's reason */
    WEFT_OBJECT_FILE = 1,
    WEFT_OBJECT_PIPE = 2,
    WEFT_OBJECT_LOCAL_SOCKET = 3,
    WEFT_OBJECT_NETWORK_SOCKET = 4,
    WEFT_OBJECT_OTHER = 5, /* a device, an eventfd and the like */
} WeftObjectKind;

/* What a descriptor meant in the call that a thread was blocked in at `time`. With a duration, it
 * is of every wait that began in that time. A call on two descriptors has a record for each. */
typedef struct {
    int64_t time;
    int32_t tid;
    const char *name;
    uint32_t kind;
    int64_t duration;
} WeftObjectRecord;

typedef enum {
    WEFT_SPAN_CUT = 1 << 0,       /* it really began earlier or ended later */
    WEFT_SPAN_CONTINUED = 1 << 1, /* it is a further part of one that was preempted */
    WEFT_SPAN_UNKNOWN = 1 << 2,   /* a counter's value is not known from here on */
} WeftSpanFlags;

/* A span, or a counter's new value, of a CPU, a thread or a device, as an analysis concluded. The
 * records of a kind replace what events imply of that kind. */
typedef struct {
    int64_t time;
    const char *kind; /* as reports name it */
    uint32_t cpu;     /* if a CPU owns it */
    int64_t duration;
    const char *name;
    int32_t tid; /* that owns it, submitted it or was interrupted by it; or 0 */
    int64_t value;
    const char *device;
    int64_t queue_time; /* before `time` */
    int32_t waiter_tid;
    uint32_t flags;
} WeftSpanRecord;

typedef enum {
    WEFT_KERNEL_NAME_FUNCTION = 1,   /* by its address */
    WEFT_KERNEL_NAME_DISK = 2,       /* by the kernel's dev_t */
    WEFT_KERNEL_NAME_IDLE_STATE = 3, /* by its index */
} WeftKernelNameKind;

/* The kernel's dev_t, which is not that of system calls, has the major number above these bits. */
#define WEFT_MINOR_BITS 20

/* The name of something that events give only a number for. */
typedef struct {
    uint32_t kind;
    uint64_t number;
    const char *name;
} WeftKernelNameRecord;

/* A timer on `cpu` woke the thread at `time`. The kernel may put it off by its slack. */
typedef struct {
    int64_t time;
    int32_t tid;
    int64_t overdue; /* since the time that the program asked for */
    uint32_t slack;
    uint32_t cpu;
    int64_t return_time; /* from then until its system call returned; 0 if not known */
} WeftTimerRecord;

typedef enum {
    WEFT_COUNTER_CYCLES = 0,
    WEFT_COUNTER_INSTRUCTIONS = 1,
    WEFT_COUNTER_MISSES = 2, /* of the last-level cache */
} WeftCounterKind;

#define WEFT_COUNTER_KINDS 3

static inline const char *weft_counter_name(WeftCounterKind kind)
{
    return (const char *const[]){"cycles", "instructions", "misses"}[kind];
}

/* A sample that a hardware counter took. */
typedef struct {
    int64_t time;
    int32_t tid;
    uint32_t stack;   /* often only its inner frames */
    uint32_t counter; /* WeftCounterKind */
    uint64_t amount;  /* since that counter's last sample on the CPU, corrected for multiplexing */
} WeftCountRecord;

typedef struct {
    WeftRecordType type;
    union {
        WeftSessionRecord session;
        WeftInfoRecord info;
        WeftCpuRecord cpu;
        WeftEventFormatRecord event_format;
        WeftModuleRecord module;
        WeftFrameRecord frame;
        WeftStackRecord stack;
        WeftSampleRecord sample;
        WeftBlockRecord block;
        WeftWakeRecord wake;
        WeftThreadRecord thread;
        WeftTargetRecord target;
        WeftTaskRecord task;
        WeftAliasRecord alias;
        WeftAddressRecord address;
        WeftLossRecord loss;
        WeftCpuUsageRecord cpu_usage;
        WeftQuotaRecord quota;
        WeftAffinityRecord affinity;
        WeftWarningRecord warning;
        WeftProgressRecord progress;
        WeftEndRecord end;
        WeftLockRecord lock;
        WeftIntervalRecord interval;
        WeftMarkRecord mark;
        WeftThreadNameRecord thread_name;
        WeftLateFrameRecord late_frame;
        WeftParkRecord park;
        WeftProcessRecord process;
        WeftPriorityRecord priority;
        WeftObjectRecord object;
        WeftSpanRecord span;
        WeftKernelNameRecord kernel_name;
        WeftTimerRecord timer;
        WeftCountRecord count;
    };
} WeftRecord;
