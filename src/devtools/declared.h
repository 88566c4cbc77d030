// A method's inputs, outputs and named tensors, as its file declares them.
#ifndef WICK_DEVTOOLS_DECLARED_H
#define WICK_DEVTOOLS_DECLARED_H

#include <stdbool.h>

#include "wick/wick.h"

typedef struct wick_declared {
  wick_value value;  // without data
  bool is_planned;   // the exporter has given it memory, or it is a constant in the file
} wick_declared;

typedef struct wick_declared_list {
  wick_declared *at;
  size_t count;
} wick_declared_list;

typedef struct wick_declared_method {
  const char *name;
  wick_declared_list inputs, outputs, attributes;
} wick_declared_method;

// Reports each method without compiling it, so also for a file that Wick cannot run.
typedef void wick_declared_report(void *context, const wick_declared_method *method);
wick_status wick_tools_declarations(const wick_source *source, wick_declared_report *report,
                                    void *context, wick_error *error);

// The same for the file that a model was loaded from, as it was then.
wick_status wick_tools_model_declarations(const wick_model *model, wick_declared_report *report,
                                          void *context, wick_error *error);

// As wick_model_load. Constants that have a name are kept, for wick_tools_attribute, even if
// packed.
wick_status wick_tools_load_with_attributes(const wick_source *source, const wick_options *options,
                                            wick_model **model, wick_error *error);

// Reports a method's tensor of that name. The elements of state are the session's own, and may be
// changed between runs. Those of a constant lie in a file, at any alignment.
typedef void wick_attribute_report(void *context, const wick_value *tensor, bool is_state);
wick_status wick_tools_attribute(const wick_session *session, size_t method, const char *name,
                                 wick_attribute_report *report, void *context, wick_error *error);

// Reports each of a method's outputs in turn: as the session's own state if it is that, such as a
// weight under training, and otherwise as None.
wick_status wick_tools_state_outputs(const wick_session *session, size_t method,
                                     wick_attribute_report *report, void *context,
                                     wick_error *error);

#endif
