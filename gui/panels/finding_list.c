#include "gui/panels/finding_list.h"

#include "analysis/export/report/sections/findings.h"
#include "analysis/query/view/trouble.h"
#include "gui/panels/source/links.h"
#include "gui/state/navigation.h"
#include "gui/state/what_if.h"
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

static void on_what_if(GObject *button, WeftSession *session)
{
    weft_what_if_try_finding(session, g_object_get_data(button, "finding"));
}

static GtkWidget *build_what_if(const WeftFinding *finding, WeftSession *session)
{
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", "What If Fixed", "valign", GTK_ALIGN_CENTER,
                     "tooltip-text", "Replay the Run Without This Cause", NULL);
    g_object_set_data(G_OBJECT(button), "finding", (void *)finding);
    g_signal_connect_object(button, "clicked", G_CALLBACK(on_what_if), session, 0);
    return weft_build_style(button, "compact");
}

static GtkWidget *build_row(const WeftTrace *trace, const WeftFinding *finding,
                            WeftSession *session)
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
    GtkWidget *words =
        weft_build_column(2, weft_build_label(headline, "heading"),
                          weft_links_paragraph(&trace->stacks, finding->summary, "small"),
                          weft_links_paragraph(&trace->stacks, advice, "accent small"), NULL);
    GtkWidget *row = weft_build_row(12, cost, weft_build_expand(words), NULL);
    if (session && weft_what_if_can_try(finding))
        gtk_box_append(GTK_BOX(row), build_what_if(finding, session));
    gtk_box_append(GTK_BOX(row), gtk_image_new_from_icon_name("go-next-symbolic"));
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "tooltip-text", "Show the Evidence", "child", row,
                        NULL);
}

void weft_finding_list_fill(GtkWidget *list, const WeftTrace *trace, const GArray *findings,
                            WeftSession *session)
{
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(GTK_LIST_BOX(list), 0));)
        gtk_list_box_remove(GTK_LIST_BOX(list), GTK_WIDGET(row));
    for (guint i = 0; i < findings->len; i++)
        gtk_list_box_append(GTK_LIST_BOX(list),
                            build_row(trace, &g_array_index(findings, WeftFinding, i), session));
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

/* The highlight fades all else, so it has to be something that the span is of. */
static WeftHighlight choose_highlight(const WeftTrace *trace, const WeftFinding *finding,
                                      WeftSpan span)
{
    const WeftWait *wait = weft_span_wait(trace, span);
    const WeftState state = span.thread != WEFT_NONE
                                ? trace->threads[span.thread].track.state[span.interval]
                                : WEFT_STATE_RUNNING;
    if (weft_state_is_blocked(state) && wait->lock != WEFT_NONE && finding->lock != WEFT_NONE)
        return (WeftHighlight){WEFT_HIGHLIGHT_LOCK, wait->lock};
    if (finding->function == 0 || !finding->evidence.is_in_function)
        return (WeftHighlight){0};
    return (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, finding->function};
}

void weft_finding_show_evidence(WeftSession *session, const WeftFinding *finding)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftTrace *trace = state->trace;
    const WeftEvidence *evidence = &finding->evidence;
    const bool has_span = weft_range_length(evidence->stretch) > 0;
    const WeftSpan span =
        has_span ? (WeftSpan){evidence->thread, evidence->interval} : WEFT_NO_SPAN;
    const WeftRange range = has_span ? evidence->stretch : finding->range;
    weft_navigate_to_range(session, weft_range_length(range) > 0 ? range : trace->range);

    const WeftHighlight highlight = choose_highlight(trace, finding, span);
    const bool is_wait =
        has_span && weft_state_is_blocked(trace->threads[span.thread].track.state[span.interval]);
    if (highlight.kind == WEFT_HIGHLIGHT_FUNCTION)
        weft_session_set_profile(session, is_wait ? WEFT_PROFILE_WALL : WEFT_PROFILE_CPU);
    const uint32_t blamed = weft_stack_blamed_part(&trace->stacks, finding->stack);
    if (finding->function != 0)
        weft_session_set_frame(session, trace->stacks.stacks[blamed].frame);
    weft_session_set_highlight(session, highlight);
    weft_session_set_span(session, span);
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
                                scope->trace->damage->len > 0
                                    ? "No scheduler events can be read from the damaged file."
                                    : "It has no scheduler events. “weft record” takes them."};
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    if (weft_shares_total(&shares) - shares.state[WEFT_STATE_UNKNOWN] < SHORTEST_TO_JUDGE_NS)
        return (WeftNoFindings){"There is too little to judge",
                                "Less than a millisecond of these threads' time is known. Record "
                                "for longer, while the program is at work."};
    if (weft_trace_has_failed(scope->trace))
        return (WeftNoFindings){"There is no finding",
                                "The command failed, so this says little about a run that works."};
    return (WeftNoFindings){
        scope->trace->damage->len > 0 ? "Nothing stands out in what can be read"
                                      : "Nothing stands out",
        "Some causes show only against a run with fewer threads: try “weft scale”."};
}
