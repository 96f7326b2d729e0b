/* The chains whose present steps end at a known time, soonest first. */
#pragma once

#include <stdint.h>

typedef struct {
    double due;
    uint32_t chain;
} AgendaEntry;

/* A binary heap, with room for every chain. */
typedef struct {
    AgendaEntry *entries;
    uint32_t count;
} Agenda;

static inline void agenda_add(Agenda *agenda, double due, uint32_t chain)
{
    uint32_t index = agenda->count++;
    for (; index > 0 && agenda->entries[(index - 1) / 2].due > due; index = (index - 1) / 2)
        agenda->entries[index] = agenda->entries[(index - 1) / 2];
    agenda->entries[index] = (AgendaEntry){due, chain};
}

static inline uint32_t agenda_take(Agenda *agenda)
{
    AgendaEntry *entries = agenda->entries;
    const uint32_t chain = entries[0].chain;
    const AgendaEntry moving = entries[--agenda->count];
    uint32_t index = 0;
    for (uint32_t child = 1; child < agenda->count; child = 2 * index + 1) {
        child += child + 1 < agenda->count && entries[child + 1].due < entries[child].due;
        if (entries[child].due >= moving.due)
            break;
        entries[index] = entries[child];
        index = child;
    }
    entries[index] = moving;
    return chain;
}
