#include "analysis/classify/names.h"

#include "analysis/classify/rules.h"
#include "analysis/model/text.h"

#include <string.h>

static const struct {
    const char *lock;
    const char *inside; /* patterns for the function that takes the lock */
    const char *advice;
} known_locks[] = {
    {WEFT_SQLITE_LOCK, NULL,
     "A database has one writer at a time, and the others sleep in the busy handler. Keep "
     "transactions short, send all writes through one connection, or use a database for each."},
    {WEFT_POSTGRES_ROW_LOCK, NULL,
     "Transactions change the same row, and each keeps it until it commits. Spread the changes "
     "over more rows, or make that change last in its transaction."},
    {"GIL", NULL,
     "CPython runs one thread's bytecode at a time. Use processes, move the work into code that "
     "releases the GIL, or use a free-threaded build."},
    {NULL, "*alloc* free *_free operator?new* operator?delete*",
     "Allocate less often, or reuse objects. If MALLOC_ARENA_MAX is set, raise it; an allocator "
     "with per-thread caches helps too."},
    {NULL, "rand random *rand48 __random* math/rand*",
     "Give each thread a generator of its own, such as rand_r or random_r."},
    {NULL,
     "*printf* *scanf* puts putc* putw* fput* getc* getline getdelim fget* fwrite fread fflush "
     "_IO_* std::io::stdio::*",
     "Collect each thread's text in a buffer of its own, and write it in large pieces."},
};

/* The first row whose patterns match the library's function that takes the lock counts. */
static const struct {
    const char *takers;
    const char *library;
    const char *advice;
} library_locks[] = {
    {"sqlite3Malloc* sqlite3Realloc sqlite3_malloc* sqlite3_realloc* sqlite3_free sqlite3DbMalloc* "
     "sqlite3Db*Free* sqlite3DbRealloc* sqlite3PageMalloc sqlite3PageFree",
     "SQLite",
     "SQLite counts the allocations of all connections under one mutex. Turn that off by calling "
     "sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) before any other call, or reuse prepared "
     "statements, which allocates less."},
    {"sqlite3*", "SQLite",
     "Give each thread a connection of its own, without shared cache, and turn off the allocation "
     "statistics, which all connections share, with sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0)."},
    {"CRYPTO_* OPENSSL_* OSSL_* EVP_* SSL_* RAND_* X509* ossl_* evp_*", "OpenSSL",
     "Give each thread contexts of its own, and reuse them. Fetch each algorithm once, as with "
     "EVP_MD_fetch, since every implicit fetch takes a lock."},
    {"_gfortran_st_* _gfortran_transfer_* _gfortrani_*", "libgfortran",
     "Every read and write statement takes it, even one on a string. Move them out of the parallel "
     "loop, or give each statement more to do."},
};

static int find_library_lock(const WeftLock *lock)
{
    for (int i = 0; lock->taker && i < (int)G_N_ELEMENTS(library_locks); i++) {
        if (weft_text_matches(library_locks[i].takers, lock->taker))
            return i;
    }
    return -1;
}

char *weft_lock_library(const WeftLock *lock)
{
    const int row = find_library_lock(lock);
    if (row >= 0)
        return g_strdup(library_locks[row].library);
    const char *ending = lock->library ? strstr(lock->library, ".so") : NULL;
    return ending ? g_strndup(lock->library, (size_t)(ending - lock->library))
                  : g_strdup(lock->library);
}

const char *weft_lock_known_advice(const WeftLock *lock)
{
    if (lock->taker) {
        const int row = find_library_lock(lock);
        return row >= 0 ? library_locks[row].advice : NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known_locks); i++) {
        if (known_locks[i].lock
                ? g_strcmp0(known_locks[i].lock, lock->name) == 0
                : lock->inside && weft_text_matches(known_locks[i].inside, lock->inside))
            return known_locks[i].advice;
    }
    return NULL;
}

const char *weft_lock_critical_section(const WeftLock *lock)
{
    /* The symbol that GCC makes for `#pragma omp critical(name)` is this and the name. */
    static const char prefix[] = ".gomp_critical_user_";
    return lock->name && g_str_has_prefix(lock->name, prefix) ? lock->name + strlen(prefix) : NULL;
}

const WeftPool *weft_module_pool(const char *module)
{
    static const WeftPool pools[] = {
        {"lib*openblas*", "OpenBLAS", "OPENBLAS_NUM_THREADS"},
        {"libblis*", "BLIS", "BLIS_NUM_THREADS"},
        {"libmkl_*", "MKL", "MKL_NUM_THREADS"},
        {"libgomp* libomp* libiomp*", "OpenMP", "OMP_NUM_THREADS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        if (weft_text_matches(pools[i].modules, module))
            return &pools[i];
    }
    return NULL;
}

bool weft_kernel_lock_is_per_process(const char *name)
{
    return name && (strcmp(name, "mmap_lock") == 0 || strcmp(name, "VMA lock") == 0);
}

const char *weft_softirq_device(int64_t vector)
{
    static const char *const devices[] = {
        "tasklet", "timer",   "network",   "network", "disk",
        "disk",    "tasklet", "scheduler", "timer",   "RCU",
    };
    return vector >= 0 && vector < (int64_t)G_N_ELEMENTS(devices) ? devices[vector] : NULL;
}

WeftReason weft_classify_device(const char *name)
{
    /* Interrupt sources go by the names that their drivers give them. */
    if (weft_text_matches("disk nvme* ahci* ata_* *-req.* mmc* megasas* mpt3sas* blkif*", name))
        return WEFT_REASON_DISK;
    return strcmp(name, "network") == 0 ? WEFT_REASON_SOCKET : WEFT_REASON_UNKNOWN;
}

bool weft_is_kernel_thread_name(const char *name)
{
    static const char *const patterns[] = {
        "kworker/*",  "ksoftirqd/*", "migration/*", "cpuhp/*", "watchdog/*", "rcu_*",
        "rcuo*/*",    "rcuc/*",      "irq/*-*",     "jbd2/*",  "kthreadd",   "kswapd?",
        "kcompactd?", "khugepaged",  "khungtaskd",  "kauditd",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (name[0] == patterns[i][0] && g_pattern_match_simple(patterns[i], name))
            return true;
    }
    return false;
}

bool weft_is_recorder_name(const char *name)
{
    return g_str_equal(name, "weft") || g_str_has_prefix(name, "weft-") ||
           g_str_equal(name, "tracefs-helper");
}

bool weft_thread_is_recorders(const WeftTrace *trace, uint32_t thread)
{
    return weft_is_recorder_name(trace->processes[trace->threads[thread].process].program);
}

bool weft_is_barrier_name(const char *name)
{
    return name && strcasestr(name, "barrier");
}

bool weft_stack_wakes_one(const WeftStacks *stacks, uint32_t stack)
{
    static const char calls[] = "*pthread_cond_signal *cnd_signal *sem_post *::notify_one* "
                                "*QWaitCondition::wakeOne* absl::*CondVar::Signal";
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        if (weft_text_matches(calls, weft_stack_function(stacks, stack)->name))
            return true;
    }
    return false;
}

const char *weft_softirq_name(uint64_t vector)
{
    static const char *const names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    return vector < G_N_ELEMENTS(names) ? names[vector] : NULL;
}
