/* The runs of `weft scale`: a warm-up, then each count in turn, again and again. */
#pragma once

#include "cli/launcher.h"

/* `counts` holds ascending uint32_t. Fills the folder with recordings and their index, and shows
 * progress on standard error. */
bool weft_scale_sweep(const WeftLauncher *launcher, const GArray *counts, uint32_t repeats,
                      const char *folder, GError **error);
