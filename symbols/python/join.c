#include "symbols/python/join.h"

#define LOOP_FUNCTION "_PyEval_EvalFrameDefault"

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
            weft_python_history_has(history, word, NULL))
            evidence->anchors[evidence->anchor_count++] = word;
    }
}

static WeftPythonFrame *frame_at(GArray *frames, guint index)
{
    return &g_array_index(frames, WeftPythonFrame, index);
}

/* Takes the chain from the readings alone. Returns whether the sample has its innermost frame. */
static bool take_from_readings(const WeftPythonInterpreter *interpreter,
                               const WeftPythonMoment *moment, const WeftPythonEvidence *evidence,
                               const WeftPythonWitness *witness, GArray *frames)
{
    /* Of several anchors, all but one are left over from earlier calls. */
    const WeftPythonAnchor *anchor = witness->anchor;
    if (!anchor && evidence->anchor_count == 1)
        anchor = evidence->anchors;
    g_array_set_size(frames, 0);
    if (anchor)
        weft_python_history_find_callers(interpreter->history, moment, *anchor, NULL, frames);
    if (frames->len == 0)
        g_array_append_val(frames, ((WeftPythonFrame){0}));
    const WeftPythonFrame *innermost = frame_at(frames, 0);
    if (!innermost->code || witness->is_stranger ||
        (witness->frame.code && witness->frame.code != innermost->code))
        return false;
    return innermost->address == 0 ||
           weft_python_shows_frame(&interpreter->places, evidence, innermost->address) ||
           weft_python_history_is_exact(interpreter->history, moment);
}

/* The sample is in a frame that the readings missed, so their innermost one may be its sibling. */
static void doubt_innermost(GArray *frames)
{
    if (!frame_at(frames, 0)->code)
        return;
    *frame_at(frames, 0) = (WeftPythonFrame){0};
    if (frames->len > 1 && !frame_at(frames, 1)->code)
        g_array_remove_index(frames, 0);
}

static void find_frames(WeftPythonInterpreter *interpreter, const WeftPythonMoment *moment,
                        const WeftPythonEvidence *evidence, const WeftPythonWitness *witness,
                        GArray *frames)
{
    const bool is_exact = weft_python_history_is_exact(interpreter->history, moment);
    if ((is_exact || !witness->anchor) &&
        take_from_readings(interpreter, moment, evidence, witness, frames) &&
        (is_exact || !witness->frame.code))
        return;
    if (witness->anchor) {
        g_array_set_size(frames, 0);
        g_array_append_val(frames, witness->frame);
        weft_python_history_find_callers(interpreter->history, moment, *witness->anchor,
                                         &witness->frame, frames);
        return;
    }
    doubt_innermost(frames);
    if (frames->len > 1)
        frame_at(frames, 1)->line = 0;
    if (witness->frame.code)
        g_array_prepend_val(frames, witness->frame);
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
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(WeftPythonFrame));
    find_frames(interpreter, moment, &evidence, &witness, frames);
    return frames;
}
