/* Reads a CPU profile in pprof's format. Its samples have a value for each of several columns. */
#include "analysis/import/profiles/counted.h"
#include "analysis/import/profiles/pprof_stacks.h"
#include "analysis/import/profiles/readers.h"
#include "analysis/model/text.h"

#include <math.h>

/* A heap profile has four. A Perfetto trace has nothing but fields with this number. */
#define MAX_COLUMNS 64
/* Nanoseconds: no profiler takes samples further apart. */
#define MAX_PERIOD 1e9
#define NO_COLUMN UINT_MAX

enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};
enum {
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE
};

/* The names are Go's, gperftools', async-profiler's, and perf_to_profile's for perf's events. */
#define CPU_NAMES "cpu cpu?time cpu-clock* task-clock* cycles* cpu-cycles*"
#define COUNT_NAMES                                                                                \
    "samples sample cpu-samples cpu-clock*_sample task-clock*_sample *cycles*_sample"

static const struct {
    const char *name;
    double nanoseconds;
} time_units[] = {
    {"nanoseconds", 1},
    {"microseconds", 1e3},
    {"milliseconds", 1e6},
    {"seconds", 1e9},
};

typedef struct {
    const char *name;
    const char *unit;
    double nanoseconds; /* 0 if it is no unit of time */
} Type;

typedef struct {
    guint count, weight; /* or NO_COLUMN */
    double nanoseconds;  /* in one of the weights; 0 if they are not times */
    double period;       /* nanoseconds; 0 if not known */
    Type other;          /* a column of something else, if there is one */
    bool is_other;       /* the profile is of that */
} Columns;

static bool is_type(WeftProto message)
{
    bool has_name = false;
    for (WeftProtoField field; weft_proto_next(&message, &field);) {
        if (field.type != WEFT_WIRE_VARINT)
            return false;
        has_name |= field.number == TYPE_NAME;
    }
    return has_name && weft_proto_left(message) == 0;
}

/* The format has no magic number. */
bool weft_pprof_recognise(const WeftInput *input)
{
    WeftProto profile = weft_proto(input->data, input->size);
    unsigned columns = 0;
    bool has_table = false;
    for (WeftProtoField field; weft_proto_next(&profile, &field);) {
        if (field.number <= WEFT_PPROF_STRING && field.type != WEFT_WIRE_BYTES)
            return false;
        if (field.number == WEFT_PPROF_SAMPLE_TYPE &&
            (!is_type(field.bytes) || ++columns > MAX_COLUMNS))
            return false;
        has_table |= field.number >= WEFT_PPROF_SAMPLE && field.number <= WEFT_PPROF_STRING;
        if (has_table && columns > 0)
            return true;
    }
    return false;
}

static Type read_type(const WeftPprofStacks *tables, WeftProto message)
{
    WEFT_PROTO_FIELDS(fields, message, TYPE_UNIT);
    Type type = {weft_pprof_string(tables, fields[TYPE_NAME].value),
                 weft_pprof_string(tables, fields[TYPE_UNIT].value), 0};
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (g_str_equal(type.unit, time_units[i].name))
            type.nanoseconds = time_units[i].nanoseconds;
    return type;
}

/* async-profiler calls its column `cpu` whether it holds samples or their time. */
static bool is_count(Type type)
{
    return (weft_text_matches(COUNT_NAMES, type.name) && type.nanoseconds == 0) ||
           (g_str_equal(type.name, "cpu") && g_str_equal(type.unit, "count"));
}

