/* Patterns that divide work among threads, well or badly, and those that change the machine. */
#include "tests/simulator/patterns.h"

#define CROWD 200
#define HAND_OVER_COST 30.0 /* roughly what starting and joining a thread costs its creator */

void step_compute(Member *member, Step *step, double amount)
{
    if (step->inner)
        step->inner->stage.pattern->run(member, step->inner, amount);
    else
        work("compute", amount);
}

static void meet(Member *member, const char *site)
{
    Job *job = member->job;
    if (job->cell->program->builds_barrier)
        condition_barrier_wait(&job->barrier, job->threads, site);
    else
        barrier_wait(&job->barrier, job->threads, site);
}

static void start_helper(Job *job, const char *function, ThreadBody *body, void *data)
{
    const ThreadPlan plan = {function, function, body, data, ANY_CPU};
    g_ptr_array_add(job->helpers, task_start(&plan, "start_helpers"));
}

const Pattern even_shares = {.run = step_compute};

static void run_dynamic_shares(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    const uint32_t count = count_pieces(step->total, step->stage.grain);
    while (step->taken++ < count)
        step_compute(member, step, step->total / count * sim_random(0.5, 1.5));
}

const Pattern dynamic_shares = {.run = run_dynamic_shares};

/* How many rounds of the stage's grain the full run has. */
static uint32_t count_rounds(const Job *job, const Step *step, double slowdown)
{
    return count_pieces(step->total / job->width * slowdown, step->stage.grain);
}

static void run_even_rounds(Member *member, Step *step, double share)
{
    const uint32_t rounds = count_rounds(member->job, step, 1);
    for (uint32_t i = 0; i < rounds; i++) {
        step_compute(member, step, share / rounds);
        meet(member, "end_round");
    }
}

const Pattern even_rounds = {.run = run_even_rounds};

/* Serial work. The fix spreads it over the team. */

static double serial_fraction(const Job *job, const Step *step)
{
    const Stage *stage = &step->stage;
    return stage->fraction > 0 ? stage->fraction : (stage->slowdown - 1) / (job->width - 1);
}

static void lead_serial_start(Job *job, Step *step)
{
    sim_blame(LOSS_SERIAL);
    if (!step->is_fixed)
        work("derive_keys", step->total * serial_fraction(job, step));
}

static void run_serial_start(Member *member, Step *step, double share)
{
    const double serial = serial_fraction(member->job, step);
    sim_blame(LOSS_OVERHEAD);
    if (step->is_fixed)
        work("derive_keys", share * serial);
    step_compute(member, step, share * (1 - serial));
}

const Pattern serial_start = {LOSS_SERIAL, "derive_keys", .lead = lead_serial_start,
                              .run = run_serial_start};

/* Meanwhile each of the other threads tidies for `tidying` times as long. */
static void run_rounds_with_leader(Member *member, Step *step, double share, double tidying)
{
    const Job *job = member->job;
    const double serial = serial_fraction(job, step);
    const uint32_t rounds = count_rounds(job, step, 1 + serial * (job->width - 1));
    const double alone = step->total * serial / rounds;
    const double tidied = alone * tidying * (job->width - 1) / MAX(job->threads - 1, 1);
    for (uint32_t i = 0; i < rounds; i++) {
        step_compute(member, step, share * (1 - serial) / rounds);
        meet(member, "end_round:20");
        if (step->is_fixed || member->index == 0)
            work("update_model", step->is_fixed ? alone / job->threads : alone);
        if (tidied > 0 && (member->index > 0 || job->threads == 1))
            work("tidy_up", tidied);
        meet(member, "end_round:24");
    }
}

static void run_serial_rounds(Member *member, Step *step, double share)
{
    run_rounds_with_leader(member, step, share, 0);
}

static void run_serial_beside_tidying(Member *member, Step *step, double share)
{
    run_rounds_with_leader(member, step, share, 0.1);
}

const Pattern serial_rounds = {LOSS_SERIAL, "update_model", .run = run_serial_rounds};
const Pattern serial_beside_tidying = {LOSS_SERIAL, "update_model",
                                       .run = run_serial_beside_tidying};

