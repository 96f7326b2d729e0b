/* The tables `cpus` and `cpu_spans`. */
#include "analysis/sql/tables/columns.h"

#include "analysis/model/index/search.h"
#include "analysis/query/system/totals.h"

#include <math.h>

static uint32_t count_cpus(WeftSqlSource *source)
{
    return source->trace->cpu_count;
}

static bool read_cpu(WeftSqlRow *row)
{
    const WeftCpu *cpu = row->item = &row->trace->cpus[row->part];
    row->cpu = row->part;
    const WeftSlice owned = weft_series_of_owner(&row->trace->series, WEFT_OWNER_CPU, row->cpu);
    return cpu->is_online || owned.first < owned.end;
}

static WeftSqlValue get_core(const WeftSqlRow *row)
{
    const WeftCpu *cpu = row->item;
    return weft_sql_integer_if(cpu->has_topology, cpu->topology.core);
}

static WeftSqlValue get_package(const WeftSqlRow *row)
{
    const WeftCpu *cpu = row->item;
    return weft_sql_integer_if(cpu->has_topology, cpu->topology.package);
}

static WeftSqlValue get_capacity(const WeftSqlRow *row)
{
    const uint32_t capacity = ((const WeftCpu *)row->item)->topology.capacity;
    return weft_sql_integer_if(capacity > 0, capacity);
}

static WeftSqlValue get_max_khz(const WeftSqlRow *row)
{
    const uint32_t khz = ((const WeftCpu *)row->item)->topology.max_khz;
    return weft_sql_integer_if(khz > 0, khz);
}

static const WeftCpuTotals *totals_of(const WeftSqlRow *row)
{
    WeftSqlSource *source = row->source;
    if (!source->cpus)
        source->cpus = weft_scope_cpu_totals(source->shown);
    const WeftCpuTotals *all = (const WeftCpuTotals *)source->cpus->data;
    return &all[WEFT_BISECT(i, source->cpus->len, all[i].cpu < row->cpu)];
}

static WeftSqlValue get_running(const WeftSqlRow *row)
{
    return weft_sql_integer_if(row->trace->contents & WEFT_HAS_ALL_TASKS, totals_of(row)->running);
}

static WeftSqlValue get_idle(const WeftSqlRow *row)
{
    return weft_sql_integer_if(row->trace->contents & WEFT_HAS_ALL_TASKS, totals_of(row)->idle);
}

static WeftSqlValue get_irq(const WeftSqlRow *row)
{
    return weft_sql_integer_if(weft_series_has_kind(&row->trace->series, WEFT_SERIES_IRQ),
                               totals_of(row)->interrupts.irq);
}

static WeftSqlValue get_softirq(const WeftSqlRow *row)
{
    return weft_sql_integer_if(weft_series_has_kind(&row->trace->series, WEFT_SERIES_SOFTIRQ),
                               totals_of(row)->interrupts.softirq);
}

static WeftSqlValue get_mean_khz(const WeftSqlRow *row)
{
    const double khz = totals_of(row)->mean_khz;
    return isnan(khz) ? weft_sql_null() : weft_sql_integer(llround(khz));
}

static const WeftSqlColumn cpu_columns[] = {
    WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "its number"),
    WEFT_SQL_COLUMN("running_ns", INTEGER, get_running, "its time in threads, less interrupts"),
    WEFT_SQL_COLUMN("idle_ns", INTEGER, get_idle, "its idle time, less interrupts"),
    WEFT_SQL_COLUMN("irq_ns", INTEGER, get_irq, "its time in interrupts"),
    WEFT_SQL_COLUMN("softirq_ns", INTEGER, get_softirq, "its time in softirqs"),
    WEFT_SQL_COLUMN("mean_khz", INTEGER, get_mean_khz, "its mean frequency"),
    WEFT_SQL_COLUMN("core", INTEGER, get_core, "the lowest CPU among its SMT siblings"),
    WEFT_SQL_COLUMN("package", INTEGER, get_package, "its socket"),
    WEFT_SQL_COLUMN("capacity", INTEGER, get_capacity, "its speed, if the fastest kind has 1024"),
    WEFT_SQL_COLUMN("max_khz", INTEGER, get_max_khz, "its highest frequency"),
    {0},
};

const WeftSqlTable weft_sql_cpus = {
    "cpus",           "each CPU that was online or has a track",
    cpu_columns,      count_cpus,
    .read = read_cpu, .typical_rows = 10,
};

static WeftSlice slice_runs(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    const WeftCpu *cpu = &source->trace->cpus[part];
    return cpu->is_online ? weft_cpu_track_slice(&cpu->track, range) : (WeftSlice){0};
}

static bool read_run(WeftSqlRow *row)
{
    const WeftCpuTrack *track = row->item = &row->trace->cpus[row->part].track;
    row->cpu = row->part;
    row->range = weft_cpu_track_interval(track, row->index);
    if (track->thread[row->index] < row->trace->thread_count)
        row->thread = track->thread[row->index];
    /* A track may open with an empty interval, which only says what state came before. */
    return row->index > 0 || weft_range_length(row->range) > 0;
}

static WeftSqlValue get_state(const WeftSqlRow *row)
{
    const uint32_t holder = ((const WeftCpuTrack *)row->item)->thread[row->index];
    return weft_sql_text(holder == WEFT_CPU_IDLE      ? "idle"
                         : holder == WEFT_CPU_UNKNOWN ? "unknown"
                                                      : "running");
}

static const WeftSqlColumn run_columns[] = {
    WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "the CPU", WEFT_SQL_KEY),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_COLUMN("state", TEXT, get_state, "running, idle or unknown"),
    WEFT_SQL_TID("the thread that ran", WEFT_SQL_PLAIN),
    WEFT_SQL_THREAD(WEFT_SQL_PLAIN),
    {0},
};

const WeftSqlTable weft_sql_cpu_spans = {
    "cpu_spans",         "each stretch of time in which a CPU ran one thread, or none",
    run_columns,         count_cpus,
    slice_runs,          read_run,
    .typical_rows = 5e5, .is_timed = true,
};
