#include "symbols/python/witness.h"

/* A place is the usual one for a value once it has had it this often. */
#define MIN_VOTES 8
/* A slot of the stack that is right this often is the value's own, and not a spill of it. */
#define PERMANENT_SHARE 0.9
/* The loop points just past the instruction that it runs, or at one that follows its operands. */
#define INSTRUCTION_SIZE 2

typedef struct {
    WeftPythonPlaces *places;
    WeftPythonCodes *codes;
    const WeftPythonHistory *history;
    const WeftPythonEvidence *evidence;
} Search;

void weft_python_places_init(WeftPythonPlaces *places)
{
    *places = (WeftPythonPlaces){.places_by_pc = g_hash_table_new(NULL, NULL)};
}

void weft_python_places_deinit(WeftPythonPlaces *places)
{
    g_hash_table_unref(places->places_by_pc);
}

static size_t find_favourite(const uint32_t *votes, size_t from, size_t to)
{
    size_t best = from;
    for (size_t i = from; i < to; i++)
        best = votes[i] > votes[best] ? i : best;
    return best;
}

static bool may_have_frame(const WeftPythonPlaces *places, size_t place)
{
    return places->vote_count < MIN_VOTES || places->frame_votes[place] >= places->vote_count / 4;
}

bool weft_python_shows_frame(const WeftPythonPlaces *places, const WeftPythonEvidence *evidence,
                             uint64_t address)
{
    for (size_t i = 0; i < evidence->count; i++) {
        if (evidence->words[i] == address && may_have_frame(places, i))
            return true;
    }
    return false;
}

uint64_t weft_python_usual_frame(const WeftPythonPlaces *places, const WeftPythonEvidence *evidence)
{
    const size_t place = find_favourite(places->frame_votes, 0, evidence->count);
    const uint32_t votes = places->frame_votes[place];
    return votes >= MIN_VOTES && votes >= PERMANENT_SHARE * places->vote_count
               ? evidence->words[place]
               : 0;
}

/* Python 3.11 also keeps the start of the bytecode, which shows the code but not the line. */
static const WeftPythonCode *code_at(const Search *search, size_t place)
{
    const uint64_t word = search->evidence->words[place];
    const WeftPythonCode *code = weft_python_codes_find(search->codes, word - INSTRUCTION_SIZE);
    return code ? code : weft_python_codes_find(search->codes, word);
}

static uint32_t line_at(const Search *search, size_t place, const WeftPythonCode *code)
{
    return weft_python_code_line(code, search->evidence->words[place] - INSTRUCTION_SIZE);
}

/* That of the place; failing that, the one on which all others agree. */
static uint32_t find_line(const Search *search, size_t place, const WeftPythonCode *code)
{
    uint32_t line = line_at(search, place, code);
    if (line)
        return line;
    for (size_t i = 0; i < search->evidence->count; i++) {
        const uint32_t other = line_at(search, i, code);
        if (other && line && other != line)
            return 0;
        line = other ? other : line;
    }
    return line;
}

static bool find_anchor(const Search *search, uint64_t address, WeftPythonWitness *witness)
{
    const WeftPythonEvidence *evidence = search->evidence;
    const WeftPythonFrame frame = {.code = witness->frame.code, .address = address};
    for (size_t i = 0; i < evidence->anchor_count; i++) {
        if (weft_python_history_runs(search->history, evidence->anchors[i], &frame,
                                     WEFT_PYTHON_CALLERS)) {
            witness->anchor = &evidence->anchors[i];
            witness->frame.address = address;
            return true;
        }
    }
    return false;
}

/* Takes the word in `place` for the instruction, and looks for a frame that a reading has seen. */
static WeftPythonWitness examine(const Search *search, size_t place, const WeftPythonCode *code)
{
    const WeftPythonEvidence *evidence = search->evidence;
    const uint32_t *votes = search->places->frame_votes;
    WeftPythonWitness witness = {
        .frame = {code, .line = find_line(search, place, code)},
    };
    uint32_t best = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        if (evidence->words[i] && may_have_frame(search->places, i) &&
            (!witness.anchor || votes[i] > best) &&
            find_anchor(search, evidence->words[i], &witness))
            best = votes[i];
    }
    if (!witness.anchor)
        find_anchor(search, 0, &witness);
    return witness;
}