/* Unequal shares of the same work. The fix makes them equal. */

static void render(Member *member, Step *step, double share, uint32_t straggler)
{
    const uint32_t threads = member->job->threads;
    const Stage *stage = &step->stage;
    const uint32_t width = MAX(member->job->width, threads);
    const double most = stage->fraction > 0
                            ? stage->fraction * threads
                            : 1 + (stage->slowdown - 1) * (threads - 1) / (width - 1);
    if (!step->is_fixed && threads > 1)
        share *= member->index == straggler ? most : (threads - most) / (threads - 1);
    const size_t depth = sim_call("render_rows");
    step_compute(member, step, share);
    sim_return(depth);
}

static void run_uneven_shares(Member *member, Step *step, double share)
{
    render(member, step, share, member->job->threads - 1);
}

static void run_uneven_rounds(Member *member, Step *step, double share)
{
    const uint32_t rounds = count_rounds(member->job, step, step->stage.slowdown);
    for (uint32_t i = 0; i < rounds; i++) {
        render(member, step, share / rounds, i * 5 % member->job->threads);
        meet(member, "end_round");
    }
}

#define RENDERING "render_rows|compute"
const Pattern uneven_shares = {LOSS_IMBALANCE, RENDERING, .run = run_uneven_shares};
const Pattern uneven_rounds = {LOSS_IMBALANCE, RENDERING, .run = run_uneven_rounds};

/* Threads poll for the end of a round. The fix is a barrier. */
static void run_polled_rounds(Member *member, Step *step, double share)
{
    const uint32_t rounds = count_rounds(member->job, step, 1);
    for (uint32_t i = 1; i <= rounds; i++) {
        step_compute(member, step, share / rounds);
        step->arrived++;
        if (step->is_fixed)
            meet(member, "await_round");
        while (step->arrived < i * member->job->threads)
            sleep_for("await_round", LOSS_SLEEP, step->stage.grain * step->stage.slowdown);
    }
}

const Pattern polled_rounds = {LOSS_SLEEP, "await_round", .run = run_polled_rounds};

/* Queues. */

/* Its grain is the time to unpack one block. */
static void read_blocks(void *data)
{
    Step *step = data;
    for (uint32_t i = 0; i < step->taken; i++) {
        work("unpack_block", step->stage.grain);
        queue_put(&step->queue, "put_block");
    }
    queue_close(&step->queue, "put_block");
}

/* One reader feeds the team. In the fix, each member unpacks its own blocks. */
static void run_slow_reader(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    const double reading = step->total * stage_bottleneck(&step->stage, member->job->width);
    const uint32_t count = count_pieces(reading, step->stage.grain);
    if (!step->is_fixed && step->queue.capacity == 0) {
        step->queue.capacity = 16;
        step->taken = count;
        start_helper(member->job, "read_log", read_blocks, step);
    }
    while (step->is_fixed ? step->taken++ < count : queue_take(&step->queue, "take_block")) {
        if (step->is_fixed)
            work("unpack_block", step->stage.grain);
        step_compute(member, step, (step->total - reading) / count);
    }
}

const Pattern slow_reader = {LOSS_PIPELINE, "unpack_block|read_log", .run = run_slow_reader};

/* For a helper with time to spare, the grain is that of the team's pieces. */
static void lead_quick_helper(Job *job, Step *step)
{
    step->stage.grain *= stage_bottleneck(&step->stage, job->width);
}

const Pattern quick_reader = {.lead = lead_quick_helper, .run = run_slow_reader};

static void write_blocks(void *data)
{
    Step *step = data;
    while (queue_take(&step->queue, "take_block"))
        work("pack_block", step->stage.grain);
}

