#include "gui/timeline/what_if/job.h"

#include "gui/state/command_line.h"

void weft_replay_job_start(WeftWorker *worker, WeftSession *session)
{
    WeftDocument *document = weft_session_state(session)->document;
    WeftReplayJob *job =
        (WeftReplayJob *)weft_worker_prepare(worker, document, weft_scope_copy(document->target));
    job->plan = weft_plan_copy(weft_what_if_plan(session));
    if (weft_range_length(job->plan.range) > 0)
        job->job.scope->range = job->plan.range;
    weft_worker_start(worker, &job->job);
}

static bool is_whole(const WeftScope *scope)
{
    return scope->range.from == scope->trace->range.from &&
           scope->range.to == scope->trace->range.to;
}

/* The last run of a folder is replayed with the first as its base. NULL for any other. */
static const WeftTrace *find_base(const WeftJob *job)
{
    const WeftCompared *compared = job->document->compared;
    if (!compared || !compared->folder || !is_whole(job->scope) ||
        job->scope->trace != weft_runs_get(compared->runs, compared->runs->runs->len - 1)->trace)
        return NULL;
    return weft_runs_get(compared->runs, 0)->trace;
}

static void add_premise(GString *command, const WeftPremise *premise)
{
    char factor[G_ASCII_DTOSTR_BUF_SIZE];
    if (premise->kind == WEFT_PREMISE_FASTER) {
        g_ascii_formatd(factor, sizeof factor, "%.12g", premise->factor);
        g_autofree char *value = g_strjoin("=", premise->name, factor, NULL);
        weft_command_line_add(command, "--faster=", value);
    } else if (premise->kind == WEFT_PREMISE_WITHOUT_LOCK) {
        weft_command_line_add(command, "--without-lock=", premise->name);
    } else {
        g_autofree char *value =
            g_strjoin("=", weft_cause_name(premise->cause), premise->name, NULL);
        weft_command_line_add(command, "--fix=", value);
    }
}

static char *write_command(const WeftReplayJob *job)
{
    const WeftDocument *document = job->job.document;
    GString *command = g_string_new("weft what-if");
    for (guint i = 0; i < job->plan.premises->len; i++)
        add_premise(command, &g_array_index(job->plan.premises, WeftPremise, i));
    if (job->plan.cpus > 0)
        g_string_append_printf(command, " --cpus=%u", job->plan.cpus);
    if (job->plan.is_quiet)
        g_string_append(command, " --quiet-machine");
    return weft_command_line_finish(command, document, job->job.scope->range,
                                    find_base(&job->job) ? document->compared->folder
                                                         : document->path);
}

void weft_replay_job_run(WeftJob *base)
{
    WeftReplayJob *job = (WeftReplayJob *)base;
    const guint count = job->plan.premises->len;
    g_autofree WeftFaster *faster = g_new(WeftFaster, count);
    g_autofree WeftFix *fixes = g_new(WeftFix, count);
    g_autofree const char **locks = g_new0(const char *, count + 1);
    WeftChanges changes = {faster, 0, locks, job->plan.cpus, job->plan.is_quiet, fixes, 0};
    for (guint i = 0, lock_count = 0; i < count; i++) {
        const WeftPremise *premise = &g_array_index(job->plan.premises, WeftPremise, i);
        if (premise->kind == WEFT_PREMISE_FASTER)
            faster[changes.faster_count++] = (WeftFaster){premise->name, premise->factor};
        else if (premise->kind == WEFT_PREMISE_WITHOUT_LOCK)
            locks[lock_count++] = premise->name;
        else
            fixes[changes.fix_count++] = (WeftFix){premise->cause, premise->name};
    }
    job->command = write_command(job);
    WeftWhatIf *what_if =
        weft_what_if_create_drawn(base->scope, find_base(base), &changes, &job->error);
    if (what_if)
        job->replay = weft_document_create_replay(base->document, what_if);
}

void weft_replay_job_clear(WeftJob *base)
{
    WeftReplayJob *job = (WeftReplayJob *)base;
    weft_plan_deinit(&job->plan);
    g_free(job->command);
    g_clear_pointer(&job->replay, weft_document_unref);
    g_clear_error(&job->error);
}
