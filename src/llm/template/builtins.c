// Matches a call's arguments to a built-in's parameters.
#include "llm/template/builtins.h"

const builtin *wick_builtin_find(const builtin *table, value name) {
  if (name.kind != V_STRING || !name.size) return NULL;
  for (; table->name; table++)
    if ((uint8_t)table->name[0] == name.text[0] && spells(name, table->name)) return table;
  return NULL;
}

value wick_builtin_bind(renderer *r, const builtin *self, value receiver) {
  value method = wick_list_of(r, V_FUNCTION, 1, &receiver);
  if (!r->status) method.builtin = self;
  return method;
}

value wick_builtin_call(renderer *r, const builtin *self, value receiver, value positional,
                        const object *named) {
  if (!self->run) return REFUSE(r, "Wick's templates lack '%s'", self->name);
  call c = {.self = receiver, .rest = EMPTY(V_TUPLE), .named = named, .variant = self->variant};
  const char *next = self->parameters;
  size_t count = 0, named_count = 0;
  if (!spend(r, 2)) return EMPTY_STRING;
  for (size_t i = 0; i < MAX_PARAMETERS; i++) c.arg[i] = EMPTY(V_ABSENT);
  for (; *next && *next != '*'; count++) {
    value name = literal(next);
    name.size = (uint32_t)strcspn(next, " ?");
    c.arg[count] =
        count < positional.size ? positional.items[count] : wick_dict_get(r, named, name);
    named_count += count >= positional.size && c.arg[count].kind != V_ABSENT;
    if (c.arg[count].kind == V_ABSENT && next[name.size] != '?')
      return FAIL(r, "%s needs the argument '%.*s'", self->name, WICK_SHOWN(bytes_of(name)));
    next += name.size + strspn(next + name.size, " ?");
  }
  if (!*next && (positional.size > count || dict_size(named) > named_count))
    return FAIL(r, "%s got an argument that it does not take", self->name);
  if (positional.size > count) {
    c.rest = wick_py_slice(r, positional, integer((int64_t)count), NONE, NONE);
    c.rest.kind = V_TUPLE;
  }
  if (!descend(r)) return EMPTY_STRING;
  value result = self->run(r, &c);
  r->depth--;
  return r->status ? EMPTY_STRING : result;
}
