/* Qt's mutex and wait condition. */
#include <QMutex>
#include <QWaitCondition>

static QMutex ledger, gate;
static QWaitCondition opened;

#define LOCK(mutex) (mutex).lock()
#define UNLOCK(mutex) (mutex).unlock()
#define WAIT() opened.wait(&gate)
#define WAKE_ALL() opened.wakeAll()

#include "pool.h"
