// The filters, tests, methods and functions that a template can call.
#ifndef WICK_LLM_TEMPLATE_BUILTINS_H
#define WICK_LLM_TEMPLATE_BUILTINS_H

#include "llm/template/operators.h"

#define MAX_PARAMETERS 4

typedef struct call {
  value self;                 // what is filtered or tested, or a method's receiver
  value arg[MAX_PARAMETERS];  // by parameter; V_ABSENT if not given
  value rest;                 // further arguments, if the parameters end with "*"
  const object *named;        // and those that were passed by name
  int variant;
} call;

// A table of these ends with a row of zeros. A row without `run` is Jinja's or Python's, but not
// Wick's: it is refused when it is called.
typedef struct builtin {
  const char *name;
  value (*run)(renderer *r, const call *c);
  const char *parameters;  // such as "old new count?", where "?" marks an optional one
  int variant;             // tells apart the rows that share a function
} builtin;

#define MUTATES (-1)  // the variant of a method that Jinja's sandbox hides

const builtin *wick_builtin_find(const builtin *table, value name);
value wick_builtin_call(renderer *r, const builtin *self, value receiver, value positional,
                        const object *named);
value wick_builtin_bind(renderer *r, const builtin *self, value receiver);

// Each gives NULL for an unknown name.
const builtin *wick_filter_find(value name);
const builtin *wick_test_find(value name);
const builtin *wick_method_find(value receiver, value name);
const builtin *wick_function_find(value name);

// Parts of those tables that have files of their own.
extern const builtin wick_sequence_filters[], wick_string_methods[];

// As in transformers, a namespace has no names that start with an underscore.
void wick_namespace_check(renderer *r, value name);

value wick_py_truncate(renderer *r, double x);

#endif
