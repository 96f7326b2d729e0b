#include "cli/sudo.h"

#include "capture/doctor/checks.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool weft_sudo_offer(void)
{
    g_autofree char *sudo = g_find_program_in_path("sudo");
    if (geteuid() == 0 || !sudo || !isatty(STDIN_FILENO) || !isatty(STDERR_FILENO) ||
        tcgetpgrp(STDIN_FILENO) != getpgrp())
        return false;
    WeftHostSettings host;
    weft_host_settings_init(&host);
    const WeftAbility ability = weft_checks_ability(&host);
    weft_host_settings_deinit(&host);
    if (ability == WEFT_CAN_RECORD_EVERYTHING)
        return false;
    fprintf(stderr, "%s\nRecord through sudo? The command and the file stay yours. [Y/n] ",
            ability == WEFT_CAN_RECORD_NOTHING
                ? "Only root may record on this machine."
                : "Root would add who woke whom, the locks, and time in the kernel.");
    /* Unbuffered, so that the rest of the input is the command's. */
    char answer[64];
    return read(STDIN_FILENO, answer, sizeof answer) > 0 && strchr("yY\n", answer[0]);
}
