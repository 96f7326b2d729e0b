/* Probes on instructions of a binary. They belong to the whole machine, so each recording keeps its
 * own in a group that is named after its instance, and removed with it. All of this needs
 * privileges. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The tracepoints' system. */
char *weft_uprobes_group(const char *instance_name);

/* Makes the tracepoint `event` fire at an offset in the open file, with the fields that
 * `arguments` fetch, such as "sp=$stack:u64". One event may have many probes. False with errno set
 * on failure. */
bool weft_uprobes_add(const char *group, const char *event, int fd, uint64_t offset,
                      const char *arguments);

/* Returns false if any is left, as one is while an instance has it enabled. */
bool weft_uprobes_remove(const char *instance_name);
