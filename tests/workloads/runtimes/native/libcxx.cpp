/* The standard library's primitives, to be built against libc++. */
#include <condition_variable>
#include <mutex>

static std::mutex ledger, gate;
static std::condition_variable_any opened;

#define LOCK(mutex) (mutex).lock()
#define UNLOCK(mutex) (mutex).unlock()
#define WAIT() opened.wait(gate)
#define WAKE_ALL() opened.notify_all()

#include "pool.h"
