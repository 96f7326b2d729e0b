/* Runs code that is not in its own file: libraries that come and go, and code that it generates. */
#include "tests/workloads/work.h"

#include <dlfcn.h>
#include <sys/mman.h>

/* A function that counts its argument down to 0. */
#if defined(__x86_64__)
static const uint8_t countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#elif defined(__aarch64__)
static const uint32_t countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

enum {
    CODE_SPACING = 64
};

/* Each is closed before the next is opened, so they are likely to get the same address. */
static void run_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        require(library, *paths);
        ((void (*)(void))dlsym(library, "plugin_run"))();
        dlclose(library);
    }
}

/* Prints the path of its map, which the caller removes. */
static void run_generated_code(UNUSED char **arguments)
{
    char *code = mmap(NULL, 2 * CODE_SPACING, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    require(code != MAP_FAILED && map, path);
    printf("%s", path);
    static const char *const names[] = {"LazyCompile:*hot loop app.js:3",
                                        "int Main::run(int, int)"};
    for (int i = 0; i < 2; i++) {
        char *function = memcpy(code + i * CODE_SPACING, countdown, sizeof countdown);
        __builtin___clear_cache(function, function + sizeof countdown);
        const char *prefix = i == 0 ? "" : "0x";
        fprintf(map, "%s%lx %s%zx %s\n", prefix, (unsigned long)function, prefix, sizeof countdown,
                names[i]);
        fflush(map);
        for (const int64_t end = thread_cpu_time() + 80 * MILLISECOND; thread_cpu_time() < end;)
            ((void (*)(long))function)(1000000);
    }
    fclose(map);
}

int main(UNUSED int argc, char **argv)
{
    static const Mode modes[] = {
        {"plugins", run_plugins},
        {"jit", run_generated_code},
        {NULL, NULL},
    };
    return run_mode(modes, argv);
}
