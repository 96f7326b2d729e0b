/* kshark_load FILE: loads every event of a trace.dat as KernelShark does, and prints how many. */
#include <libkshark.h>
#include <stdio.h>
#include <unistd.h>

#include <libkshark-tepdata.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    struct kshark_context *context = NULL;
    int stream = kshark_instance(&context) ? kshark_open(context, argv[1]) : -1;
    if (stream < 0 || kshark_tep_init_all_buffers(context, stream) < 0) {
        fprintf(stderr, "libkshark cannot open %s\n", argv[1]);
        return 1;
    }
    struct kshark_entry **entries = NULL;
    ssize_t count = kshark_load_all_entries(context, &entries);
    printf("%zd\n", count);
    fflush(stdout);
    /* Freeing the entries is no part of loading them. */
    _exit(count <= 0);
}
