/* Sets the JVM and Node up, through the command's environment, to name the code that they generate.
 * They write the names to a folder that lasts as long as the recording. */
#pragma once

#include "capture/target/user.h"

typedef struct WeftJitSetup WeftJitSetup;

/* `user` is whom the command will run as, or NULL. */
WeftJitSetup *weft_jit_setup_create(const WeftUser *user, GError **error);
/* Removes the folder. */
void weft_jit_setup_destroy(WeftJitSetup *setup);

const char *weft_jit_setup_folder(const WeftJitSetup *setup);

/* Whether Node can be set up for a command that this user runs in `directory`. Where V8 cannot make
 * its log, it prints it on standard output. */
bool weft_jit_setup_suits_node(const char *directory);

/* Adds to this process's environment. Options that it has already come last, and so prevail. */
void weft_jit_setup_apply(const WeftJitSetup *setup);
