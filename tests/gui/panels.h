/* What the files of the panels' test share. */
#pragma once

#include "tests/gui/driver.h"

void test_source(Gui *gui);
