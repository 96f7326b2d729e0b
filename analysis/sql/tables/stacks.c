/* The tables `samples`, `stacks` and `frames`. */
#include "analysis/sql/tables/columns.h"

static WeftSlice slice_samples(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return source->shown->has_thread[part]
               ? weft_thread_samples(&source->trace->threads[part], range)
               : (WeftSlice){0};
}

static bool read_sample(WeftSqlRow *row)
{
    const WeftSample *sample = row->item = &row->trace->threads[row->part].samples[row->index];
    row->thread = row->part;
    row->range = (WeftRange){sample->time, sample->time};
    row->cpu = sample->cpu;
    row->stack = sample->stack;
    return true;
}

static WeftSqlValue get_weight(const WeftSqlRow *row)
{
    return weft_sql_integer_if(row->trace->sample_period > 0,
                               ((const WeftSample *)row->item)->weight);
}

static WeftSqlValue get_access(const WeftSqlRow *row)
{
    return weft_sql_address(row, ((const WeftSample *)row->item)->access_address);
}

static const WeftSqlColumn sample_columns[] = {
    WEFT_SQL_INSTANT("when it was taken"),
    WEFT_SQL_TID("the thread", WEFT_SQL_KEY),
    WEFT_SQL_THREAD(WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "the CPU"),
    WEFT_SQL_COLUMN("weight_ns", INTEGER, get_weight, "the CPU time that it stands for"),
    WEFT_SQL_COLUMN("leaf", TEXT, weft_sql_leaf, "the innermost function, whoever's it is"),
    WEFT_SQL_PLACE("that was running"),
    WEFT_SQL_COLUMN("address", TEXT, get_access, "the memory that was being accessed, in hex"),
    WEFT_SQL_MEMBER("weight", WeftSample, weight,
                    "what shares go by; the same as weight_ns where that is known"),
    {0},
};

const WeftSqlTable weft_sql_samples = {
    "samples",     "each CPU sample", sample_columns,      weft_sql_count_threads,
    slice_samples, read_sample,       .typical_rows = 1e5, .is_timed = true,
};

static uint32_t count_stacks(WeftSqlSource *source)
{
    return source->trace->stacks.stack_count;
}

static uint32_t depth_of(const WeftStacks *stacks, uint32_t stack)
{
    uint32_t depth = 0;
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller)
        depth++;
    return depth;
}

static bool read_stack(WeftSqlRow *row)
{
    row->stack = row->part;
    row->item = &row->trace->stacks.stacks[row->part];
    return weft_stack_has_frame(row->part);
}

static WeftSqlValue get_caller_id(const WeftSqlRow *row)
{
    const uint32_t caller = ((const WeftStack *)row->item)->caller;
    return weft_sql_integer_if(weft_stack_has_frame(caller), caller);
}

static WeftSqlValue get_depth(const WeftSqlRow *row)
{
    return weft_sql_integer(depth_of(&row->trace->stacks, row->stack));
}

static WeftSqlValue get_text(const WeftSqlRow *row)
{
    const WeftStacks *stacks = &row->trace->stacks;
    g_string_truncate(row->scratch, 0);
    for (uint32_t s = row->stack; weft_stack_has_frame(s); s = stacks->stacks[s].caller) {
        g_string_append(row->scratch, s == row->stack ? "" : " < ");
        g_string_append(row->scratch, weft_stack_function(stacks, s)->name);
    }
    return weft_sql_text(row->scratch->str);
}

static const WeftSqlColumn stack_columns[] = {
    WEFT_SQL_COLUMN("id", INTEGER, weft_sql_part, "what stack_id refers to in other tables"),
    WEFT_SQL_COLUMN("leaf", TEXT, weft_sql_leaf, "its innermost function"),
    WEFT_SQL_COLUMN("function", TEXT, weft_sql_function, "the innermost of the program's own"),
    WEFT_SQL_COLUMN("via", TEXT, weft_sql_via, "the library function that this one had called"),
    WEFT_SQL_COLUMN("caller_id", INTEGER, get_caller_id, "the stack without its innermost frame"),
    WEFT_SQL_COLUMN("depth", INTEGER, get_depth, "how many frames it has"),
    WEFT_SQL_MEMBER("is_cut", WeftStack, is_cut, "whether its outermost frames are missing"),
    WEFT_SQL_COLUMN("text", TEXT, get_text, "its functions, as in: malloc < lookup < main"),
    {0},
};

