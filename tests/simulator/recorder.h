/* Writes down what happens on a simulated machine, as `weft record` would. Every call takes a NULL
 * recorder, and then does nothing. Times are nanoseconds from the start. */
#pragma once

#include "tests/support/scenario.h"

#define MAX_CPUS 64
#define SLOW_CPU_SPEED 0.5
#define QUOTA_PERIOD US(25000)
#define PROGRAM_PID 1000

typedef struct {
    uint32_t cpus;
    uint32_t width;     /* how many of them the program was asked to use */
    bool has_smt;       /* CPUs 2n and 2n + 1 share a core, unless they are slow */
    uint32_t slow_cpus; /* the last ones, which differ only in their clock */
    uint32_t hogs;      /* other processes that never sleep */
    double quota;       /* CPUs' worth of time that the program's cgroup may use; 0 for no limit */
    uint32_t seed;
} Machine;

/* Where a thread is, below its own outer frames. Frames are written outermost first, as in
 * "add:21;libc!malloc". A frame may have a line, and a module: libc, gomp, or k for the kernel. A
 * name such as "+1f0b0" is an offset with no symbol. */
typedef struct {
    const char *site;    /* the program's frames */
    const char *library; /* or NULL */
    const char *kernel;  /* or NULL */
    uint32_t access;     /* WeftAccessFlags */
    uint64_t address;
} Place;

typedef struct Recorder Recorder;

bool machine_is_slow(const Machine *machine, uint32_t cpu);
/* The CPU itself, if it has a core of its own. */
uint32_t machine_sibling(const Machine *machine, uint32_t cpu);

Recorder *recorder_create(const Machine *machine);
/* Destroys the recorder. */
WeftTrace *recorder_finish(Recorder *recorder, int64_t time);

/* A thread that is there from the start. The first one is the program. */
void recorder_list(Recorder *recorder, int32_t tid, const char *name);
void recorder_event(Recorder *recorder, int64_t time, WeftSchedEvent event);
void recorder_affinity(Recorder *recorder, int64_t time, int32_t tid, int cpu);
void recorder_symbol(Recorder *recorder, uint64_t address, const char *symbol, uint64_t offset);
void recorder_readings(Recorder *recorder, int64_t time, uint64_t throttles, int64_t throttled);

typedef struct {
    int32_t tid;
    int32_t pid;
    const char *frames;
    Place place;
} Position;

/* Takes the samples of a CPU that fall in a range. */
void recorder_sample(Recorder *recorder, uint32_t cpu, WeftRange range, const Position *position);
void recorder_block(Recorder *recorder, int64_t time, const Position *position);
void recorder_wake(Recorder *recorder, int64_t time, const Position *waker, int32_t woken);
