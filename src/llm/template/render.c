// Statements, and a whole rendering from variables to text.
#include "llm/template/render.h"

#include <stdlib.h>

#include "llm/template/print.h"
#include "llm/template/template.h"
#include "llm/template/text.h"
#include "llm/tokenizer/tokenizer.h"

object *wick_scope_open(renderer *r, object *parent) {
  object *outer = r->scope;
  r->scope = wick_object_new(r, 0);
  if (r->scope) {
    retain(parent);
    r->scope->parent = parent;
  }
  return outer;
}

value wick_scope_find(renderer *r, value name) {
  value found = EMPTY(V_ABSENT);
  for (const object *scope = r->scope; scope && found.kind == V_ABSENT && spend(r, 1);
       scope = scope->parent)
    found = wick_dict_get(r, scope, name);
  return found;
}

value wick_capture_begin(renderer *r) {
  value outer = r->output;
  r->output = EMPTY_STRING;
  return outer;
}

value wick_capture_end(renderer *r, value outer) {
  value text = wick_render_hold(r, r->output);
  wick_object_release(r, r->output.owner);
  r->output = outer;
  return text;
}

void wick_render_assign(renderer *r, const node *target, value v) {
  if (target->kind == N_NAME) {
    wick_dict_set(r, r->scope, target->value, v);
  } else if (target->kind == N_ATTRIBUTE) {
    value holder = wick_render_expression(r, target->a);
    if (holder.kind != V_NAMESPACE) FAIL(r, "only a namespace's attributes can be set");
    wick_namespace_check(r, target->value);
    wick_dict_set(r, holder.owner, target->value, v);
  } else {
    value items = wick_py_list(r, v);
    size_t count = 0;
    for (const node *each = target->a; each; each = each->next, count++)
      if (count < items.size) wick_render_assign(r, each, items.items[count]);
    if (count != items.size)
      FAIL(r, "%" PRIu32 " values cannot be unpacked into %zu names", items.size, count);
  }
}

static void run_output(renderer *r, const node *n) {
  value text = wick_py_str(r, wick_render_expression(r, n->a)), output = r->output;
  if (r->jump) return;
  wick_str_add(r, &output, text);
  wick_field_set(r, &r->output, output);
}

static void run_if(renderer *r, const node *n) {
  const node *body = NULL;
  for (; n && !r->status; n = n->d) {
    bool is_true = wick_py_truth(wick_render_expression(r, n->a));
    body = is_true ? n->b : n->c;
    if (is_true) break;
  }
  wick_render_statements(r, body);
}

static void run_for(renderer *r, const node *n) {
  wick_loop_run(r, n, wick_render_expression(r, n->a->b), 0);
}

static void run_set(renderer *r, const node *n) {
  value v = wick_render_expression(r, n->b);
  if (!r->jump) wick_render_assign(r, n->a, v);
}

static void run_with(renderer *r, const node *n) {
  object *outer = wick_scope_open(r, r->scope), *inner = r->scope;
  for (const node *each = n->a; each && !r->status; each = each->next) {
    r->scope = outer;
    value v = wick_render_expression(r, each->b);
    r->scope = inner;
    wick_render_assign(r, each->a, v);
  }
  wick_render_statements(r, n->b);
  r->scope = outer;
}

static void run_jump(renderer *r, const node *n) { r->jump = n->kind; }

void wick_render_statements(renderer *r, const node *first) {
  static void (*const runners[])(renderer *, const node *) = {
      [N_OUTPUT] = run_output, [N_IF] = run_if,      [N_FOR] = run_for,      [N_SET] = run_set,
      [N_WITH] = run_with,     [N_BREAK] = run_jump, [N_CONTINUE] = run_jump};
  if (!descend(r)) return;
  size_t mark = r->held.size;
  for (const node *n = first; n && !r->jump && spend(r, 1); n = n->next) {
    r->line = n->line;
    runners[n->kind](r, n);
    wick_render_drop(r, mark);
  }
  r->depth--;
}

static value import_string(renderer *r, const char *text, size_t size, bool is_user) {
  if (size > MAX_STRING_BYTES)
    return REFUSE(r, "a text is longer than the limit of %d MiB", MAX_STRING_BYTES >> 20);
  value s = {
      .kind = V_STRING, .is_user = is_user, .size = (uint32_t)size, .text = (const uint8_t *)text};
  r->step_limit += (int64_t)size * STEPS_PER_INPUT_BYTE;
  return wick_utf8_check(bytes_of(s), "a text", NULL) ? FAIL(r, "a text is not UTF-8") : s;
}

