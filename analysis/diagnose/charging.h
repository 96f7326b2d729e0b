/* Fills a study's ledger, by putting each sample and each idle CPU to the causes. */
#pragma once

#include "analysis/diagnose/study.h"

void weft_charge_samples(WeftStudy *study);
void weft_charge_idle_time(WeftStudy *study);

/* Charges one sample of a thread that holds a CPU only to wait, as if the CPU had been idle. */
void weft_charge_spinner(WeftStudy *study, uint32_t thread, const WeftSample *sample);
