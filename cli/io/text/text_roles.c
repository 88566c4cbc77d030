// A .pte file has no names for its inputs, and both ids, mask, types and ids, types, mask are
// common. But ids index a long table, types a short one, and a mask none, so the values that an
// input refuses tell which it is.
#include "io/text/text_roles.h"

#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/tensors/array.h"
#include "report/messages.h"

enum { MOST_TOKEN_TYPES = 16, BEYOND_ANY_TABLE = 1 << 30 };

typedef enum table { NO_TABLE, SHORT_TABLE, LONG_TABLE, TABLE_COUNT } table;

bool text_roles_parse(const char *list, text_roles *out) {
  static const char *const names[TEXT_ROLE_COUNT] = {"ids", "mask", "types"};
  bool is_named[TEXT_ROLE_COUNT] = {false};
  out->count = 0;
  for (const char *at = list;; at++) {
    size_t length = strcspn(at, ",");
    text_role role = TEXT_IDS;
    while (role < TEXT_ROLE_COUNT &&
           (strlen(names[role]) != length || strncmp(at, names[role], length) != 0))
      role++;
    if (role == TEXT_ROLE_COUNT || is_named[role]) break;
    is_named[role] = true;
    out->at[out->count++] = role;
    at += length;
    if (!*at && is_named[TEXT_IDS]) return true;
    if (!*at) break;
  }
  return FAIL(
      "--text-inputs needs ids, and mask and types if the model takes them, in its order "
      "and with commas between, not \"%s\"",
      list);
}

bool text_roles_have(const text_roles *self, text_role role) {
  for (size_t i = 0; i < self->count; i++) {
    if (self->at[i] == role) return true;
  }
  return false;
}

typedef struct probe {
  wick_session *session;
  const wick_method *method;
  wick_value values[TEXT_ROLE_COUNT];  // zeros between runs
} probe;

static bool takes(probe *self, size_t index, int64_t number) {
  const wick_value *value = &self->values[index];
  wick_host_convert(value->data, value->dtype, &number, WICK_INT64, 1);
  wick_status status = wick_session_run(self->session, self->method->name, self->values,
                                        self->method->input_count, NULL, 0, NULL);
  memset(value->data, 0, wick_dtype_size(value->dtype));
  return status != WICK_BAD_ARGUMENT;
}

static bool may_be_index(const wick_value *value) {
  return value->dtype == WICK_INT64 || value->dtype == WICK_INT32;
}

static table table_of(probe *self, size_t index, size_t vocabulary) {
  if (!may_be_index(&self->values[index]) || takes(self, index, BEYOND_ANY_TABLE)) return NO_TABLE;
  int64_t id = vocabulary > MOST_TOKEN_TYPES ? MOST_TOKEN_TYPES : (int64_t)vocabulary - 1;
  return takes(self, index, id) ? LONG_TABLE : SHORT_TABLE;
}

static bool find_tables(const input_shape *input, const wick_method *method, const int64_t *sizes,
                        size_t vocabulary, table *tables) {
  probe self = {.method = method};
  wick_error error;
  // A session of its own leaves the state and the memory of the real one alone.
  if (!succeeded(wick_session_open(input->model, &input->options, &self.session, &error), &error))
    return false;
  size_t rank = input->wanted->rank, count = (size_t)(sizes[0] * (rank == 2 ? sizes[1] : 1));
  for (size_t i = 0; i < method->input_count; i++) {
    wick_dtype dtype = method->inputs[i].dtype;
    self.values[i] = (wick_value){.dtype = dtype,
                                  .rank = rank,
                                  .sizes = sizes,
                                  .data = allocate_zeroed(count, wick_dtype_size(dtype))};
  }
  for (size_t i = 0; i < method->input_count; i++) tables[i] = table_of(&self, i, vocabulary);
  for (size_t i = 0; i < method->input_count; i++) free(self.values[i].data);
  wick_session_close(self.session);
  return true;
}

bool text_roles_find(const input_shape *input, const int64_t *sizes, size_t vocabulary,
                     text_roles *out) {
  const wick_method *method = input->method;
  *out = (text_roles){{TEXT_IDS}, method->input_count};
  if (out->count == 1) return true;
  table tables[TEXT_ROLE_COUNT] = {NO_TABLE};
  if (!find_tables(input, method, sizes, vocabulary, tables)) return false;
  size_t counts[TABLE_COUNT] = {0}, others = 0;
  for (size_t i = 0; i < out->count; i++) {
    counts[tables[i]]++;
    others += !may_be_index(&method->inputs[i]);
  }
  // Some models derive positions from the mask, which then looks like types.
  REQUIRE(counts[LONG_TABLE] <= 1 &&
              counts[SHORT_TABLE] <= (size_t)(out->count == TEXT_ROLE_COUNT) && others <= 1,
          "cannot tell what each input of %s is for; name them in order, as in --text-inputs "
          "ids,mask%s",
          method->name, out->count == TEXT_ROLE_COUNT ? ",types" : "");
  bool is_taken[TEXT_ROLE_COUNT] = {counts[LONG_TABLE] > 0, others > 0, counts[SHORT_TABLE] > 0};
  for (size_t i = 0; i < out->count; i++) {
    text_role role = TEXT_IDS;
    if (tables[i] == SHORT_TABLE) {
      role = TEXT_TYPES;
    } else if (!may_be_index(&method->inputs[i])) {
      role = TEXT_MASK;
    } else if (tables[i] == NO_TABLE) {
      while (role < TEXT_TYPES && is_taken[role]) role++;
    }
    is_taken[out->at[i] = role] = true;
  }
  if (out->count == TEXT_ROLE_COUNT && counts[NO_TABLE] - others > 1)
    report(
        "warning: the inputs are taken to be in the order ids, mask, types where the model "
        "does not tell; name them with --text-inputs");
  return true;
}