static int compare_addresses(const void *left, const void *right) {
  uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
  return (a > b) - (a < b);
}

static wick_buffer sort_addresses(const json_t *list) {
  wick_buffer sorted = {0};
  for (size_t i = 0; i < json_array_size(list); i++)
    WICK_BUFFER_PUSH(&sorted, &(uintptr_t){(uintptr_t)json_array_get(list, i)});
  if (sorted.size)
    qsort(sorted.data, sorted.size / sizeof(uintptr_t), sizeof(uintptr_t), compare_addresses);
  return sorted;
}

static bool is_among(const wick_buffer *sorted, const json_t *json) {
  uintptr_t address = (uintptr_t)json;
  return sorted && sorted->size &&
         bsearch(&address, sorted->data, sorted->size / sizeof address, sizeof address,
                 compare_addresses);
}

static value import_value(renderer *r, const json_t *json, bool is_user, const wick_buffer *exempt);

static void import_members(renderer *r, object *dict, const json_t *json, bool is_user,
                           const wick_buffer *exempt) {
  json_t *members = (json_t *)json;  // Jansson's iterators change nothing, but take no const
  for (void *at = json_object_iter(members); at && !r->status;
       at = json_object_iter_next(members, at)) {
#if JANSSON_VERSION_HEX >= 0x020E00
    size_t size = json_object_iter_key_len(at);
#else
    size_t size = strlen(json_object_iter_key(at));
#endif
    value key = import_string(r, json_object_iter_key(at), size, is_user);
    wick_dict_set(r, dict, key, import_value(r, json_object_iter_value(at), is_user, exempt));
  }
}

// Strings are not copied.
static value import_value(renderer *r, const json_t *json, bool is_user,
                          const wick_buffer *exempt) {
  r->step_limit += STEPS_PER_INPUT_BYTE;
  if (json_is_string(json)) {
    is_user = is_user && !is_among(exempt, json);
    return import_string(r, json_string_value(json), json_string_length(json), is_user);
  }
  if (json_is_integer(json)) return integer(json_integer_value(json));
  if (json_is_real(json)) return real(json_real_value(json));
  if (json_is_boolean(json)) return boolean(json_is_true(json));
  if (json_is_null(json) || !descend(r)) return NONE;
  value v = json_is_array(json) ? EMPTY(V_LIST) : wick_dict_new(r);
  import_members(r, v.owner, json, is_user, exempt);
  for (size_t i = 0; i < json_array_size(json) && !r->status; i++)
    wick_list_push(r, &v, import_value(r, json_array_get(json, i), is_user, exempt));
  // Some templates look at every message for each message.
  int64_t pairs = wick_min((int64_t)v.size * v.size, MAX_PAIRS - r->pairs);
  r->pairs += pairs;
  r->step_limit += pairs * STEPS_PER_INPUT_BYTE;
  r->depth--;
  return v;
}

static void export_output(value output, wick_buffer *text, wick_buffer *plain) {
  for (size_t at = 0; at < output.size;) {
    wick_span span = {.begin = text->size + at};
    bool is_user = is_user_at(output, at);
    while (at < output.size && is_user_at(output, at) == is_user) at++;
    span.end = text->size + at;
    if (is_user) WICK_BUFFER_PUSH(plain, &span);
  }
  wick_buffer_append(text, bytes_of(output));
}

wick_status wick_template_render(const wick_template *self, const json_t *trusted,
                                 const json_t *untrusted, const json_t *exempt, wick_buffer *text,
                                 wick_buffer *plain, wick_error *error) {
  renderer r = {.error = error, .step_limit = WICK_TEMPLATE_STEPS, .output = EMPTY_STRING};
  wick_scope_open(&r, NULL);
  size_t mark = r.held.size;
  import_members(&r, r.scope, trusted, false, NULL);
  wick_buffer sorted = sort_addresses(exempt);
  if (sorted.has_failed) wick_render_fail(&r, WICK_OUT_OF_MEMORY, "out of memory");
  import_members(&r, r.scope, untrusted, true, &sorted);
  wick_buffer_free(&sorted);
  wick_render_drop(&r, mark);
  wick_render_statements(&r, self->body);
  if (!r.status) export_output(r.output, text, plain);
  wick_render_free(&r);
  WICK_TRY(r.status);
  WICK_CHECK_MEMORY(error, !text->has_failed && !plain->has_failed);
  return WICK_OK;
}
