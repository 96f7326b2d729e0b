/* generate_trace FILE EVENTS THREADS CPUS: writes a version 6 trace.dat of any size, in constant
 * memory. Each CPU's threads wake one another in a seeded random order. */
#include "format/page_builder.h"

#include <stdio.h>

enum {
    PAGE_BYTES = 4096,
    NAME_SIZE = 16,
    FIRST_TID = 1000,
    SWITCH_ID = 1,
    WAKING_ID = 2,
    LONGEST_STEP_NS = 20000,
};

typedef struct {
    uint16_t type;
    uint8_t flags, preempt_count;
    int32_t pid;
} Common;

typedef struct {
    char name[NAME_SIZE];
    int32_t tid, priority;
} Task;

typedef struct {
    Common common;
    Task previous;
    int64_t previous_state;
    Task next;
} Switch;

typedef struct {
    Common common;
    Task woken;
    int32_t target_cpu;
} Waking;

#define COMMON_FIELDS                                                                              \
    "format:\n"                                                                                    \
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                         \
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"                         \
    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"                 \
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static const char switch_format[] = "name: sched_switch\nID: 1\n" COMMON_FIELDS
                                    "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
                                    "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
                                    "\tfield:int prev_prio;\toffset:28;\tsize:4;\tsigned:1;\n"
                                    "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n"
                                    "\tfield:char next_comm[16];\toffset:40;\tsize:16;\tsigned:0;\n"
                                    "\tfield:pid_t next_pid;\toffset:56;\tsize:4;\tsigned:1;\n"
                                    "\tfield:int next_prio;\toffset:60;\tsize:4;\tsigned:1;\n\n"
                                    "print fmt: \"next_pid=%d\", REC->next_pid\n";

static const char waking_format[] = "name: sched_waking\nID: 2\n" COMMON_FIELDS
                                    "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
                                    "\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"
                                    "\tfield:int prio;\toffset:28;\tsize:4;\tsigned:1;\n"
                                    "\tfield:int target_cpu;\toffset:32;\tsize:4;\tsigned:1;\n\n"
                                    "print fmt: \"pid=%d\", REC->pid\n";

static void put_number(FILE *file, uint64_t value, size_t size)
{
    uint64_t stored = GUINT64_TO_LE(value);
    fwrite(&stored, size, 1, file);
}

static void put_label(FILE *file, const char *label)
{
    fwrite(label, strlen(label) + 1, 1, file);
}

static void put_text(FILE *file, const char *text)
{
    put_number(file, strlen(text), 8);
    fputs(text, file);
}

static void put_page(uint32_t cpu G_GNUC_UNUSED, const void *page, size_t size, void *file)
{
    fwrite(page, size, 1, file);
}

static void put_header(FILE *file, uint32_t cpus)
{
    g_autofree char *page_header = weft_page_header_text(PAGE_BYTES, 8);
    put_label(file, "\x17\x08\x44tracing6");
    put_number(file, 0, 1); /* little-endian */
    put_number(file, 8, 1); /* the size of a long */
    put_number(file, PAGE_BYTES, 4);
    put_label(file, "header_page");
    put_text(file, page_header);
    put_label(file, "header_event");
    put_text(file, weft_page_entry_text());
    put_number(file, 0, 4); /* ftrace's own formats */
    put_number(file, 1, 4); /* systems */
    put_label(file, "sched");
    put_number(file, 2, 4);
    put_text(file, switch_format);
    put_text(file, waking_format);
    put_number(file, 0, 4); /* kallsyms */
    put_number(file, 0, 4); /* printk formats */
    put_text(file, "");     /* saved command names */
    put_number(file, cpus, 4);
    put_label(file, "flyrecord");
}

static void put_cpu(FILE *file, uint32_t cpu, const Task *tasks, int32_t task_count, size_t events)
{
    g_autoptr(WeftPageBuilder) pages = weft_page_builder_create(cpu, PAGE_BYTES, 8, put_page, file);
    g_autoptr(GRand) random = g_rand_new_with_seed(cpu);
    int64_t time = 1000000000;
    int32_t running = 0;
    for (size_t done = 0; done < events; done += 2) {
        int32_t next = (running + g_rand_int_range(random, 1, task_count)) % task_count;
        Waking waking = {{WAKING_ID, .pid = tasks[running].tid}, tasks[next], (int32_t)cpu};
        Switch change = {{SWITCH_ID, .pid = tasks[running].tid}, tasks[running], 1, tasks[next]};
        time += g_rand_int_range(random, 1, LONGEST_STEP_NS);
        weft_page_builder_add(pages, time, &waking, sizeof waking);
        time += g_rand_int_range(random, 1, LONGEST_STEP_NS);
        weft_page_builder_add(pages, time, &change, sizeof change);
        running = next;
    }
    weft_page_builder_flush(pages);
}

static void put_trace(FILE *file, size_t events, uint32_t threads, uint32_t cpus)
{
    g_autofree Task *tasks = g_new0(Task, threads);
    for (uint32_t i = 0; i < threads; i++) {
        tasks[i] = (Task){.tid = FIRST_TID + (int32_t)i, .priority = 120};
        g_snprintf(tasks[i].name, NAME_SIZE, "worker-%u", i);
    }
    put_header(file, cpus);
    off_t table = ftello(file);
    off_t start = ((table + 16 * (off_t)cpus) / PAGE_BYTES + 1) * PAGE_BYTES;
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        size_t first = (size_t)threads * cpu / cpus, end = (size_t)threads * (cpu + 1) / cpus;
        fseeko(file, start, SEEK_SET);
        put_cpu(file, cpu, tasks + first, (int32_t)(end - first), events / cpus);
        off_t size = ftello(file) - start;
        fseeko(file, table + 16 * (off_t)cpu, SEEK_SET);
        put_number(file, (uint64_t)start, 8);
        put_number(file, (uint64_t)size, 8);
        start += size;
    }
}

int main(int argc, char **argv)
{
    guint64 events, threads, cpus;
    if (argc != 5 || !g_ascii_string_to_unsigned(argv[2], 10, 1, G_MAXSIZE, &events, NULL) ||
        !g_ascii_string_to_unsigned(argv[4], 10, 1, 4096, &cpus, NULL) ||
        !g_ascii_string_to_unsigned(argv[3], 10, 2 * cpus, 1000000, &threads, NULL)) {
        fprintf(stderr, "usage: %s FILE EVENTS THREADS CPUS, with 2 or more threads a CPU\n",
                argv[0]);
        return 2;
    }
    FILE *file = fopen(argv[1], "wb");
    if (file) {
        put_trace(file, events, (uint32_t)threads, (uint32_t)cpus);
        bool has_failed = ferror(file);
        if (fclose(file) == 0 && !has_failed)
            return 0;
    }
    perror(argv[1]);
    return 1;
}
