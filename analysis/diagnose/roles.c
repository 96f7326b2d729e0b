#include "analysis/diagnose/roles.h"

#include "analysis/diagnose/presence.h"

/* Looking for company visits every thread, so long traces are thinned to about this many visits. */
#define MAX_VISITS 4000000

/* Serial code has company only at its edges: less than this part of what its thread has overall. */
#define MAX_SERIAL_COMPANY 0.3
/* A thread with less company than this does nothing but serial work. */
#define MIN_COMPANY 0.03

/* Code that makes up this share of all that ran in parallel is the parallel work, however long one
 * thread goes on with it alone. */
#define MIN_PARALLEL_SHARE 0.2
#define MIN_PARALLEL_SAMPLES 3

/* A peer gives a function at least this part of the share that the other thread gives it. */
#define MIN_PEER_SHARE 0.25

typedef struct {
    uint32_t samples;
    uint32_t accompanied;
} Company;

typedef struct {
    uint32_t thread;
    uint32_t function;
    uint32_t samples;
} Usage;

struct WeftRoles {
    uint32_t
        *path_of_stack; /* a path is a stack's functions up to the one to blame, without lines */
    uint32_t *entry_of_stack; /* the path of the outermost function of that */
    Company *by_path;
    Company *by_thread;
    uint32_t accompanied; /* of all samples */
    WeftRowSet usage;
};

/* An OpenMP region's paths start at the region, so that they are the same in all its threads. */
static void number_paths(const WeftStudy *study, WeftRoles *roles)
{
    const WeftStacks *stacks = &study->trace->stacks;
    g_auto(WeftRowSet) paths;
    weft_row_set_init(&paths, 2 * sizeof(uint32_t), 2 * sizeof(uint32_t));
    uint32_t *path = roles->path_of_stack = g_new0(uint32_t, stacks->stack_count);
    roles->entry_of_stack = g_new0(uint32_t, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const uint32_t caller = stacks->stacks[stack].caller;
        const bool starts_region = (study->operations[caller] & WEFT_OP_OPENMP) &&
                                   !weft_stack_function(stacks, stack)->is_runtime;
        const uint32_t key[] = {starts_region ? 0 : path[caller],
                                weft_stack_frame(stacks, stack)->function};
        path[stack] =
            stacks->functions[key[1]].is_runtime ? key[0] : 1 + weft_row_set_add(&paths, key);
        roles->entry_of_stack[stack] = key[0] ? roles->entry_of_stack[caller] : path[stack];
    }
}

/* A thread with too small a share to count as a worker is company only if it began in the same
 * function. */
static bool has_company(const WeftStudy *study, const WeftRoles *roles, uint32_t thread,
                        const WeftSample *sample)
{
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const uint32_t other = study->scope->threads[i];
        WeftPresence presence;
        if (other == thread || !weft_presence_find(study, other, sample->time, &presence) ||
            (!study->is_worker[other] &&
             roles->entry_of_stack[presence.moment.stack] != roles->entry_of_stack[sample->stack]))
            continue;
        if (weft_presence_is_working(&presence) || weft_reason_is_lock(presence.reason) ||
            presence.is_interrupted)
            return true;
    }
    return false;
}

WeftRoles *weft_roles_create(const WeftStudy *study)
{
    const WeftTrace *trace = study->trace;
    WeftRoles *roles = g_new0(WeftRoles, 1);
    number_paths(study, roles);
    roles->by_path = g_new0(Company, trace->stacks.stack_count + 1);
    roles->by_thread = g_new0(Company, trace->thread_count);
    weft_row_set_init(&roles->usage, sizeof(Usage), offsetof(Usage, samples));

    const uint64_t stride = 1 + trace->counters.samples * study->scope->thread_count / MAX_VISITS;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const uint32_t index = study->scope->threads[i];
        const WeftThread *thread = &trace->threads[index];
        const WeftSlice slice = weft_thread_samples(thread, study->scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const uint32_t stack = thread->samples[k].stack;
            if (seen++ % stride != 0 || (study->operations[stack] & WEFT_OP_OPENMP))
                continue;
            const bool is_accompanied = has_company(study, roles, index, &thread->samples[k]);
            Company *path = &roles->by_path[roles->path_of_stack[stack]];
            *path = (Company){path->samples + 1, path->accompanied + is_accompanied};
            roles->accompanied += is_accompanied;
            roles->by_thread[index].samples++;
            roles->by_thread[index].accompanied += is_accompanied;
            ((Usage *)weft_row_set_get(&roles->usage,
                                       &(Usage){index, weft_study_culprit(study, stack), 0}))
                ->samples++;
        }
    }
    return roles;
}

void weft_roles_destroy(WeftRoles *roles)
{
    g_free(roles->path_of_stack);
    g_free(roles->entry_of_stack);
    g_free(roles->by_path);
    g_free(roles->by_thread);
    weft_row_set_deinit(&roles->usage);
    g_free(roles);
}

static double share_of(Company company)
{
    return (double)company.accompanied / MAX(company.samples, 1);
}

bool weft_roles_is_serial(const WeftRoles *roles, uint32_t thread, uint32_t stack)
{
    const double of_thread = share_of(roles->by_thread[thread]);
    const Company path = roles->by_path[roles->path_of_stack[stack]];
    if (stack == WEFT_STACK_NONE || path.samples == 0)
        return roles->by_thread[thread].samples > 0 && of_thread < MIN_COMPANY;
    if (path.accompanied >= MAX(MIN_PARALLEL_SHARE * roles->accompanied, MIN_PARALLEL_SAMPLES))
        return false;
    return share_of(path) < MAX(MAX_SERIAL_COMPANY * of_thread, MIN_COMPANY);
}

static double usage_share(const WeftRoles *roles, uint32_t thread, uint32_t function)
{
    const uint32_t row = weft_row_set_find(&roles->usage, &(Usage){thread, function, 0});
    return row == WEFT_NONE ? 0
                            : (double)g_array_index(roles->usage.rows, Usage, row).samples /
                                  roles->by_thread[thread].samples;
}

bool weft_roles_are_peers(const WeftRoles *roles, uint32_t thread, uint32_t other,
                          uint32_t function)
{
    return usage_share(roles, other, function) >
           MIN_PEER_SHARE * usage_share(roles, thread, function);
}
