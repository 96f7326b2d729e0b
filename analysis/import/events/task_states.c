#include "analysis/import/events/task_states.h"

#include "analysis/import/text/scan.h"

/* What a letter means, and what it stands for on a kernel with shifted states. Where a state has
 * several letters, as in D|K or D|N, the one of the highest rank counts. */
static const struct {
    uint8_t rank;
    WeftLeave leave;
    WeftLeave shifted;
} meanings[128] = {
    ['K'] = {1, WEFT_LEAVE_UNKNOWN, WEFT_LEAVE_UNKNOWN},
    ['W'] = {1, WEFT_LEAVE_UNKNOWN, WEFT_LEAVE_UNKNOWN},
    ['R'] = {2, WEFT_LEAVE_PREEMPTED, WEFT_LEAVE_PREEMPTED},
    ['S'] = {3, WEFT_LEAVE_SLEEPING, WEFT_LEAVE_PREEMPTED},
    ['D'] = {4, WEFT_LEAVE_UNINTERRUPTIBLE, WEFT_LEAVE_SLEEPING},
    ['T'] = {5, WEFT_LEAVE_STOPPED, WEFT_LEAVE_UNINTERRUPTIBLE},
    ['t'] = {5, WEFT_LEAVE_STOPPED, WEFT_LEAVE_STOPPED},
    ['I'] = {6, WEFT_LEAVE_IDLE, WEFT_LEAVE_IDLE},
    ['N'] = {6, WEFT_LEAVE_IDLE, WEFT_LEAVE_IDLE},
    ['P'] = {6, WEFT_LEAVE_IDLE, WEFT_LEAVE_DEAD},
    ['X'] = {7, WEFT_LEAVE_DEAD, WEFT_LEAVE_STOPPED},
    ['Z'] = {7, WEFT_LEAVE_DEAD, WEFT_LEAVE_DEAD},
    ['x'] = {7, WEFT_LEAVE_DEAD, WEFT_LEAVE_DEAD},
};

/* Since Linux 4.14 a state is one of these bits; before, it was a mask of the second row's. */
static const WeftStateBits current_bits = {"SDTtXZPI"};
static const WeftStateBits early_bits = {"SDTtZXxKWPN"};

static char stronger(char letter, char other)
{
    unsigned char index = (unsigned char)other;
    bool is_stronger = index < G_N_ELEMENTS(meanings) &&
                       meanings[index].rank > meanings[(unsigned char)letter].rank;
    if (is_stronger)
        return other;
    return letter;
}

/* Reads `{ 0x0001, "S" }` after its brace. */
static bool scan_flag(WeftScan *scan, uint64_t *value, char *letter)
{
    weft_scan_blanks(scan);
    bool has_value =
        weft_scan_literal(scan, "0x") ? weft_scan_hex(scan, value) : weft_scan_decimal(scan, value);
    if (!has_value || !weft_scan_literal(scan, ","))
        return false;
    weft_scan_blanks(scan);
    if (!weft_scan_literal(scan, "\"") || weft_scan_left(scan) < 2 || scan->next[1] != '"')
        return false;
    *letter = *scan->next;
    return true;
}

void weft_state_bits_init(WeftStateBits *bits, const char *format_text)
{
    *bits = (WeftStateBits){0};
    WeftScan scan = weft_scan(format_text, strlen(format_text));
    weft_scan_past(&scan, "__print_flags");
    while (weft_scan_past(&scan, "{")) {
        uint64_t value;
        char letter;
        if (scan_flag(&scan, &value, &letter) && value <= UINT32_MAX &&
            __builtin_popcountll(value) == 1)
            bits->letters[__builtin_ctzll(value)] = letter;
    }
    if (!bits->letters[0])
        *bits = current_bits;
}

char weft_state_from_bits(const WeftStateBits *bits, uint64_t state)
{
    char letter = 0;
    bool has_letter = false;
    for (uint32_t left = (uint32_t)state; left != 0; left &= left - 1) {
        char other = bits->letters[__builtin_ctz(left)];
        has_letter |= other != 0;
        letter = stronger(letter, other);
    }
    if (!has_letter)
        return 'R';
    return letter;
}

static char strongest(WeftName letters)
{
    char letter = 0;
    for (uint32_t i = 0; i < letters.size; i++)
        letter = stronger(letter, letters.text[i]);
    return letter;
}

static bool has_prefix(WeftName name, const char *prefix)
{
    WeftScan scan = weft_scan(name.text, name.size);
    return name.size > 0 && weft_scan_literal(&scan, prefix);
}

/* Only per-CPU kernel threads, such as ksoftirqd/3, are parked. */
static bool can_park(WeftName task)
{
    return task.size > 0 && memchr(task.text, '/', task.size) && !has_prefix(task, "kworker/");
}

/* With no format at hand the kernel's age is not known, but few values are in doubt. */
static char from_number(uint64_t state, WeftName task)
{
    enum {
        PARKED_OR_DEAD = 64,
        PARKED_OR_PREEMPTED = 512
    };
    if (state == PARKED_OR_DEAD)
        return can_park(task) ? 'P' : 'x';
    if (state == PARKED_OR_PREEMPTED)
        return can_park(task) ? 0 : 'R';
    bool is_mask = (state & (state - 1)) != 0;
    return weft_state_from_bits(is_mask ? &early_bits : &current_bits, state);
}

char weft_state_from_text(WeftName state, WeftName task)
{
    if (state.size == 0 || !weft_is_digit(state.text[0]))
        return strongest(state);
    WeftScan scan = weft_scan(state.text, state.size);
    uint64_t number;
    bool has_number = weft_scan_literal(&scan, "0x") ? weft_scan_hex(&scan, &number)
                                                     : weft_scan_decimal(&scan, &number);
    if (!has_number)
        return 0;
    return from_number(number, task);
}

char weft_state_from_plugin_text(WeftName state, WeftName task)
{
    static const char plugin_letters[] = "SDTtZXxW";
    const char *found = state.size == 1 && *state.text ? strchr(plugin_letters, *state.text) : NULL;
    if (found)
        return from_number(UINT64_C(1) << (found - plugin_letters), task);
    return strongest(state);
}

WeftLeave weft_state_leave(char letter, bool is_shifted, WeftName task)
{
    if (letter == 0)
        return WEFT_LEAVE_UNKNOWN;
    if (G_LIKELY(!is_shifted))
        return meanings[(unsigned char)letter].leave;
    /* The shift moves I onto the bit for preemption. */
    if (letter == 'R' && (has_prefix(task, "kworker/") || has_prefix(task, "rcu")))
        return WEFT_LEAVE_UNKNOWN;
    return meanings[(unsigned char)letter].shifted;
}
