// The outputs that ExecuTorch's Python API shares with a method, since they are its state.
#ifndef WICK_HOST_STATE_OUTPUTS_H
#define WICK_HOST_STATE_OUTPUTS_H

#include "wick/train.h"

// Reports each of a method's outputs in turn, with no name. One that is the session's state, such
// as a weight under training, has that for its elements, and any other has none.
wick_status wick_host_state_outputs(wick_session *session, const char *method,
                                    wick_attribute_report *report, void *context,
                                    wick_error *error);

#endif