static void vote(const Search *search, size_t from, size_t to, const WeftPythonWitness *witness)
{
    WeftPythonPlaces *places = search->places;
    const WeftPythonEvidence *evidence = search->evidence;
    if (witness->frame.address == 0 || places->vote_count == UINT32_MAX)
        return;
    places->vote_count++;
    for (size_t i = 0; i < evidence->count; i++)
        places->frame_votes[i] += evidence->words[i] == witness->frame.address;
    const WeftAddressRange span = witness->frame.code->span;
    places->slot_vote_count += from >= WEFT_REGISTER_COUNT;
    for (size_t i = from; i < to; i++)
        places->instruction_votes[i] +=
            evidence->words[i] >= span.start && evidence->words[i] <= span.end;
}

/* With no reading to bear it out, the address could have been that of other code at the time. */
static bool existed(const WeftPythonCode *code, int64_t time)
{
    return time > code->born && (code->is_function || time <= code->last_seen);
}

static WeftPythonWitness try_usual_place(const Search *search, size_t place)
{
    const WeftPythonPlaces *places = search->places;
    const WeftPythonEvidence *evidence = search->evidence;
    const uint32_t votes = places->instruction_votes[place];
    if (votes < MIN_VOTES ||
        (place >= WEFT_REGISTER_COUNT && votes < PERMANENT_SHARE * places->slot_vote_count))
        return (WeftPythonWitness){0};
    void *pc = GSIZE_TO_POINTER(evidence->pc);
    const WeftPythonCode *code = code_at(search, place);
    if (!code)
        code = weft_python_codes_search(search->codes, evidence->words[place], evidence->time);
    /* At some calls, the place is put to another use. */
    if (!code)
        return (WeftPythonWitness){
            .is_stranger =
                GPOINTER_TO_SIZE(g_hash_table_lookup(places->places_by_pc, pc)) == place + 1,
        };
    const WeftPythonWitness witness = examine(search, place, code);
    if (witness.anchor)
        g_hash_table_insert(places->places_by_pc, pc, GSIZE_TO_POINTER(place + 1));
    return witness.anchor || existed(code, evidence->time)
               ? witness
               : (WeftPythonWitness){.is_stranger = true};
}

/* Any other place counts only if a reading bears it out, and no other contradicts it. */
static WeftPythonWitness try_places(const Search *search, size_t from, size_t to)
{
    WeftPythonWitness found = {0};
    for (size_t place = from; place < to; place++) {
        const WeftPythonCode *code = code_at(search, place);
        const WeftPythonWitness witness =
            code ? examine(search, place, code) : (WeftPythonWitness){0};
        if (!witness.anchor)
            continue;
        if (!found.anchor)
            found = witness;
        else if (found.frame.code != code)
            return (WeftPythonWitness){0};
        else if (found.frame.line != witness.frame.line)
            found.frame.line = 0;
    }
    return found;
}

WeftPythonWitness weft_python_find_witness(WeftPythonPlaces *places, WeftPythonCodes *codes,
                                           const WeftPythonHistory *history,
                                           const WeftPythonEvidence *evidence)
{
    const Search search = {places, codes, history, evidence};
    /* A register is soon put to another use, where a slot may keep an old value for long. */
    const size_t bounds[] = {0, WEFT_REGISTER_COUNT, evidence->count};
    WeftPythonWitness witness = {0};
    for (size_t i = 1; i < G_N_ELEMENTS(bounds); i++) {
        const size_t from = bounds[i - 1], to = bounds[i];
        if (from < to)
            witness = try_usual_place(&search, find_favourite(places->instruction_votes, from, to));
        if (!witness.frame.code && !witness.is_stranger)
            witness = try_places(&search, from, to);
        if (witness.anchor)
            vote(&search, from, to, &witness);
        if (witness.frame.code || witness.is_stranger)
            break;
    }
    return witness;
}
