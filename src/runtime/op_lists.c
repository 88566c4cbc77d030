#include "runtime/op_lists.h"

#include <string.h>

#include "ops/cadence/cadence.h"
#include "ops/ops.h"
#include "ops/user/schemaless.h"
#include "ops/user/user.h"
#include "runtime/options.h"

#define REQUIRE(condition, ...) WICK_CHECK(error, condition, WICK_BAD_ARGUMENT, __VA_ARGS__)

// All operators of one name are called alike.
static wick_status check_counts(const wick_op *op, const wick_op *other, wick_error *error) {
  size_t args = strlen(op->signature), other_args = strlen(other->signature);
  REQUIRE(args == other_args && op->extra_outputs == other->extra_outputs,
          "its schema has %zu arguments and %d outputs, but the %s operator has %zu and %d", args,
          1 + op->extra_outputs, other->is_users ? "earlier" : "built-in", other_args,
          1 + other->extra_outputs);
  return WICK_OK;
}

static wick_status take_builtins_place(wick_user_op *user, wick_error *error) {
  const char *name = NULL;
  const wick_op *builtin = wick_op_find(wick_all_ops, user->op.names[0], &name);
  REQUIRE(builtin || user->own_signature || user->op.lacks_schema,
          "Wick has no operator of this name, so its schema must list the arguments");
  // A vendor's kernel with a full schema serves such a name as if Wick lacked it.
  if (!builtin || (user->own_signature && wick_as_cadence_op(builtin))) return WICK_OK;
  // With no schema nothing is needed of the built-in one, which may stand for several steps.
  if (user->op.lacks_schema && !builtin->gives_scalar && builtin != &wick_op_append_row &&
      strcmp(name, "aten::copy_") != 0)
    return WICK_OK;
  WICK_CHECK(error, builtin->run && strcmp(name, "aten::copy_") != 0, WICK_UNSUPPORTED,
             "it cannot be replaced, since it is part of Wick's planning and no step of a run");
  REQUIRE(!(user->given.flags & WICK_SHAPE_READS_DATA),
          "only a new operator's shape may read data");
  if (user->own_signature) WICK_TRY(check_counts(&user->op, builtin, error));
  user->op.replaces = builtin;
  user->op.signature = builtin->signature;
  user->op.extra_outputs = builtin->extra_outputs;
  user->op.shape_reads = builtin->shape_reads;
  if (builtin->shape_scratch_size) user->op.shape_scratch_size = wick_fallback_shape_scratch_size;
  return WICK_OK;
}

static uint32_t tensor_args(const char *signature) {
  uint32_t bits = 0;
  for (int i = 0; i < 32 && signature[i]; i++)
    bits |= (uint32_t)(signature[i] == 'T' || signature[i] == 't') << i;
  return bits;
}

static wick_status check_functions(const wick_user_op *user, wick_error *error) {
  const wick_operator *given = &user->given;
  REQUIRE(given->run, "its run is NULL");
  if (user->op.lacks_schema) {
    REQUIRE(!given->scratch_size && !strchr(given->schema, '(') &&
                !(given->flags & (WICK_ANY_STRIDES | WICK_SHAPE_READS_DATA)),
            "WICK_NO_SCHEMA takes a name alone, and no scratch_size or flag for shapes");
    return WICK_OK;
  }
  REQUIRE(!given->written_args && !(given->flags & WICK_MAY_WRITE_ARGS),
          "only an operator with WICK_NO_SCHEMA may write its arguments");
  REQUIRE(given->flags != WICK_SHAPE_READS_DATA, "WICK_SHAPE_READS_DATA needs WICK_ANY_STRIDES");
  return WICK_OK;
}

// `ops` has the first operator of each name so far.
static wick_status add_operator(wick_user_op *user, wick_arena *arena, const wick_op **ops,
                                wick_error *error) {
  const wick_operator *given = &user->given;
  size_t flags = WICK_ANY_STRIDES | WICK_SHAPE_READS_DATA | WICK_NO_SCHEMA | WICK_MAY_WRITE_ARGS;
  WICK_CHECK(error, (given->flags & ~flags) == 0, WICK_UNSUPPORTED, "the flags 0x%zx are unknown",
             given->flags);
  WICK_TRY(check_functions(user, error));
  WICK_TRY(wick_user_read_schema(user, arena, error));
  REQUIRE(given->shape || !user->own_signature, "it has a full schema, but its shape is NULL");
  WICK_TRY(take_builtins_place(user, error));
  while (*ops && strcmp((*ops)->names[0], user->op.names[0]) != 0) ops++;
  if (!*ops) *ops = &user->op;
  wick_user_op *last = (wick_user_op *)*ops;
  REQUIRE(last == user || last->op.lacks_schema == user->op.lacks_schema,
          "it has the name of an earlier operator, but only one of them has WICK_NO_SCHEMA");
  if (given->flags & WICK_SHAPE_READS_DATA && user->own_signature)
    last->op.shape_reads |= tensor_args(user->own_signature);
  if (last == user) return WICK_OK;
  while (last->next) last = last->next;
  last->next = user;
  return check_counts(&user->op, *ops, error);
}

static wick_status read_list(const wick_operator *const *list, wick_arena *arena,
                             const wick_op **ops, wick_error *error) {
  for (size_t i = 0; list[i]; i++) {
    size_t earlier = offsetof(wick_operator, written_args);
    size_t known = list[i]->size == earlier ? earlier : sizeof(wick_operator);
    WICK_TRY(wick_check_size(list[i], list[i]->size, known, "wick_operator", error));
    REQUIRE(list[i]->schema, "operator %zu of a list has no schema", i);
    wick_user_op *user = WICK_NEW(arena, wick_user_op, 1);
    if (!user) return wick_memory_failure(arena->memory, error);
    user->op = list[i]->flags & WICK_NO_SCHEMA ? wick_schemaless_template : wick_user_op_template;
    memcpy(&user->given, list[i], known);
    wick_status status = add_operator(user, arena, ops, error);
    if (status == WICK_OK) continue;
    wick_error_prefix(error, "operator \"%.*s\"",
                      (int)wick_min((int64_t)strcspn(list[i]->schema, "("), 200), list[i]->schema);
    return status;
  }
  return WICK_OK;
}

wick_status wick_op_lists_read(const wick_operator *const *const *lists, wick_arena *arena,
                               const wick_op *const **ops, wick_error *error) {
  *ops = wick_all_ops;
  if (!lists || !lists[0]) return WICK_OK;
  size_t count = 0, builtin_count = 0;
  for (size_t i = 0; lists[i]; i++) {
    for (size_t j = 0; lists[i][j]; j++) count++;
  }
  while (wick_all_ops[builtin_count]) builtin_count++;
  const wick_op **all = WICK_NEW(arena, const wick_op *, count + builtin_count + 1);
  if (!all) return wick_memory_failure(arena->memory, error);
  for (size_t i = 0; lists[i]; i++) WICK_TRY(read_list(lists[i], arena, all, error));
  *ops = all;
  while (*all) all++;
  for (size_t i = 0; i < builtin_count; i++) all[i] = wick_all_ops[i];
  return WICK_OK;
}
