// Runs a method from basic block to basic block, and passes its variables between them.
#ifndef WICK_RUNTIME_EXECUTE_H
#define WICK_RUNTIME_EXECUTE_H

#include "runtime/session.h"

// Runs a method's blocks on its `inputs`. `hook` may be NULL.
wick_status wick_session_execute(wick_session *session, wick_session_method *method,
                                 const wick_step_hook *hook, wick_error *error);

// Then the outputs are there.
const wick_operand *wick_session_result(const wick_session_method *method, size_t index);

// Stores what the last block has made of the state, so that a run which fails before leaves it.
wick_status wick_session_commit(wick_session *session, wick_session_method *method,
                                wick_error *error);

#endif
