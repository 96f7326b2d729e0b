#include "format/error.h"

G_DEFINE_QUARK(weft_error, weft_error)
