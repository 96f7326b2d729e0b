/* Gives waits the file, socket or pipe that they were on. */
#include "analysis/import/machine/passes/passes.h"

static void set_object(WeftThread *thread, const WeftWait *wait, const char *name)
{
    if (!thread->objects)
        thread->objects = g_new0(const char *, thread->wait_count);
    thread->objects[wait - thread->waits] = name;
}

void weft_pass_name_objects(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    for (guint i = 0; i < machine->objects->len; i++) {
        const WeftObjectRecord *record = &g_array_index(machine->objects, WeftObjectRecord, i);
        const uint32_t index = weft_trace_find_thread(trace, record->tid, record->time);
        const WeftWait *wait = index == WEFT_NONE
                                   ? NULL
                                   : weft_find_stamped_wait(&trace->threads[index], record->time);
        if (wait && *record->name)
            set_object(&trace->threads[index], wait, record->name);
    }
}
