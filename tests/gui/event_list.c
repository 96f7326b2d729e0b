/* Filtering and searching raw events. */
#include "analysis/query/view/event_list.h"
#include "analysis/import/load.h"
#include "analysis/query/view/event_fields.h"
#include "tests/gui/fixtures.h"
#include "tests/support/run.h"

#include <event-parse.h>

#define ROUNDS 20000

static WeftTrace *load_ping_pong(TestFolder *folder)
{
    const char *path = test_folder_path(folder, "ping-pong.txt");
    fixture_write_ping_pong(path, ROUNDS);
    return weft_trace_load(path, NULL, NULL);
}

static WeftEventList *list_events(const WeftTrace *trace, const char *text)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftEventFilter) filter = weft_event_filter_parse(text, NULL);
    return weft_event_list_create(scope, false, filter, NULL);
}

static void test_filters(void)
{
    static const struct {
        const char *text;
        uint32_t count;
    } cases[] = {
        {" ", 2 * ROUNDS},
        {"event=sched_switch", ROUNDS},
        {"event!=sched_switch,sched_waking", 0},
        {"cpu=1,0 task=21", ROUNDS},
        {"'task=<b>*' SCHED_WAK", ROUNDS / 2},
        {"next_comm=*ad*", ROUNDS / 2},
        {"pid=21", ROUNDS / 2},
        {"prev_prio<100", 1},
        {"prev_prio!=77", ROUNDS - 1},
        {"prev_state=S", ROUNDS},
        {"no_such_field!=1", 0},
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(WeftTrace) trace = load_ping_pong(folder);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftEventList) list = list_events(trace, cases[i].text);
        g_test_message("%s", cases[i].text);
        g_assert_cmpuint(list->count, ==, cases[i].count);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_event_filter_parse("cpu<many", &error));
    assert_contains(error->message, "number");
}

static void test_search(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(WeftTrace) trace = load_ping_pong(folder);
    g_autoptr(WeftEventList) list = list_events(trace, "event=sched_switch");
    g_autoptr(WeftEventFilter) odd = weft_event_filter_parse("prev_prio=77", NULL);
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        g_assert_cmpuint(
            weft_event_list_search(list, odd, (WeftSlice){0, ROUNDS}, is_backward, NULL), ==,
            ROUNDS - 2);
        g_assert_cmpuint(
            weft_event_list_search(list, odd, (WeftSlice){0, ROUNDS - 2}, is_backward, NULL), ==,
            WEFT_NONE);
    }
    g_autoptr(GArray) rows = weft_event_list_read(list, (WeftSlice){ROUNDS - 2, ROUNDS + 5}, NULL);
    g_assert_cmpuint(rows->len, ==, 2);
    const WeftEventRow *row = &g_array_index(rows, WeftEventRow, 0);
    assert_contains(row->fields, "prev_prio=77 prev_state=S ==> next_comm=bad\xef\xbf\xbd ");
    g_assert_cmpuint(weft_event_list_find_time(list, row->time), ==, ROUNDS - 2);
}

static void test_binary_fields(void)
{
    static const char format[] =
        "name: odd\nID: 1\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        "\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n"
        "\tfield:__data_loc char[] name;\toffset:4;\tsize:4;\tsigned:0;\n"
        "\tfield:u8 pair[2];\toffset:8;\tsize:2;\tsigned:0;\n"
        "\tfield:__data_loc char[] wild;\toffset:10;\tsize:4;\tsigned:0;\n"
        "\tfield:int beyond;\toffset:16;\tsize:4;\tsigned:1;\n\n"
        "print fmt: \"\"\n";
    static const uint8_t data[] = {1,   0,  0xfe, 0xff, 14, 0,   3,   0, 7,
                                   200, 14, 0,    99,   0,  'a', 'b', 0};
    struct tep_handle *tep = tep_alloc();
    WeftEvent event = {.data = data, .size = sizeof data};
    g_assert_cmpint(tep_parse_format(tep, &event.format, format, sizeof format - 1, "test"), ==, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    weft_event_print_fields(&event, NULL, text);
    g_assert_cmpstr(text->str, ==, "delta=-2 name=ab pair=[7,200] wild=? beyond=?");
    tep_free(tep);
}

static const char *find_name(G_GNUC_UNUSED WeftKernelNames *names, uint64_t address)
{
    return address == UINT64_C(0xffffffff81000010) ? "tick" : NULL;
}

static void test_addresses(void)
{
    static const char format[] =
        "name: timer\nID: 1\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        "\tfield:void * timer;\toffset:8;\tsize:8;\tsigned:0;\n"
        "\tfield:void * function;\toffset:8;\tsize:8;\tsigned:0;\n\n"
        "print fmt: \"\"\n";
    static const uint64_t data[] = {1, UINT64_C(0xffffffff81000010)};
    struct tep_handle *tep = tep_alloc();
    WeftEvent event = {.data = (const uint8_t *)data, .size = sizeof data};
    g_assert_cmpint(tep_parse_format(tep, &event.format, format, sizeof format - 1, "test"), ==, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    weft_event_print_fields(&event, &(WeftKernelNames){.find = find_name}, text);
    g_assert_cmpstr(text->str, ==, "timer=0xffffffff81000010 function=0xffffffff81000010 (tick)");
    tep_free(tep);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/event-list/filters", test_filters);
    g_test_add_func("/event-list/search", test_search);
    g_test_add_func("/event-list/binary-fields", test_binary_fields);
    g_test_add_func("/event-list/addresses", test_addresses);
    return g_test_run();
}
