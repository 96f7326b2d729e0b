/* Finds in a sample the Python frame that the interpreter's loop was running.
 *
 * The loop keeps the address of that frame and of its next instruction in registers or on the
 * stack, among stale copies of both. Which places are the real ones differs from build to build,
 * and is learnt from the samples that agree with a reading. */
#pragma once

#include "symbols/arch/architecture.h"
#include "symbols/python/history.h"

/* The loop's frame has 30 to 100 words, and a few hundred without optimisation. */
#define WEFT_PYTHON_PLACES (WEFT_REGISTER_COUNT + 512)

/* One call of the loop, as a sample has it. */
typedef struct {
    int64_t time;
    uint64_t pc;
    uint64_t words[WEFT_PYTHON_PLACES]; /* the registers that calls preserve, then the stack */
    size_t count;
    WeftPythonAnchor anchors[4]; /* the words that a reading knows as one */
    size_t anchor_count;
} WeftPythonEvidence;

typedef struct {
    WeftPythonFrame frame;          /* without code if none was found */
    const WeftPythonAnchor *anchor; /* NULL if no reading has seen the frame under any */
    bool is_stranger;               /* it was running code that is not known */
} WeftPythonWitness;

typedef struct {
    uint32_t instruction_votes[WEFT_PYTHON_PLACES];
    uint32_t frame_votes[WEFT_PYTHON_PLACES];
    uint32_t vote_count;
    uint32_t slot_vote_count; /* of those in which no register had the instruction */
    GHashTable *places_by_pc; /* where the instruction last was, plus 1 */
} WeftPythonPlaces;

void weft_python_places_init(WeftPythonPlaces *places);
void weft_python_places_deinit(WeftPythonPlaces *places);

WeftPythonWitness weft_python_find_witness(WeftPythonPlaces *places, WeftPythonCodes *codes,
                                           const WeftPythonHistory *history,
                                           const WeftPythonEvidence *evidence);
/* Whether one of the places where the loop may keep its frame has this address. */
bool weft_python_shows_frame(const WeftPythonPlaces *places, const WeftPythonEvidence *evidence,
                             uint64_t address);
/* The word in the place where the loop nearly always keeps its frame; or 0. */
uint64_t weft_python_usual_frame(const WeftPythonPlaces *places,
                                 const WeftPythonEvidence *evidence);
