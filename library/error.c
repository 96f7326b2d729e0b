#include "library/error.h"

#include "format/error.h"

struct LibweftError {
    LibweftErrorCode code;
    char *message;
};

static const struct {
    WeftError from;
    LibweftErrorCode to;
} codes[] = {
    {WEFT_ERROR_NOT_A_TRACE, LIBWEFT_ERROR_NOT_A_TRACE},
    {WEFT_ERROR_DAMAGED, LIBWEFT_ERROR_DAMAGED},
    {WEFT_ERROR_UNSUPPORTED, LIBWEFT_ERROR_UNSUPPORTED},
    {WEFT_ERROR_TOO_LARGE, LIBWEFT_ERROR_TOO_LARGE},
    {WEFT_ERROR_NOT_PERMITTED, LIBWEFT_ERROR_UNREADABLE},
    {WEFT_ERROR_NO_MATCH, LIBWEFT_ERROR_NO_MATCH},
};

static LibweftErrorCode find_code(const GError *cause)
{
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (g_error_matches(cause, WEFT_ERROR, (int)codes[i].from))
            return codes[i].to;
    }
    return cause->domain == G_FILE_ERROR ? LIBWEFT_ERROR_UNREADABLE : LIBWEFT_ERROR_FAILED;
}

void weft_public_set_error(LibweftError **error, const GError *cause)
{
    if (!error)
        return;
    *error = g_new(LibweftError, 1);
    **error = (LibweftError){find_code(cause), g_utf8_make_valid(cause->message, -1)};
}

LibweftErrorCode libweft_error_code(const LibweftError *error)
{
    return error->code;
}

const char *libweft_error_message(const LibweftError *error)
{
    return error->message;
}

void libweft_error_destroy(LibweftError *error)
{
    if (!error)
        return;
    g_free(error->message);
    g_free(error);
}
