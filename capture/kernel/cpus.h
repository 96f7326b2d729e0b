/* The machine's CPUs: which there are, how they are related, and what slows them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The most CPUs that Linux can be built for. */
#define WEFT_CPUS_MAX 8192

/* The uint32_t numbers in a list such as 0-3,8, ascending; NULL if `text` is no such list. */
GArray *weft_cpus_parse(const char *text);
char *weft_cpus_format(const GArray *cpus);
GArray *weft_cpus_online(void);

/* The list of the CPUs that a thread may use; NULL if it has ended. */
char *weft_cpus_get_affinity(int32_t tid);
/* How many the calling thread may use. */
unsigned weft_cpus_count_usable(void);
/* Confines the calling thread. Sets errno on failure. */
bool weft_cpus_set_affinity(const GArray *cpus);

typedef struct {
    uint32_t cpu;
    uint32_t core; /* the lowest CPU among its SMT siblings */
    uint32_t package;
    uint32_t capacity; /* 1024 for the fastest kind of core; 0 if not known */
    uint32_t max_khz;  /* 0 if not known */
} WeftCpuTopology;

WeftCpuTopology weft_cpus_topology(uint32_t cpu);
/* From the text of /proc/cpuinfo; NULL if that names none. */
char *weft_cpus_parse_model(const char *cpuinfo);
/* The present clock speed; 0 if not known. It may sleep for tens of milliseconds. */
uint32_t weft_cpus_khz(uint32_t cpu);

typedef struct {
    uint32_t cpu;
    int64_t interrupt_time;
    int64_t stolen_time;
} WeftCpuUsage;

/* A WeftCpuUsage for each online CPU. */
GArray *weft_cpus_usage(void);
