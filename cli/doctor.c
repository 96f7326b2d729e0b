/* weft doctor */
#include "capture/doctor/checks.h"
#include "cli/command.h"

#include <stdio.h>

static const char *const conclusions[] = {
    [WEFT_CAN_RECORD_NOTHING] = "Weft cannot record here as this user. It can still read traces.",
    [WEFT_CAN_RECORD_OWN_PROGRAMS] =
        "Weft can record your own programs' threads and hot functions, but not who woke whom.",
    [WEFT_CAN_RECORD_SCHEDULING] = "Weft can record the scheduling, but few or no stacks.",
    [WEFT_CAN_RECORD_EVERYTHING] = "Weft can record everything here.",
};

int weft_command_doctor(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, "Checks what this machine lets Weft record, and prints the command that mends\n"
                 "each limit. Changes no setting. Exits with 1 if nothing can be recorded.");
    g_option_context_set_description(context, "Examples:\n  sudo weft doctor\n");
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    if (argc > 1)
        return weft_command_misuse("`weft doctor` takes no arguments.");

    WeftHostSettings host;
    weft_host_settings_init(&host);
    g_autoptr(GArray) checks = weft_checks_run(&host);
    const WeftAbility ability = weft_checks_ability(&host);
    weft_host_settings_deinit(&host);

    for (guint i = 0; i < checks->len; i++) {
        const WeftCheck *check = &g_array_index(checks, WeftCheck, i);
        printf("%-8s %-20s %s\n", check->remedy ? "limited" : "ok", check->subject, check->finding);
        if (check->remedy)
            printf("%-8s %-20s to mend: %s\n", "", "", check->remedy);
    }
    printf("\n%s\n", conclusions[ability]);
    return ability == WEFT_CAN_RECORD_NOTHING ? WEFT_EXIT_FAILURE : WEFT_EXIT_OK;
}
