/* The zones, frames and counters that a program marked, or that probes found. */
#pragma once

#include "analysis/model/track.h"

#include <glib.h>

/* Zones that are nested deeper are left out. */
#define WEFT_MAX_ZONE_DEPTH 1024

/* A named stretch of one thread's time. A frame is the time between two frame marks. */
typedef struct {
    WeftRange range;
    uint32_t thread;
    uint32_t name;  /* one of the names */
    uint16_t depth; /* how many zones are around it; 0 for a frame */
    bool is_frame;
    bool is_cut; /* it began before the trace or its end is missing, so its length means nothing */
} WeftZone;

/* Zones that follow each other: those of a thread at one depth, or its frames of one name. */
typedef struct {
    const WeftZone *zones; /* by time */
    uint32_t count;
} WeftZoneRow;

typedef struct {
    int64_t time;
    int64_t value;
} WeftCounterPoint;

/* A value that a process reported over time. */
typedef struct {
    uint32_t process;
    uint32_t name;
    uint32_t thread; /* the first that reported it */
    int64_t least;
    int64_t most;
    GArray *points; /* WeftCounterPoint, by time; at least one */
} WeftCounter;

typedef struct {
    GPtrArray *names; /* const char * */
    GArray *zones;    /* WeftZone, row by row */
    GArray *rows;     /* WeftZoneRow, by thread: its frames first, then its zones by depth */
    GArray *counters; /* WeftCounter */
} WeftZones;

void weft_zones_init(WeftZones *zones);
void weft_zones_deinit(WeftZones *zones);

/* For importers: sorts the zones, and builds the rows. */
void weft_zones_index(WeftZones *zones);

static inline const char *weft_zones_name(const WeftZones *zones, uint32_t name)
{
    return g_ptr_array_index(zones->names, name);
}

static inline const WeftZoneRow *weft_zones_row(const WeftZones *zones, uint32_t row)
{
    return &g_array_index(zones->rows, WeftZoneRow, row);
}

/* Each of these takes logarithmic time. */
WeftSlice weft_zones_thread_rows(const WeftZones *zones, uint32_t thread);
/* The zones that overlap `range`, with the empty ones inside it. */
WeftSlice weft_zone_row_slice(const WeftZoneRow *row, WeftRange range);
/* The points within `range`. */
WeftSlice weft_counter_slice(const WeftCounter *counter, WeftRange range);
