/* The shared figures and colours. */
#include "analysis/query/profile/palette.h"
#include "analysis/query/profile/units.h"
#include "tests/support/scenario.h"

#include <math.h>

/* A figure lasts only to the end of its expression, which g_assert_cmpstr() would outlive. */
static void assert_figure(WeftFigure figure, const char *expected)
{
    g_assert_cmpstr(figure.text, ==, expected);
}

static void test_durations(void)
{
    static const struct {
        int64_t time;
        const char *text;
    } cases[] = {
        {0, "0"},
        {999, "999 ns"},
        {1000, "1.00 us"},
        {9996, "10.0 us"},
        {99960, "100 us"},
        {999500, "1.00 ms"},
        {-12345678, "-12.3 ms"},
        {3600000000000, "3600 s"},
        {INT64_MIN, "-9223372037 s"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_figure(weft_format_duration(cases[i].time), cases[i].text);
    assert_figure(weft_format_seconds(1250000000, 1000000), "1.250 s");
    assert_figure(weft_format_seconds(1250000001, 0), "1.250000001 s");
}

static void test_counts_and_shares(void)
{
    assert_figure(weft_format_count(999), "999");
    assert_figure(weft_format_count(1000), "1,000");
    assert_figure(weft_format_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_figure(weft_format_percent(0, 5), "0.0%");
    assert_figure(weft_format_percent(1, 100000), "<0.1%");
    assert_figure(weft_format_percent(99999, 100000), ">99.9%");
    assert_figure(weft_format_percent(5, 5), "100%");
    assert_figure(weft_format_percent(0, 0), "-");
    assert_figure(weft_format_whole_percent(1, 200), "<1%");
}

/* The distance between two colours as a viewer sees them, where 1 is from black to a primary. */
static double distance(WeftColor a, WeftColor b, const double vision[3][3])
{
    double seen[2][3] = {{0}};
    for (int which = 0; which < 2; which++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                seen[which][row] +=
                    vision[row][column] *
                    pow((((which ? b : a) >> (16 - 8 * column)) & 0xff) / 255.0, 2.2);
    double sum = 0;
    for (int row = 0; row < 3; row++)
        sum += pow(pow(MAX(seen[0][row], 0), 1 / 2.2) - pow(MAX(seen[1][row], 0), 1 / 2.2), 2);
    return sqrt(sum);
}

static void assert_distinct(const WeftColor *colors, size_t count)
{
    /* Full colour vision, then Viénot, Brettel and Mollon's protanopia and deuteranopia. */
    static const double visions[][3][3] = {
        {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        {{0.1124, 0.8876, 0}, {0.1124, 0.8876, 0}, {0.004, -0.004, 1}},
        {{0.2928, 0.7072, 0}, {0.2928, 0.7072, 0}, {-0.0223, 0.0223, 1}},
    };
    for (size_t vision = 0; vision < G_N_ELEMENTS(visions); vision++)
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < i; j++)
                if (distance(colors[i], colors[j], visions[vision]) < 0.12)
                    g_test_fail_printf("#%06x and #%06x look alike in vision %zu", colors[i],
                                       colors[j], vision);
}

static void test_colour_blindness(void)
{
    for (WeftTheme theme = 0; theme < WEFT_THEME_COUNT; theme++) {
        const WeftColor states[] = {
            weft_color_of_state(WEFT_STATE_RUNNING, theme),
            weft_color_of_state(WEFT_STATE_WOKEN, theme),
            weft_color_of_state(WEFT_STATE_SLEEPING, theme),
            weft_color_of_reason(WEFT_REASON_MUTEX, theme),
            weft_color_of_reason(WEFT_REASON_DISK, theme),
        };
        assert_distinct(states, G_N_ELEMENTS(states));
        WeftColor series[WEFT_SERIES_COUNT];
        for (uint32_t i = 0; i < WEFT_SERIES_COUNT; i++)
            series[i] = weft_color_of_series(i, theme);
        assert_distinct(series, WEFT_SERIES_COUNT);
        for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++)
            g_assert_cmphex(weft_color_of_reason(reason, theme), !=, 0);
    }
    g_assert_cmphex(weft_color_of_text_on(0xf0e442), ==, 0x000000);
    g_assert_cmphex(weft_color_of_text_on(0x332288), ==, 0xffffff);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/presentation/durations", test_durations);
    g_test_add_func("/presentation/counts-and-shares", test_counts_and_shares);
    g_test_add_func("/presentation/colour-blindness", test_colour_blindness);
    return g_test_run();
}
