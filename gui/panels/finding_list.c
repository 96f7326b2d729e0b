#include "gui/panels/finding_list.h"

#include "analysis/export/report/sections/findings.h"
#include "gui/state/navigation.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define LONGEST_NAME 60

/* Less than a time slice shows nothing of how threads share the CPUs. */
#define SHORTEST_TO_JUDGE_NS 1000000

char *weft_finding_headline(const WeftTrace *trace, const WeftFinding *finding)
{
    GString *text = g_string_new(weft_cause_label(finding->cause));
    text->str[0] = g_ascii_toupper(text->str[0]);
    const bool is_on_object = finding->cause <= WEFT_CAUSE_TRUE_SHARING ||
                              finding->cause == WEFT_CAUSE_PRIORITY_INVERSION;
    if (finding->object)
        g_string_append_printf(text, is_on_object ? " on %s" : " (%s)", finding->object);
    if (finding->function != 0) {
        g_autofree char *name =
            weft_label_shorten(trace->stacks.functions[finding->function].name, LONGEST_NAME);
        g_string_append_printf(text, "%s in %s", finding->object ? "," : "", name);
    }
    return g_string_free(text, false);
}

static GtkWidget *build_row(const WeftTrace *trace, const WeftFinding *finding)
{
    const bool is_delay = finding->delay > 0;
    GtkWidget *cost = weft_build_column(
        0,
        weft_build_figure(weft_format_duration(is_delay ? finding->delay : finding->saving).text,
                          "cost numeric"),
        weft_build_figure(is_delay ? "worst delay" : "to be saved", "dim-label tiny"), NULL);
    gtk_widget_set_size_request(cost, 76, -1);
    g_autofree char *headline = weft_finding_headline(trace, finding);
    g_autofree char *prediction = weft_findings_describe_cost(trace, finding);
    g_autofree char *advice = g_strjoin(" ", finding->advice, prediction, NULL);
    GtkWidget *words = weft_build_column(2, weft_build_label(headline, "heading"),
                                         weft_build_paragraph(finding->summary, "small"),
                                         weft_build_paragraph(advice, "accent small"), NULL);
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "tooltip-text", "Show the Evidence", "child",
                        weft_build_row(12, cost, weft_build_expand(words),
                                       gtk_image_new_from_icon_name("go-next-symbolic"), NULL),
                        NULL);
}

void weft_finding_list_fill(GtkWidget *list, const WeftTrace *trace, const GArray *findings)
{
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(GTK_LIST_BOX(list), 0));)
        gtk_list_box_remove(GTK_LIST_BOX(list), GTK_WIDGET(row));
    for (guint i = 0; i < findings->len; i++)
        gtk_list_box_append(GTK_LIST_BOX(list),
                            build_row(trace, &g_array_index(findings, WeftFinding, i)));
}

GtkWidget *weft_finding_list_new(void)
{
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE,
                                   "show-separators", true, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(list), GTK_ACCESSIBLE_PROPERTY_LABEL, "Findings",
                                   -1);
    return weft_build_style(list, "findings");
}

const char *weft_finding_panel(const WeftTrace *trace, const WeftFinding *finding)
{
    const uint32_t blamed = weft_stack_blamed_part(&trace->stacks, finding->stack);
    const bool has_line =
        weft_stack_has_frame(blamed) && weft_stack_frame(&trace->stacks, blamed)->line > 0;
    switch (finding->cause) {
    case WEFT_CAUSE_SPINNING:
    case WEFT_CAUSE_FALSE_SHARING:
    case WEFT_CAUSE_TRUE_SHARING:
        return has_line ? "source" : "functions";
    case WEFT_CAUSE_SERIAL_SECTION:
    case WEFT_CAUSE_EXTRA_WORK:
        return trace->contents & WEFT_HAS_SAMPLES ? "flame" : "threads";
    default:
        return finding->lock != WEFT_NONE && weft_reason_is_lock(trace->locks[finding->lock].kind)
                   ? "locks"
                   : "threads";
    }
}

/* The longest wait for the finding's lock, or else what the culprit did in the middle. */
static WeftSpan telling_span(const WeftTrace *trace, const WeftFinding *finding)
{
    const WeftRange range = finding->range;
    WeftSpan span = WEFT_NO_SPAN;
    int64_t longest = 0;
    for (uint32_t t = 0; finding->lock != WEFT_NONE && t < trace->thread_count; t++) {
        const WeftThread *thread = &trace->threads[t];
        const WeftSlice waits = weft_thread_waits(thread, range);
        for (uint32_t i = waits.first; i < waits.end; i++) {
            const WeftSpan wait = {t, thread->waits[i].interval};
            const int64_t length =
                weft_range_length(weft_range_intersect(weft_span_range(trace, wait), range));
            if (thread->waits[i].lock == finding->lock && length > longest) {
                longest = length;
                span = wait;
            }
        }
    }
    if (span.thread != WEFT_NONE || finding->threads->len == 0)
        return span;
    const uint32_t culprit = g_array_index(finding->threads, uint32_t, 0);
    return weft_span_find(trace, culprit, range.from + weft_range_length(range) / 2);
}

void weft_finding_show_evidence(WeftSession *session, const WeftFinding *finding)
{
    const WeftTrace *trace = weft_session_state(session)->trace;
    weft_navigate_to_range(session,
                           weft_range_length(finding->range) > 0 ? finding->range : trace->range);
    WeftHighlight highlight = {0};
    if (finding->function != 0) {
        weft_session_set_function(session, finding->function);
        highlight = (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, finding->function};
    }
    if (finding->lock != WEFT_NONE)
        highlight = (WeftHighlight){WEFT_HIGHLIGHT_LOCK, finding->lock};
    else if (finding->cause == WEFT_CAUSE_IO_WAIT || finding->cause == WEFT_CAUSE_SLEEP)
        weft_session_set_profile(session, WEFT_PROFILE_WALL);
    weft_session_set_highlight(session, highlight);
    weft_session_set_span(session, telling_span(trace, finding));
    weft_session_reveal(session);
}

void weft_findings_job_run(WeftJob *job)
{
    ((WeftFindingsJob *)job)->findings = weft_scope_findings(job->scope);
}

void weft_findings_job_clear(WeftJob *job)
{
    g_clear_pointer(&((WeftFindingsJob *)job)->findings, g_array_unref);
}

WeftNoFindings weft_findings_explain_none(const WeftScope *scope)
{
    if (!(scope->trace->contents & WEFT_HAS_SWITCHES))
        return (WeftNoFindings){"This trace cannot show what threads waited for",
                                "It has no scheduler events. “weft record” takes them."};
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    if (weft_shares_total(&shares) - shares.state[WEFT_STATE_UNKNOWN] < SHORTEST_TO_JUDGE_NS)
        return (WeftNoFindings){"There is too little to judge",
                                "Less than a millisecond of these threads' time is known. Record "
                                "for longer, while the program is at work."};
    return (WeftNoFindings){
        "Nothing stands out",
        "Some causes show only against a run with fewer threads: try “weft scale”."};
}
