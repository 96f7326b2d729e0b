#include "analysis/import/foreign.h"

#include "analysis/import/perf/script_line.h"
#include "format/cursor.h"

#define MAGIC_AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define MAGIC(bytes) MAGIC_AT(0, bytes)
/* Bytes in which a text file shows what it is. */
#define HEAD_SIZE 4096
#define SUMMARY_ADVICE ", which is a summary. Open the perf.data that it was made from."

static const struct {
    size_t offset;
    const char *magic;
    size_t magic_size;
    const char *advice;
} foreign_files[] = {
    {MAGIC("gmon\1\0\0\0"),
     "is a gmon.out file from gprof, which has no threads and no timeline. Run the program, with "
     "no need for -pg, as `weft record -- COMMAND`."},
    {MAGIC("gmon\0\0\0\1"),
     "is a gmon.out file from gprof on a big-endian machine. Read it there with gprof."},
    {MAGIC("2ELIFREP"), "is a perf.data file from a big-endian machine. Convert it there with "
                        "`perf script > perf.txt`, and open that."},
    {MAGIC("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3"),
     "is a gperftools profile from a big-endian machine. Read it with pprof."},
    {MAGIC("\0\0\0\0\0\0\0\3\0\0\0\0"),
     "is a gperftools profile from a big-endian machine. Read it with pprof."},
    {MAGIC("PERFFILE"), "is a perf.data file of a kind last written by Linux 3.3. Convert it with "
                        "`perf script > perf.txt`, and open that."},
    {MAGIC("\177ELF"),
     "is a program or library, not a trace. To record a program, run `weft record -- COMMAND`."},
    {MAGIC("PK\3\4"), "is a zip archive. Unpack it, and open the trace inside."},
    {MAGIC("BZh9"), "is compressed with bzip2. Unpack it first: `bzcat FILE | weft report -`."},
    {MAGIC("\4\x22\x4d\x18"),
     "is compressed with lz4. Unpack it first: `lz4cat FILE | weft report -`."},
    {MAGIC_AT(257, "ustar\0"), "is a tar archive. Unpack it, and open the trace inside."},
    {MAGIC_AT(257, "ustar  \0"), "is a tar archive. Unpack it, and open the trace inside."},
};

static void refuse(const WeftInput *input, const char *advice, GError **error)
{
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED, "%s %s", input->name, advice);
}

/* It may hold a whole ftrace log in one string, which would pass for a line with one event. */
static bool is_json_trace(const WeftInput *input)
{
    WeftScan head = weft_scan(input->data, MIN(input->size, HEAD_SIZE));
    weft_scan_blanks(&head);
    if (!weft_scan_literal(&head, "{"))
        return false;
    WeftScan copy = head;
    return weft_scan_past(&head, "\"traceEvents\"") ||
           weft_scan_past(&copy, "\"systemTraceEvents\"");
}

static const char *advise_on_perf_report(const WeftInput *input)
{
    static const struct {
        const char *heading[3]; /* words of it, in order */
        const char *advice;
    } reports[] = {
        {{"task name", "wait time", "sch delay"},
         "is the output of `perf sched timehist`" SUMMARY_ADVICE},
        {{"Runtime ms", "Switches", "delay ms"},
         "is the output of `perf sched latency`" SUMMARY_ADVICE},
        {{"# Samples: ", "# Event count", "Overhead"},
         "is the output of `perf report`" SUMMARY_ADVICE},
        {{"# Samples: ", "# Event count", "Children"},
         "is the output of `perf report`" SUMMARY_ADVICE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        WeftScan head = weft_scan(input->data, MIN(input->size, HEAD_SIZE));
        const char *const *words = reports[i].heading;
        if (weft_scan_past(&head, words[0]) && weft_scan_past(&head, words[1]) &&
            weft_scan_past(&head, words[2]))
            return reports[i].advice;
    }
    return NULL;
}

bool weft_foreign_refuse(const WeftInput *input, GError **error)
{
    const char *advice = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_files) && !advice; i++) {
        WeftCursor cursor = weft_cursor(input->data, input->size);
        if (weft_cursor_seek(&cursor, foreign_files[i].offset) &&
            weft_cursor_accept(&cursor, foreign_files[i].magic, foreign_files[i].magic_size))
            advice = foreign_files[i].advice;
    }
    if (!advice && is_json_trace(input))
        advice = "is a JSON trace for Chrome or Perfetto. Open the recording that it was made "
                 "from, or convert it with `traceconv systrace FILE trace.txt`.";
    if (!advice && !memchr(input->data, '\0', MIN(input->size, HEAD_SIZE)))
        advice = advise_on_perf_report(input);
    if (advice)
        refuse(input, advice, error);
    return advice;
}

/* With no module, the width of the address's column tells a frame from other text. */
static bool has_script_frame(WeftScan text)
{
    WeftScriptFrame frame;
    for (WeftScan line; weft_scan_line(&text, &line);)
        if (weft_scan_literal(&line, "\t ") && weft_script_parse_frame(line, &frame) &&
            (frame.has_module || weft_scan_literal(&line, "   ")))
            return true;
    return false;
}

void weft_foreign_explain(const WeftInput *input, GError **error)
{
    WeftScan head = weft_scan(input->data, MIN(input->size, HEAD_SIZE));
    if (has_script_frame(head))
        refuse(input,
               "has the stacks of `perf script`, but no thread ids with a time or an event after "
               "them. Make it again with plain `perf script`, or open the perf.data.",
               error);
    else if (weft_scan_past(&head, "# tracer: function_graph"))
        refuse(input,
               "is the output of the function_graph tracer. Record scheduler events instead: "
               "`weft record -a -d 5`, or `trace-cmd record -e sched`.",
               error);
    else if (weft_scan_past(&head, "# tracer: ") || weft_scan_literal(&head, "cpus="))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_A_TRACE,
                    "%s has the header of an ftrace log, but no events with a task, a CPU and a "
                    "time. Record with `weft record -a -d 5`, or `trace-cmd record -e sched`.",
                    input->name);
    else
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_NOT_A_TRACE,
            "%s is not a trace: from byte 0 on, it matches none of .weft, trace.dat, ftrace "
            "or systrace text, Perfetto, perf.data, `perf script` text, folded stacks, and "
            "pprof and gperftools profiles. "
            "Make one with `weft record -- COMMAND`.",
            input->name);
}
