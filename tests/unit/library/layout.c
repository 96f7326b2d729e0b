/* What programs built against a released header rely on. Lines may be added here, never changed. */
#include "include/weft-analysis.h"

#define AT(type, member, offset)                                                                   \
    _Static_assert(sizeof(void *) != 8 || offsetof(type, member) == (offset), #member " has "      \
                                                                                      "moved")
#define IS(constant, value) _Static_assert((constant) == (value), #constant " has changed")

AT(LibweftSummary, format, 0);
AT(LibweftSummary, duration_ns, 8);
AT(LibweftSummary, switches, 16);
AT(LibweftSummary, wakeups, 24);
AT(LibweftSummary, samples, 32);
AT(LibweftSummary, lost_events, 40);
AT(LibweftSummary, cpus, 48);
AT(LibweftFrame, caller, 0);
AT(LibweftFrame, function, 8);
AT(LibweftFrame, module, 16);
AT(LibweftFrame, file, 24);
AT(LibweftFrame, line, 32);
AT(LibweftFrame, is_runtime, 36);
AT(LibweftFrame, is_cut, 37);
AT(LibweftWaker, kind, 0);
AT(LibweftWaker, name, 8);
AT(LibweftWaker, thread, 16);
AT(LibweftInterval, from_ns, 0);
AT(LibweftInterval, to_ns, 8);
AT(LibweftInterval, state, 16);
AT(LibweftInterval, cpu, 20);
AT(LibweftInterval, reason, 24);
AT(LibweftInterval, lock, 32);
AT(LibweftInterval, stack, 40);
AT(LibweftInterval, waker, 48);
AT(LibweftInterval, is_estimated, 56);
AT(LibweftWakeups, thread, 0);
AT(LibweftWakeups, waker, 8);
AT(LibweftWakeups, count, 16);
AT(LibweftWakeups, wait_ns, 24);
AT(LibweftFunction, name, 0);
AT(LibweftFunction, module, 8);
AT(LibweftFunction, self_samples, 16);
AT(LibweftFunction, total_samples, 24);
AT(LibweftFunction, self_ns, 32);
AT(LibweftFunction, total_ns, 40);
AT(LibweftLock, name, 0);
AT(LibweftLock, label, 8);
AT(LibweftLock, kind, 16);
AT(LibweftLock, address, 24);
AT(LibweftLock, waits, 32);
AT(LibweftLock, wait_ns, 40);
AT(LibweftLock, worst_ns, 48);
AT(LibweftLock, waiter_stack, 56);
AT(LibweftLock, holder_stack, 64);
AT(LibweftLock, is_estimated, 72);
AT(LibweftFinding, cause, 0);
AT(LibweftFinding, cost_ns, 8);
AT(LibweftFinding, predicted_wall_ns, 16);
AT(LibweftFinding, function, 24);
AT(LibweftFinding, object, 32);
AT(LibweftFinding, stack, 40);
AT(LibweftFinding, summary, 48);
AT(LibweftFinding, advice, 56);
AT(LibweftFinding, from_ns, 64);
AT(LibweftFinding, to_ns, 72);
AT(LibweftFinding, threads, 80);
AT(LibweftRun, trace, 0);
AT(LibweftRun, path, 8);
AT(LibweftRun, wall_ns, 16);
AT(LibweftRun, cpu_ns, 24);
AT(LibweftRun, speedup, 32);
AT(LibweftRun, threads, 40);
AT(LibweftLoss, cause, 0);
AT(LibweftLoss, time_ns, 8);

IS(LIBWEFT_ERROR_FAILED, 0);
IS(LIBWEFT_ERROR_UNREADABLE, 1);
IS(LIBWEFT_ERROR_NOT_A_TRACE, 2);
IS(LIBWEFT_ERROR_DAMAGED, 3);
IS(LIBWEFT_ERROR_UNSUPPORTED, 4);
IS(LIBWEFT_ERROR_TOO_LARGE, 5);
IS(LIBWEFT_ERROR_NO_MATCH, 6);
IS(LIBWEFT_STATE_RUNNING, 0);
IS(LIBWEFT_STATE_RUNNABLE, 1);
IS(LIBWEFT_STATE_BLOCKED, 2);
IS(LIBWEFT_STATE_UNKNOWN, 3);
IS(LIBWEFT_PROFILE_CPU, 0);
IS(LIBWEFT_PROFILE_WAITING, 1);
IS(LIBWEFT_PROFILE_WALL, 2);
