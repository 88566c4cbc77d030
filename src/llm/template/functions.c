// The global functions, and the methods of all but strings.
#include <time.h>

#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/render.h"
#include "llm/template/text.h"

static value range(renderer *r, const call *c) {
  int64_t first = wick_py_index(r, c->arg[0], 0);
  if (c->arg[1].kind == V_ABSENT) return wick_py_range(r, 0, first, 1);
  return wick_py_range(r, first, wick_py_index(r, c->arg[1], 0), wick_py_index(r, c->arg[2], 1));
}

void wick_namespace_check(renderer *r, value name) {
  if (name.kind == V_STRING && name.size && name.text[0] == '_')
    FAIL(r, "a namespace's attribute '%.*s' starts with an underscore", WICK_SHOWN(bytes_of(name)));
}

// A dict or a namespace.
static value make_dict(renderer *r, const call *c) {
  value dict = wick_dict_new(r), from = c->rest.size ? c->rest.items[0] : EMPTY(V_LIST);
  if (c->rest.size > 1)
    return FAIL(r, "%s takes one positional argument", wick_kind_name(c->variant));
  if (from.kind == V_UNDEFINED) return wick_render_reject(r, wick_kind_name(c->variant), from);
  value pairs =
      from.kind == V_DICT ? wick_dict_view(r, from.owner, V_ITEMS) : wick_py_list(r, from);
  for (size_t i = 0; i < pairs.size && !r->status; i++) {
    value pair = wick_py_list(r, pairs.items[i]);
    if (pair.size != 2) return FAIL(r, "a dict is made of pairs");
    wick_dict_set(r, dict.owner, pair.items[0], pair.items[1]);
  }
  for (size_t i = 0; i < dict_size(c->named); i++)
    wick_dict_set(r, dict.owner, c->named->items[2 * i], c->named->items[2 * i + 1]);
  for (size_t i = 0; c->variant == V_NAMESPACE && i < dict_size(dict.owner); i++)
    wick_namespace_check(r, fields_of(dict)[2 * i]);
  dict.kind = (uint8_t)c->variant;
  return dict;
}

static value raise_exception(renderer *r, const call *c) {
  value lines = wick_str_lines(r, wick_py_str(r, c->arg[0]), false);
  value message = wick_py_join(r, literal(" "), lines);  // an error has one line
  if (!message.size || !message.text[0]) return FAIL(r, "raise_exception gives no reason");
  if (!r->status)
    r->status = WICK_FAIL(r->error, WICK_BAD_ARGUMENT, "%.*s",
                          (int)wick_min(message.size, sizeof r->error->message), message.text);
  return EMPTY_STRING;
}

// The names of days and months are English, as they are in a Python that has set no locale.
static void add_time(renderer *r, value *out, const struct tm *now, int code, bool is_padded,
                     bool is_user) {
  static const char *const days[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                     "Thursday", "Friday", "Saturday"};
  static const char *const months[] = {"January",   "February", "March",    "April",
                                       "May",       "June",     "July",     "August",
                                       "September", "October",  "November", "December"};
  char format[] = {'%', (char)code, 0}, text[64] = "";
  if (code && strchr("aAbB", code)) {
    value name = literal((code | 32) == 'a' ? days[now->tm_wday] : months[now->tm_mon]);
    name.is_user = is_user;
    wick_str_add(r, out, code & 32 ? substring(name, 0, 3) : name);
  } else if (code == 'p') {
    wick_str_put(r, out, now->tm_hour < 12 ? "AM" : "PM", is_user);
  } else if (code && strchr("CdDeFgGHIjmMnRStTuUVwWyY%", code)) {
    strftime(text, sizeof text, format, now);
    const char *start = text;
    while (!is_padded && (*start == '0' || *start == ' ') && digit_value(start[1]) < 10) start++;
    wick_str_put(r, out, start, is_user);
  } else if (code != 'z' && code != 'Z') {  // Python's now() has no time zone
    REFUSE(r, "Wick's strftime_now lacks '%s'", format);
  }
}

