/* Takes every source that this process is permitted through its steps (see source.h), and says what
 * the recording lacks without the others. */
#pragma once

#include "capture/sources/source.h"

typedef struct WeftSources WeftSources;

/* `capture` has its options, user and output, and must outlive them. */
WeftSources *weft_sources_create(WeftCapture *capture, GError **error);
void weft_sources_destroy(WeftSources *sources);

/* The capture must have its helper. */
bool weft_sources_prepare(WeftSources *sources, GError **error);
void weft_sources_start(WeftSources *sources);
/* Appends the struct pollfd that become readable when a buffer fills. */
void weft_sources_begin(WeftSources *sources, GArray *watches);
/* Whether one of those buffers needs a round ahead of time. */
bool weft_sources_are_filling(const WeftSources *sources);
/* Returns how full the fullest tracefs buffer was, from 0 to 1. */
double weft_sources_drain(WeftSources *sources, WeftRound *round);
void weft_sources_restate(WeftSources *sources, int64_t now);
/* Sets the recording's end. */
void weft_sources_stop(WeftSources *sources);
