/* The flight recorder: moves the output's window along, and saves it when something is worth it. */
#pragma once

#include "capture/sources/sources.h"

typedef struct WeftFlight WeftFlight;

/* Takes over SIGUSR1, so call it after the command is forked and before any thread is started. */
WeftFlight *weft_flight_create(const WeftRecordOptions *options);
void weft_flight_destroy(WeftFlight *flight);

/* Call it after each round. */
void weft_flight_step(WeftFlight *flight, const WeftCapture *capture, WeftSources *sources,
                      const WeftRound *round);
