/* Chooses the part of a timeline that shows a finding's cause. */
#pragma once

#include "analysis/diagnose/account/account.h"

/* Among the intervals that were charged to a suspect, of which `finding` is the description. */
WeftEvidence weft_evidence_of_suspect(const WeftAccount *account, uint32_t index,
                                      const WeftFinding *finding);

/* For a finding about a delay: what held its last thread up, within its range. */
WeftEvidence weft_evidence_of_delay(const WeftTrace *trace, const WeftFinding *finding);
