#include "symbols/python/join.h"

#include "symbols/python/chains.h"

#define LOOP_FUNCTION "_PyEval_EvalFrameDefault"
/* Frames lie upwards in pieces of memory of this size, each callee after its caller. */
#define CHUNK_SIZE 16384

static void gather(const WeftPythonHistory *history, const WeftPythonCFrame *c_frame,
                   WeftPythonEvidence *evidence)
{
    const WeftRegisters *registers = c_frame->registers;
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    evidence->pc = registers->values[info->pc];
    for (unsigned i = 0; i < WEFT_REGISTER_COUNT; i++) {
        const bool is_kept = (info->preserved >> i & 1) && weft_registers_has(registers, i);
        evidence->words[i] = is_kept ? registers->values[i] : 0;
    }
    evidence->count = WEFT_REGISTER_COUNT;
    evidence->anchor_count = 0;
    WeftPythonAnchor word = {.address = c_frame->memory.start};
    for (; evidence->count < WEFT_PYTHON_PLACES &&
           weft_memory_read(&c_frame->memory, word.address, &word.value);
         word.address += sizeof word.value) {
        evidence->words[evidence->count++] = word.value;
        if (evidence->anchor_count < G_N_ELEMENTS(evidence->anchors) &&
            weft_python_history_runs(history, word, &(WeftPythonFrame){0}, WEFT_PYTHON_CALLEES))
            evidence->anchors[evidence->anchor_count++] = word;
    }
}

static WeftPythonFrame *frame_at(GArray *frames, guint index)
{
    return &g_array_index(frames, WeftPythonFrame, index);
}

/* Whether the sample is in the innermost frame of a chain from the readings. */
static bool bears_out(const WeftPythonPlaces *places, const WeftPythonEvidence *evidence,
                      const WeftPythonWitness *witness, const WeftPythonQuery *query, GArray *chain)
{
    const WeftPythonFrame *innermost = frame_at(chain, 0);
    if (!innermost->code || witness->is_stranger)
        return false;
    if (witness->frame.code)
        return query->exact_time && witness->frame.code == innermost->code;
    return query->exact_time || innermost->address == 0 ||
           weft_python_shows_frame(places, evidence, innermost->address);
}

/* The sample is in a frame at `address` that the readings missed. Its callers lie below that, and
 * if it is not known, the innermost frame of the readings may be its sibling. */
static void keep_possible_callers(GArray *chain, uint64_t address)
{
    const guint first = !frame_at(chain, 0)->code;
    guint dropped = MIN(first + 1, chain->len);
    for (guint i = first; i < chain->len; i++) {
        const uint64_t other = frame_at(chain, i)->address;
        if (address - other - 1 < CHUNK_SIZE && i == first)
            dropped = first;
        else if (other - address < CHUNK_SIZE)
            dropped = i + 1;
    }
    g_array_remove_range(chain, 0, dropped);
    if (chain->len > 0)
        frame_at(chain, 0)->line = 0;
    g_array_prepend_val(chain, ((WeftPythonFrame){0}));
}

static WeftPythonQuery make_query(const WeftPythonInterpreter *interpreter,
                                  const WeftPythonMoment *moment,
                                  const WeftPythonEvidence *evidence,
                                  const WeftPythonWitness *witness)
{
    WeftPythonQuery query = {
        .history = interpreter->history,
        .time = moment->time,
        .exact_time = weft_python_history_find_reading(interpreter->history, moment->asleep_from,
                                                       moment->asleep_until),
    };
    /* Of several anchors, all but one are left over from earlier calls. */
    if (witness->anchor || evidence->anchor_count == 1)
        query.anchor = witness->anchor ? *witness->anchor : evidence->anchors[0];
    return query;
}

static GArray *find_frames(const WeftPythonInterpreter *interpreter, WeftPythonQuery query,
                           const WeftPythonEvidence *evidence, const WeftPythonWitness *witness)
{
    if (witness->anchor && !query.exact_time)
        return weft_python_chain_from_inside(&query, &witness->frame);

    g_autoptr(GArray) chain = weft_python_chain_from_outside(&query);
    if (bears_out(&interpreter->places, evidence, witness, &query, chain))
        return g_steal_pointer(&chain);
    if (witness->anchor) {
        query.exact_time = 0;
        return weft_python_chain_from_inside(&query, &witness->frame);
    }
    keep_possible_callers(chain, weft_python_usual_frame(&interpreter->places, evidence));
    if (witness->frame.code)
        g_array_prepend_val(chain, witness->frame);
    return g_steal_pointer(&chain);
}

GArray *weft_python_join(WeftPythonInterpreter *interpreter, const WeftPythonMoment *moment,
                         const WeftPythonCFrame *c_frame)
{
    /* The loop's cold parts have no symbol in a stripped file, but they have its size of frame. */
    const bool is_loop = g_str_has_prefix(c_frame->function, LOOP_FUNCTION);
    if (!is_loop && (*c_frame->function || c_frame->memory.size != interpreter->loop_size))
        return NULL;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&interpreter->lock);
    WeftPythonEvidence evidence;
    evidence.time = moment->time;
    gather(interpreter->history, c_frame, &evidence);
    if (!is_loop && evidence.anchor_count == 0)
        return NULL;
    const WeftPythonWitness witness = weft_python_find_witness(
        &interpreter->places, &interpreter->codes, interpreter->history, &evidence);
    if (is_loop && witness.anchor)
        interpreter->loop_size = c_frame->memory.size;
    if (!is_loop && !witness.anchor)
        return NULL;
    WeftPythonQuery query = make_query(interpreter, moment, &evidence, &witness);
    GArray *chain = find_frames(interpreter, query, &evidence, &witness);
    for (size_t i = 0; c_frame->may_borrow && i < evidence.anchor_count; i++) {
        query.anchor = witness.anchor ? query.anchor : evidence.anchors[i];
        weft_python_chain_borrow(&query, chain);
    }
    return chain;
}
