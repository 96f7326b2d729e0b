/* `weft view` becomes the viewer, which is a program of its own so that `weft` needs no GTK. */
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

int weft_command_view(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *viewer = find_viewer();
    if (!viewer) {
        fputs("weft: the viewer, " VIEWER ", is neither beside weft nor on PATH.\n"
              "Build it with `meson configure -Dgui=true`, or read the trace with `weft report`.\n",
              stderr);
        return WEFT_EXIT_FAILURE;
    }
    argv[0] = viewer;
    execv(viewer, argv);
    fprintf(stderr, "weft: cannot start %s: %s.\n", viewer, g_strerror(errno));
    return WEFT_EXIT_FAILURE;
}
