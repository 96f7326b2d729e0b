/* Simulated programs. Each is a list of stages that a team of threads goes through, with a barrier
 * between them. A stage follows a pattern, and most patterns have a fault and a fix. */
#pragma once

#include "tests/simulator/primitives.h"

#define MAX_STAGES 5

typedef struct Job Job;
typedef struct Step Step;

/* One thread of the team. */
typedef struct {
    Job *job;
    uint32_t index;
} Member;

typedef struct {
    Loss cause;            /* LOSS_NONE for a healthy pattern */
    const char *functions; /* that a finding may name, with | between; NULL for any */
    /* Each may be NULL. The first changes the machine, the second is run by the main thread before
     * the team starts, and the third by every member, with an even share of the work. */
    void (*prepare)(Job *job, const Step *step);
    void (*lead)(Job *job, Step *step);
    void (*run)(Member *member, Step *step, double share);
} Pattern;

typedef struct {
    const Pattern *pattern;
    double weight;   /* its part of the program's work; 0 if it does the work of the stage before */
    double grain;    /* the microseconds of one hold, item or round */
    double slowdown; /* by the fault, as far as the CPUs allow; 0 for the usual one */
    double fraction; /* of the work that is serial, locked or one thread's; replaces `slowdown` */
} Stage;

typedef struct {
    const char *name;
    Stage stages[MAX_STAGES];
    bool is_openmp;      /* the main thread is a member, and barriers spin */
    bool builds_barrier; /* its rounds end at a condition variable */
    uint32_t threads;    /* 0 for one on each CPU */
    double work;         /* microseconds; 0 for an amount that grows with the CPUs */
    Loss next_limit;     /* a cause that is truly there too, but is no fault of a stage */
} Program;

/* Ends with a row whose name is NULL. */
const Program *programs(void);
const Program *program_find(const char *name);

typedef enum {
    SETTING_PLAIN,
    SETTING_SMT,
    SETTING_PINNED, /* one thread to a CPU */
    SETTING_BUSY,   /* other processes want half of the CPUs */
    SETTING_COUNT,
} Setting;

/* A program on a machine. */
typedef struct {
    const Program *program;
    uint32_t cpus;
    Setting setting;
    uint32_t seed;
    uint32_t sized_for; /* the CPUs of a larger machine whose job and faults it has; or 0 */
} Cell;

uint32_t cell_threads(const Cell *cell);
/* `fixes` has a bit for each stage that runs in its fixed variant. */
Outcome cell_run(const Cell *cell, uint32_t threads, uint32_t fixes, bool is_traced);

/* The rest is for patterns. */

/* A stage in progress. */
struct Step {
    Stage stage;
    bool is_fixed;
    Step *inner;  /* or NULL */
    double total; /* its work */
    uint32_t taken;
    uint32_t arrived;
    Mutex mutex;
    Futex spin_lock;
    Rwsem rwsem;
    Queue queue;
    Disk disk;
    uint32_t writers[MAX_CPUS]; /* of each cache line */
};

struct Job {
    const Cell *cell;
    Machine machine;
    uint32_t threads;
    uint32_t width;       /* the CPUs that the full run can use, which the faults are sized for */
    uint32_t pinned_cpus; /* that the members are pinned to in turn; 0 for no pinning */
    Step steps[MAX_STAGES];
    Barrier barrier;
    GPtrArray *helpers; /* tasks that the main thread stops in the end */
    bool is_over;
};

/* Runs `body` on each Member of a team, and waits for them. The caller may be the first itself. */
void job_run_team(Job *job, ThreadBody *body, const char *site, bool takes_part);