static value strftime_now(renderer *r, const call *c) {
  value format = c->arg[0], out = EMPTY_STRING;
  if (format.kind != V_STRING) return wick_render_reject(r, "strftime_now", format);
  time_t seconds = time(NULL);
  struct tm now = {0};
#ifdef _WIN32
  localtime_s(&now, &seconds);
#else
  localtime_r(&seconds, &now);
#endif
  for (size_t at = 0; (at = wick_str_find(r, format, literal("%"), false)) != SIZE_MAX &&
                      at + 1 < format.size && spend(r, 16);) {
    bool is_padded = format.text[at + 1] != '-' || at + 2 == format.size;
    size_t end = at + 3 - is_padded;
    wick_str_add(r, &out, substring(format, 0, at));
    add_time(r, &out, &now, format.text[end - 1], is_padded, is_user_at(format, at));
    format = substring(format, end, format.size);
  }
  wick_str_add(r, &out, format);
  return out;
}

// The receiver holds the separator, and whether there was a call before.
static value join_next(renderer *r, const call *c) {
  value *fields = fields_of(c->self), separator = fields[1].integer ? fields[0] : EMPTY_STRING;
  wick_field_set(r, &fields[1], boolean(true));
  return separator;
}

static value joiner(renderer *r, const call *c) {
  static const builtin next = {"joiner", join_next, "", 0};
  value fields[] = {given_or(c->arg[0], literal(", ")), boolean(false)};
  return wick_builtin_bind(r, &next, wick_list_of(r, V_TUPLE, 2, fields));
}

const builtin *wick_function_find(value name) {
  static const builtin functions[] = {{"range", range, "start stop? step?", 0},
                                      {"dict", make_dict, "*", V_DICT},
                                      {"namespace", make_dict, "*", V_NAMESPACE},
                                      {"raise_exception", raise_exception, "message", 0},
                                      {"strftime_now", strftime_now, "format", 0},
                                      {"joiner", joiner, "sep?", 0},
                                      {.name = "cycler"},
                                      {.name = "lipsum"},
                                      {0}};
  return wick_builtin_find(functions, name);
}

static value view(renderer *r, const call *c) {
  return wick_dict_view(r, c->self.owner, (value_kind)c->variant);
}

static value get(renderer *r, const call *c) {
  return given_or(wick_dict_get(r, c->self.owner, c->arg[0]), given_or(c->arg[1], NONE));
}

// Nothing can change a list or a dict, so it is as good as its copy.
static value copy(renderer *r, const call *c) {
  (void)r;
  return c->self;
}

static value from_keys(renderer *r, const call *c) {
  value dict = wick_dict_new(r), keys = wick_py_list(r, c->arg[0]);
  for (size_t i = 0; i < keys.size && !r->status; i++)
    wick_dict_set(r, dict.owner, keys.items[i], given_or(c->arg[1], NONE));
  return dict;
}

static value count(renderer *r, const call *c) {
  int64_t found = 0;
  for (size_t i = 0; i < c->self.size; i++)
    found += wick_py_equal(r, item_at(c->self, i), c->arg[0]);
  return integer(found);
}

static value index_of(renderer *r, const call *c) {
  size_t at = wick_list_find(r, c->self, c->arg[0]);
  return at == SIZE_MAX ? FAIL(r, "index: the item is not in the list") : integer((int64_t)at);
}

static const builtin dict_methods[] = {{"items", view, "", V_ITEMS},
                                       {"keys", view, "", V_KEYS},
                                       {"values", view, "", V_VALUES},
                                       {"get", get, "key default?", 0},
                                       {"copy", copy, "", 0},
                                       {.name = "clear", .variant = MUTATES},
                                       {.name = "pop", .variant = MUTATES},
                                       {.name = "popitem", .variant = MUTATES},
                                       {.name = "setdefault", .variant = MUTATES},
                                       {.name = "update", .variant = MUTATES},
                                       {"fromkeys", from_keys, "iterable value?", 0},
                                       {0}};

// Tuples and ranges have all but the first.
static const builtin list_methods[] = {
    {"copy", copy, "", 0}, {"count", count, "value", 0}, {"index", index_of, "value", 0}, {0}};

const builtin *wick_method_find(value receiver, value name) {
  switch (receiver.kind) {
    case V_STRING: return wick_builtin_find(wick_string_methods, name);
    case V_DICT: return wick_builtin_find(dict_methods, name);
    case V_LIST: return wick_builtin_find(list_methods, name);
    case V_TUPLE:
    case V_RANGE: return wick_builtin_find(list_methods + 1, name);
    case V_LOOP: return wick_builtin_find(wick_loop_methods, name);
    case V_FUNCTION:
      if (receiver.builtin->variant != V_DICT || !spells(name, "fromkeys")) return NULL;
      return wick_builtin_find(dict_methods, name);
    default: return NULL;
  }
}