/* The team feeds one writer. In the fix, each member packs its own blocks. */
static void run_slow_writer(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    const double writing = step->total * stage_bottleneck(&step->stage, member->job->width);
    const uint32_t count = count_pieces(writing, step->stage.grain);
    if (!step->is_fixed && step->queue.capacity == 0) {
        step->queue.capacity = 16;
        start_helper(member->job, "write_log", write_blocks, step);
    }
    while (step->taken++ < count) {
        step_compute(member, step, (step->total - writing) / count);
        if (step->is_fixed)
            work("pack_block", step->stage.grain);
        else
            queue_put(&step->queue, "put_block");
    }
    if (++step->arrived == member->job->threads)
        queue_close(&step->queue, "put_block");
}

const Pattern slow_writer = {LOSS_PIPELINE, "pack_block|write_log", .run = run_slow_writer};
const Pattern quick_writer = {.lead = lead_quick_helper, .run = run_slow_writer};

/* Half of the team feeds the other half. A lone thread does both. */
static void run_balanced_pipeline(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    const uint32_t threads = member->job->threads;
    const uint32_t count = count_pieces(step->total / 2, step->stage.grain);
    step->queue.capacity = 4 * threads;
    if (member->index % 2 == 1) {
        while (queue_take(&step->queue, "take_block"))
            step_compute(member, step, step->stage.grain);
        return;
    }
    while (step->taken++ < count) {
        work("unpack_block", step->stage.grain);
        if (threads > 1)
            queue_put(&step->queue, "put_block");
        else
            step_compute(member, step, step->stage.grain);
    }
    if (++step->arrived == threads / 2)
        queue_close(&step->queue, "put_block");
}

const Pattern balanced_pipeline = {.run = run_balanced_pipeline};

#define ACCEPTING 0.2 /* of a request's work */

static void dispatch_requests(void *data)
{
    Step *step = data;
    for (uint32_t i = count_pieces(step->total, step->stage.grain); i > 0; i--) {
        work("accept_request", step->stage.grain * ACCEPTING);
        queue_put(&step->queue, "submit_request");
    }
    queue_close(&step->queue, "submit_request");
}

/* Each request wakes every idle member. The fix wakes one. */
static void run_broadcast_requests(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    if (step->queue.capacity == 0) {
        step->queue = (Queue){.capacity = 2, .broadcasts = !step->is_fixed};
        start_helper(member->job, "dispatch", dispatch_requests, step);
    }
    while (queue_take(&step->queue, "next_request"))
        step_compute(member, step, step->stage.grain * (1 - ACCEPTING));
}

const Pattern broadcast_requests = {LOSS_HERD, "submit_request", .run = run_broadcast_requests};

/* Threads that do next to nothing, beside the team. */

static void wait_for_requests(void *data)
{
    Step *step = data;
    queue_take(&step->queue, "next_request");
}

static void lead_idle_pool(Job *job, Step *step)
{
    for (uint32_t i = 0; i < MIN(2 * job->threads, 32); i++)
        start_helper(job, "serve_pool", wait_for_requests, step);
}

static void run_beside_idle_pool(Member *member, Step *step, double share)
{
    step_compute(member, step, share);
    if (++step->arrived == member->job->threads)
        queue_close(&step->queue, "close_pool");
}

const Pattern idle_pool = {.lead = lead_idle_pool, .run = run_beside_idle_pool};

static void keep_alive(void *data)
{
    for (const Job *job = data; !job->is_over;) {
        sleep_for("await_heartbeat", LOSS_NONE, sim_random(20000, 40000));
        work("send_heartbeat", 30);
    }
}

static void lead_sleeping_crowd(Job *job, G_GNUC_UNUSED Step *step)
{
    for (uint32_t i = 0; i < CROWD; i++)
        start_helper(job, "keep_alive", keep_alive, job);
}

const Pattern sleeping_crowd = {.lead = lead_sleeping_crowd, .run = step_compute};

/* Threads and processes that are started for one task. */

static void convert_file(void *data)
{
    Step *step = data;
    work("convert_file", step->stage.grain * (0.4 + 0.3 * (step->taken++ % 5)));
}

static void lead_one_child_at_a_time(G_GNUC_UNUSED Job *job, Step *step)
{
    const ThreadPlan plan = {"convert", "main", convert_file, step, ANY_CPU, .is_process = true};
    sim_blame(LOSS_SERIAL);
    for (uint32_t i = count_pieces(step->total, step->stage.grain); i > 0; i--) {
        Task *child = task_start(&plan, "execute_command");
        work("execute_command;note_job", 300);
        task_join(child, "execute_command");
    }
}

