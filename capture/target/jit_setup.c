#include "capture/target/jit_setup.h"

#include "format/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define JVM_AGENT "libweft-jvm.so"
#define NODE_SCRIPT "weft-node.cjs"

/* Node's map is moved here from /tmp, which works only within one file system. */
#define FOLDER_TEMPLATE "/tmp/weft-jit-XXXXXX"

struct WeftJitSetup {
    char *agents;
    char folder[sizeof FOLDER_TEMPLATE];
    DIR *entries; /* of the folder, held so that nobody can put another in its place */
};

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *find_agents(GError **error)
{
    /* From the program's folder: in a build, in an installation that was moved, and in any. */
    static const char *const places[] = {
        "capture/agents",
        ("../" WEFT_AGENT_FOLDER),
        WEFT_INSTALLED_AGENT_FOLDER,
    };
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(self ? self : "/");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_canonicalize_filename(places[i], home);
        if (!has_file(folder, JVM_AGENT) || !has_file(folder, NODE_SCRIPT))
            continue;
        if (!strpbrk(folder, "\"\\="))
            return g_steal_pointer(&folder);
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "--jit cannot pass the path %s to the JVM and Node. Move Weft to a folder "
                    "whose path has no double quote, backslash or equals sign.",
                    folder);
        return NULL;
    }
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "--jit needs " JVM_AGENT " and " NODE_SCRIPT ", which are not in %s. Install Weft "
                "again, or run it from its build folder.",
                WEFT_INSTALLED_AGENT_FOLDER);
    return NULL;
}

WeftJitSetup *weft_jit_setup_create(const WeftUser *user, GError **error)
{
    char *agents = find_agents(error);
    if (!agents)
        return NULL;
    WeftJitSetup *setup = g_new(WeftJitSetup, 1);
    *setup = (WeftJitSetup){.agents = agents, .folder = FOLDER_TEMPLATE};
    setup->entries = g_mkdtemp(setup->folder) ? opendir(setup->folder) : NULL;
    if (setup->entries && (!user || fchown(dirfd(setup->entries), user->uid, user->gid) == 0))
        return setup;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "--jit cannot make a folder in /tmp: %s. Make /tmp writable, or leave --jit out.",
                g_strerror(errno));
    weft_jit_setup_destroy(setup);
    return NULL;
}

void weft_jit_setup_destroy(WeftJitSetup *setup)
{
    if (setup->entries) {
        rewinddir(setup->entries);
        for (const struct dirent *entry; (entry = readdir(setup->entries));)
            unlinkat(dirfd(setup->entries), entry->d_name, 0);
        closedir(setup->entries);
        rmdir(setup->folder);
    }
    g_free(setup->agents);
    g_free(setup);
}

const char *weft_jit_setup_folder(const WeftJitSetup *setup)
{
    return setup->folder;
}

bool weft_jit_setup_suits_node(const char *directory)
{
    return access(directory, W_OK | X_OK) == 0;
}

static void prepend(const char *variable, const char *options)
{
    const char *own = g_getenv(variable);
    g_autofree char *all = g_strjoin(" ", options, own && *own ? own : NULL, NULL);
    g_setenv(variable, all, TRUE);
}

void weft_jit_setup_apply(const WeftJitSetup *setup)
{
    g_autofree char *java =
        g_strdup_printf("-XX:+PreserveFramePointer \"-agentpath:%s/" JVM_AGENT "=%s\"",
                        setup->agents, setup->folder);
    g_autofree char *node = g_strdup_printf(
        "--perf-basic-prof --interpreted-frames-native-stack --require \"%s/" NODE_SCRIPT "\"",
        setup->agents);
    prepend("JAVA_TOOL_OPTIONS", java);
    if (weft_jit_setup_suits_node("."))
        prepend("NODE_OPTIONS", node);
    g_setenv("WEFT_JIT_FOLDER", setup->folder, TRUE);
}