static Columns choose_columns(const WeftPprofStacks *tables, WeftProto profile)
{
    Columns columns = {NO_COLUMN, NO_COLUMN, .other = {"", "", 0}};
    WEFT_PROTO_FIELDS(fields, profile, WEFT_PPROF_PERIOD);
    guint index = 0;
    for (WeftProtoField field; weft_proto_next(&profile, &field);) {
        if (field.number != WEFT_PPROF_SAMPLE_TYPE)
            continue;
        const Type type = read_type(tables, field.bytes);
        if (is_count(type)) {
            columns.count = MIN(columns.count, index);
        } else if (!weft_text_matches(CPU_NAMES, type.name)) {
            columns.other = type;
        } else if (columns.weight == NO_COLUMN) {
            columns.weight = index;
            columns.nanoseconds = type.nanoseconds;
        }
        index++;
    }
    const Type period = read_type(tables, fields[WEFT_PPROF_PERIOD_TYPE].bytes);
    if (weft_text_matches(CPU_NAMES, period.name))
        columns.period = period.nanoseconds * (double)fields[WEFT_PPROF_PERIOD].value;
    else if (*period.name && !weft_text_matches(COUNT_NAMES, period.name) && !*columns.other.name)
        columns.other = period;
    columns.is_other =
        columns.weight == NO_COLUMN && (columns.count == NO_COLUMN || *columns.other.name);
    if (columns.weight == NO_COLUMN) {
        columns.weight = columns.count;
        columns.nanoseconds = columns.period;
    }
    return columns;
}

static int64_t value_of(const GArray *values, guint column)
{
    return column < values->len ? (int64_t)g_array_index(values, uint64_t, column) : 0;
}

static bool read_samples(const WeftInput *input, WeftPprofStacks *tables, const Columns *columns,
                         GArray *rows, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    WeftProto profile = weft_proto(input->data, input->size);
    for (WeftProtoField field; weft_proto_next(&profile, &field);) {
        if (field.number != WEFT_PPROF_SAMPLE)
            continue;
        weft_proto_numbers(field.bytes, SAMPLE_VALUE, numbers);
        const int64_t count = value_of(numbers, columns->count);
        const int64_t weight = value_of(numbers, columns->weight);
        if (count < 0 || weight < 0) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                        "%s has negative values, as the difference of two pprof profiles does. "
                        "Open one of the two.",
                        input->name);
            return false;
        }
        if (!weft_input_advance(input, 0, error))
            return false;
        if (weight == 0)
            continue;
        weft_proto_numbers(field.bytes, SAMPLE_LOCATION, numbers);
        WeftCountedStack row = {weft_pprof_add_stack(tables, numbers), (uint64_t)count,
                                (double)weight *
                                    (columns->nanoseconds > 0 ? columns->nanoseconds : 1)};
        const double periods =
            columns->nanoseconds > 0 && columns->period > 0 ? row.weight / columns->period : 0;
        if (columns->count == NO_COLUMN && periods == floor(periods) &&
            periods <= (double)WEFT_MAX_COUNTED_SAMPLES)
            row.count = (uint64_t)periods;
        g_array_append_val(rows, row);
    }
    return true;
}

/* The names come last in most files, so a part of one tells nothing. */
static bool check_whole(const WeftInput *input, GError **error)
{
    WeftProto profile = weft_proto(input->data, input->size);
    bool has_strings = false;
    for (WeftProtoField field; weft_proto_next(&profile, &field);)
        has_strings |= field.number == WEFT_PPROF_STRING;
    if (has_strings && weft_proto_left(profile) == 0)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                "%s is a pprof profile that is cut short or damaged at byte %zu. Copy it again, "
                "or let the program stop profiling before it ends.",
                input->name, input->size - weft_proto_left(profile));
    return false;
}

bool weft_pprof_read(const WeftInput *input, GError **error)
{
    if (!check_whole(input, error))
        return false;
    g_autoptr(WeftPprofStacks) tables = weft_pprof_stacks_create(input);
    const Columns columns = choose_columns(tables, weft_proto(input->data, input->size));
    if (columns.is_other) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s is a pprof profile of `%s`, and Weft reads only those of CPU time. Open "
                    "it with `go tool pprof`, or record the program with `weft record -- COMMAND`.",
                    input->name, columns.other.name);
        return false;
    }
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftCountedStack));
    if (!read_samples(input, tables, &columns, rows, error))
        return false;
    if (weft_pprof_dangling_count(tables) > 0)
        weft_machine_warn_damaged(input->machine,
                                  "The profile refers to locations or names that it lacks, "
                                  "so it is cut short or damaged. They show as unknown.");
    WeftCountedProfile profile = {rows, .name = weft_pprof_program(tables)};
    if (columns.nanoseconds > 0)
        profile.period = columns.period >= 1 && columns.period <= MAX_PERIOD
                             ? (int64_t)columns.period
                             : WEFT_NOMINAL_PERIOD;
    return weft_counted_profile_add(&profile, input, error);
}
