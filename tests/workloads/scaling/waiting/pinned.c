/* Pins each worker to a CPU, but always to the first that it may use. The fix does not pin. */
#include "tests/workloads/scaling/common.h"

#include <sched.h>

enum {
    MESSAGES = 2000,
    MESSAGE_SIZE = 10000,
};

static void pin_to_cpu(void)
{
    cpu_set_t cpus;
    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "read the affinity");
    int cpu = 0;
    while (!CPU_ISSET(cpu, &cpus))
        cpu++;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "set the affinity");
}

static uint64_t verify_messages(Worker worker)
{
    if (!has_fix("fix"))
        pin_to_cpu();
    uint64_t result = 0;
    Share share = share_of(worker, MESSAGES);
    for (size_t message = share.first; message < share.end; message++)
        result += digest_document(message, MESSAGE_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), verify_messages));
}
