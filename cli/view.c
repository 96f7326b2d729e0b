/* `weft view` becomes the viewer, which is a program of its own so that `weft` needs no GTK. */
#include "capture/target/user.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define VIEWER "weft-view"

static char *find_viewer(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
    g_autofree char *beside = folder ? g_build_filename(folder, VIEWER, NULL) : NULL;
    if (beside && g_file_test(beside, G_FILE_TEST_IS_EXECUTABLE))
        return g_steal_pointer(&beside);
    return g_find_program_in_path(VIEWER);
}

/* sudo drops the variable that leads to the user's Wayland display and session bus. */
static bool leave_root(GError **error)
{
    WeftUser user;
    if (!weft_user_find_invoker(&user))
        return true;
    g_autofree char *runtime = g_strdup_printf("/run/user/%u", (unsigned)user.uid);
    if (g_file_test(runtime, G_FILE_TEST_IS_DIR))
        g_setenv("XDG_RUNTIME_DIR", runtime, true);
    return weft_user_become(&user, error);
}

int weft_command_view(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *viewer = find_viewer();
    if (!viewer) {
        fputs("weft: The viewer, " VIEWER ", is neither beside weft nor on PATH.\n"
              "Install the package weft-view or build with -Dgui=true, or read the trace with "
              "`weft report`.\n",
              stderr);
        return WEFT_EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    if (!leave_root(&error))
        return weft_command_fail(error);
    argv[0] = viewer;
    execv(viewer, argv);
    fprintf(stderr, "weft: Cannot start %s: %s.\n", viewer, g_strerror(errno));
    return WEFT_EXIT_FAILURE;
}
