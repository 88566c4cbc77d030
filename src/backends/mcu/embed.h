// From a .pte file to C source for a firmware. Only the `wick` command links this.
#ifndef WICK_BACKENDS_MCU_EMBED_H
#define WICK_BACKENDS_MCU_EMBED_H

#include "backends/mcu/request.h"

// Call wick_embedded_close after a failure too.
wick_status wick_embed(const wick_embed_request *request, wick_embedded *result, wick_error *error);
void wick_embedded_close(wick_embedded *result);

// Whether `text` is a file that wick_embed gave, and that nobody has changed since.
bool wick_embed_wrote(const char *text);

#endif