const WeftSqlTable weft_sql_stacks = {
    "stacks",     "each distinct call stack", stack_columns,
    count_stacks, .read = read_stack,         .typical_rows = 1e4,
};

/* Where the last row was, so that a stack is walked only once. */
typedef struct {
    uint32_t part;
    uint32_t index;
    uint32_t stack;
} Walk;

static WeftSlice slice_frames(WeftSqlSource *source, uint32_t part, G_GNUC_UNUSED WeftRange range)
{
    return (WeftSlice){0, depth_of(&source->trace->stacks, part)};
}

static bool read_frame(WeftSqlRow *row)
{
    const WeftStacks *stacks = &row->trace->stacks;
    Walk *walk = row->cache = row->cache ? row->cache : g_new0(Walk, 1);
    if (walk->part != row->part || walk->index > row->index)
        *walk = (Walk){row->part, 0, row->part};
    for (; walk->index < row->index; walk->index++)
        walk->stack = stacks->stacks[walk->stack].caller;
    row->stack = walk->stack;
    row->item = weft_stack_frame(stacks, walk->stack);
    return true;
}

static const WeftFunction *function_of(const WeftSqlRow *row)
{
    return weft_stack_function(&row->trace->stacks, row->stack);
}

static WeftSqlValue get_module(const WeftSqlRow *row)
{
    const uint32_t module = function_of(row)->module;
    return weft_sql_text(module ? row->trace->stacks.modules[module].name : NULL);
}

static WeftSqlValue get_file(const WeftSqlRow *row)
{
    const char *file = ((const WeftFrame *)row->item)->file;
    return weft_sql_text(*file ? file : NULL);
}

static WeftSqlValue get_line(const WeftSqlRow *row)
{
    const uint32_t line = ((const WeftFrame *)row->item)->line;
    return weft_sql_integer_if(line > 0, line);
}

static WeftSqlValue get_offset(const WeftSqlRow *row)
{
    return weft_sql_address(row, ((const WeftFrame *)row->item)->offset);
}

static WeftSqlValue get_origin(const WeftSqlRow *row)
{
    return weft_sql_text(weft_stack_in_kernel(&row->trace->stacks, row->stack) ? "kernel"
                         : function_of(row)->is_runtime                        ? "runtime"
                         : function_of(row)->is_library                        ? "library"
                                                                               : "program");
}

static WeftSqlValue is_inlined(const WeftSqlRow *row)
{
    return weft_sql_integer((((const WeftFrame *)row->item)->flags & WEFT_FRAME_INLINED) != 0);
}

static const WeftSqlColumn frame_columns[] = {
    WEFT_SQL_COLUMN("stack_id", INTEGER, weft_sql_part, "its stack", WEFT_SQL_KEY),
    WEFT_SQL_COLUMN("depth", INTEGER, weft_sql_index, "0 for the innermost, 1 for its caller",
                    WEFT_SQL_INDEX),
    WEFT_SQL_COLUMN("function", TEXT, weft_sql_leaf, "its function"),
    WEFT_SQL_COLUMN("module", TEXT, get_module, "the program or library that has the function"),
    WEFT_SQL_COLUMN("file", TEXT, get_file, "its source file"),
    WEFT_SQL_COLUMN("line", INTEGER, get_line, "its line in that file"),
    WEFT_SQL_COLUMN("address", TEXT, get_offset, "its address in the module, in hex"),
    WEFT_SQL_COLUMN("origin", TEXT, get_origin, "program, library, runtime or kernel"),
    WEFT_SQL_COLUMN("is_inlined", INTEGER, is_inlined, "whether it is inlined into its caller"),
    {0},
};

const WeftSqlTable weft_sql_frames = {
    "frames", "each frame of each stack", frame_columns, count_stacks, slice_frames, read_frame,
    g_free,   .typical_rows = 1e5,
};
