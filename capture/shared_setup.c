#include "capture/shared_setup.h"

#include "capture/kernel/helper.h"
#include "capture/kernel/instance.h"
#include "capture/sources/sizing.h"

#include <unistd.h>

struct WeftSharedSetup {
    char *name;
    WeftHelper *helper;
};

WeftSharedSetup *weft_shared_setup_create(void)
{
    if (geteuid() != 0)
        return NULL;
    WeftSharedSetup *setup = g_new(WeftSharedSetup, 1);
    setup->name = weft_instance_choose_name();
    setup->helper = weft_helper_start(setup->name, &(WeftTargets){.user = (uid_t)-1}, NULL);
    if (!setup->helper || !weft_instance_reserve(setup->name))
        g_clear_pointer(&setup, weft_shared_setup_destroy);
    return setup;
}

void weft_shared_setup_destroy(WeftSharedSetup *setup)
{
    if (!setup)
        return;
    if (setup->helper)
        weft_helper_remove_instance(setup->helper);
    g_clear_pointer(&setup->helper, weft_helper_destroy);
    g_free(setup->name);
    g_free(setup);
}

const char *weft_shared_setup_name(const WeftSharedSetup *setup)
{
    return setup->name;
}

uint32_t weft_shared_frequency(uint32_t busy_cpus)
{
    return weft_sizing_choose(&(WeftSizingInput){busy_cpus, .sampled_count = busy_cpus}).frequency;
}