const Pattern one_child_at_a_time = {.lead = lead_one_child_at_a_time};

static uint32_t count_batches(const Job *job, const Step *step)
{
    const double task = HAND_OVER_COST * job->width / (step->stage.slowdown - 1);
    return count_pieces(step->total / job->width, task);
}

static void mix_voices(void *data)
{
    const Job *job = ((const Member *)data)->job;
    const Step *step = job->steps;
    while (step->stage.pattern != &thread_per_task)
        step++;
    work("mix_voices", step->total / count_batches(job, step) / job->threads);
}

static void lead_thread_per_task(Job *job, Step *step)
{
    sim_blame(LOSS_CHURN);
    for (uint32_t i = step->is_fixed ? 0 : count_batches(job, step); i > 0; i--)
        job_run_team(job, mix_voices, "mix_buffer", true);
}

/* The fix gives the tasks to the team. */
static void run_pooled_tasks(Member *member, Step *step, G_GNUC_UNUSED double share)
{
    for (uint32_t i = step->is_fixed ? count_batches(member->job, step) : 0; i > 0; i--) {
        mix_voices(member);
        meet(member, "mix_buffer");
    }
}

const Pattern thread_per_task = {LOSS_CHURN, "mix_buffer", .lead = lead_thread_per_task,
                                 .run = run_pooled_tasks};

/* Work that grows with the threads. */

static void run_repeated_setup(Member *member, Step *step, double share)
{
    const Job *job = member->job;
    const double setup = step->total / job->width * (step->stage.slowdown - 1);
    work("load_dictionary", setup / job->threads);
    if (!step->is_fixed)
        waste("load_dictionary", LOSS_EXTRA_WORK, setup - setup / job->threads);
    step_compute(member, step, share);
}

static void run_added_merge(Member *member, Step *step, double share)
{
    step_compute(member, step, share);
    if (!step->is_fixed && member->job->threads > 1)
        waste("merge_results", LOSS_EXTRA_WORK, share * (step->stage.slowdown - 1));
}

const Pattern repeated_setup = {LOSS_EXTRA_WORK, "load_dictionary", .run = run_repeated_setup};
const Pattern added_merge = {LOSS_EXTRA_WORK, "merge_results", .run = run_added_merge};

/* The machine. A fix takes away all that has the same cause, the setting's part too. */

static void pin_to_half(Job *job, const Step *step)
{
    if (step->is_fixed)
        job->machine.hogs = 0;
    else
        job->pinned_cpus = job->machine.cpus / 2;
}

static void add_hogs(Job *job, const Step *step)
{
    job->machine.hogs = step->is_fixed ? 0 : job->machine.cpus - 1;
}

static void set_quota(Job *job, const Step *step)
{
    job->machine.quota = step->is_fixed ? 0 : 0.3 * job->machine.cpus + 0.45;
}

static void slow_half(Job *job, const Step *step)
{
    if (step->is_fixed)
        job->machine.has_smt = false;
    else
        job->machine.slow_cpus = job->machine.cpus / 2;
}

/* The run with one thread gets half of a CPU, which flatters the speedup. */
static void crowd_base(Job *job, G_GNUC_UNUSED const Step *step)
{
    if (job->threads == 1)
        job->machine.hogs = 2 * job->machine.cpus - 1;
}

const Pattern half_of_the_cpus = {LOSS_OVERSUBSCRIPTION, NULL, pin_to_half, .run = step_compute};
const Pattern crowded_machine = {LOSS_OVERSUBSCRIPTION, NULL, add_hogs, .run = step_compute};
const Pattern crowded_base = {LOSS_NONE, NULL, crowd_base, .run = step_compute};
const Pattern tight_quota = {LOSS_QUOTA, NULL, set_quota, .run = step_compute};
const Pattern slow_cores = {LOSS_SLOWER_CPU, NULL, slow_half, .run = run_dynamic_shares};
