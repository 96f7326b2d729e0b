/* Abseil's mutex, whose waiters each sleep on a word of their own. */
#include <absl/synchronization/mutex.h>

static absl::Mutex ledger, gate;
static absl::CondVar opened;

#define LOCK(mutex) (mutex).Lock()
#define UNLOCK(mutex) (mutex).Unlock()
#define WAIT() opened.Wait(&gate)
#define WAKE_ALL() opened.SignalAll()

#include "pool.h"
