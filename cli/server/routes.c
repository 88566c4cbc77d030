#ifdef WICK_HAS_LLM

#include "server/routes.h"

#include <string.h>

#include "allocate.h"
#include "server/bounds.h"
#include "server/endpoints.h"

#define MODEL_PATH "/v1/models/"

// Its file's name will do too.
static bool check_model(const service *served, const char *name, reply *out) {
  size_t size = strlen(served->name);
  return (strncmp(name, served->name, size) == 0 &&
          (!name[size] || strcmp(name + size, ".pte") == 0)) ||
         REFUSE(out, HTTP_NOT_FOUND, "model", "model_not_found",
                "there is no model \"%.200s\"; this server has \"%s\"", name, served->name);
}

static json_t *describe_model(const service *served) {
  json_t *model = json_pack("{s:s, s:s, s:I, s:s}", "id", served->name, "object", "model",
                            "created", (json_int_t)served->created, "owned_by", "wick");
  size_t context = service_context(served);
  if (context) json_object_set_new(model, "max_model_len", json_integer((json_int_t)context));
  return model;
}

static void list_models(service *served, const request *asked, parameters given) {
  (void)asked;
  reply_json(given.reply,
             json_pack("{s:s, s:[o]}", "object", "list", "data", describe_model(served)));
}

static void show_model(service *served, const request *asked, parameters given) {
  if (check_model(served, asked->path + strlen(MODEL_PATH), given.reply))
    reply_json(given.reply, describe_model(served));
}

static void show_health(service *served, const request *asked, parameters given) {
  (void)asked;
  const gate *queue = &served->scheduler.queue;
  reply_json(given.reply,
             json_pack("{s:s, s:I, s:I}", "status", "ok", "running", (json_int_t)queue->inside,
                       "waiting", (json_int_t)queue->waiting));
}

typedef struct route {
  const char *path;
  body_kind body;
  model_kind model;
  endpoint *answer;
} route;

static const route routes[] = {
    {"/health", NO_BODY, ANY_MODEL, show_health},
    {"/v1/models", NO_BODY, ANY_MODEL, list_models},
    {MODEL_PATH, NO_BODY, ANY_MODEL, list_models},
    {"/v1/chat/completions", JSON_BODY, LANGUAGE_MODEL, answer_chat},
    {"/v1/completions", JSON_BODY, LANGUAGE_MODEL, answer_completion},
    {"/v1/embeddings", JSON_BODY, TEXT_ENCODER, answer_embeddings},
    {"/v1/audio/transcriptions", FORM_BODY, SPEECH_MODEL, answer_transcription},
    {"/v1/audio/translations", FORM_BODY, SPEECH_MODEL, answer_translation},
};

static const route *find_route(const char *path) {
  static const route one_model = {MODEL_PATH, NO_BODY, ANY_MODEL, show_model};
  for (size_t i = 0; i < COUNT_OF(routes); i++) {
    if (strcmp(path, routes[i].path) == 0) return &routes[i];
  }
  return strncmp(path, MODEL_PATH, strlen(MODEL_PATH)) == 0 ? &one_model : NULL;
}

bool server_check_size(body_kind body, uint64_t size, reply *out) {
  int mib = body == FORM_BODY ? MAX_FORM_MIB : MAX_JSON_MIB;
  return size <= (uint64_t)mib << 20 || REFUSE(out, HTTP_TOO_LARGE, NULL, "request_too_large",
                                               "the body is larger than the limit of %d MiB", mib);
}

static bool check_route(const service *served, const route *found, const request *asked,
                        reply *out) {
  if (!found) {
    return REFUSE(out, HTTP_NOT_FOUND, NULL, "unknown_url",
                  "there is no endpoint %.200s; /v1/models is one", asked->path);
  }
  bool is_head = found->body == NO_BODY && strcmp(asked->method, "HEAD") == 0;
  if (!is_head && strcmp(asked->method, out->allowed_method) != 0) {
    return REFUSE(out, HTTP_WRONG_METHOD, NULL, "method_not_allowed", "%.200s takes %s, not %.20s",
                  asked->path, out->allowed_method, asked->method);
  }
  if (found->model != ANY_MODEL && found->model != served->kind) {
    return REFUSE(out, HTTP_NOT_FOUND, "model", "model_not_supported",
                  "%s needs %s, but \"%s\" is %s", found->path, model_kind_name(found->model),
                  served->name, model_kind_name(served->kind));
  }
  const char *type = found->body == FORM_BODY ? "multipart/form-data" : "application/json";
  return server_check_size(found->body, asked->stated_size, out) &&
         (found->body == NO_BODY || request_has_type(asked, type) ||
          REFUSE(out, HTTP_WRONG_TYPE, NULL, "unsupported_media_type",
                 "%s needs the header Content-Type: %s", found->path, type));
}

bool server_admit(const server *self, const request *asked, body_kind *body, reply *out) {
  if (!guards_check_source(&self->guards, asked, out)) return false;
  const route *found = find_route(asked->path);
  *body = found ? found->body : NO_BODY;
  out->allowed_method = *body == NO_BODY ? "GET" : "POST";
  // A browser asks leave first, and without the key.
  if (out->allowed_origin && strcmp(asked->method, "OPTIONS") == 0) {
    out->status = HTTP_NO_CONTENT;
    return false;
  }
  return guards_check_key(&self->guards, asked, out) &&
         check_route(&self->service, found, asked, out);
}

// A name may end in the [] of a list. Forms have no null, so an empty value stands for one.
static bool add_field(json_t *object, const form_field *field, reply *out) {
  if (field->value.size == 0 || strcmp(field->name, "file") == 0) return true;
  size_t size = strlen(field->name);
  if (size > 2 && strcmp(field->name + size - 2, "[]") == 0) size -= 2;
  json_t *value = json_stringn(field->value.data, field->value.size);
  const json_t *earlier = json_object_getn(object, field->name, size);
  bool conflicts = value && earlier && !json_equal(value, earlier);
  EXPECT(out, json_object_setn_new(object, field->name, size, value) == 0, field->name,
         "%.100s is not UTF-8", field->name);
  EXPECT(out, !conflicts, field->name, "%.100s is supported with only one value", field->name);
  return true;
}

static json_t *read_form(const request *asked, reply *out) {
  json_t *object = require_memory(json_object());
  for (size_t i = 0; i < asked->field_count; i++) {
    if (add_field(object, &asked->fields[i], out)) continue;
    json_decref(object);
    return NULL;
  }
  return object;
}

void server_answer(server *self, request *asked, reply *out) {
  const route *found = find_route(asked->path);
  parameters given = {.reply = out};
  if (found->body == JSON_BODY) given.object = parameters_parse(&asked->body, out);
  if (found->body == FORM_BODY) given.object = read_form(asked, out);
  buffer_free(&asked->body);
  const char *model = self->service.name;
  if ((given.object || found->body == NO_BODY) && parameter_text(given, "model", &model) &&
      check_model(&self->service, model, out))
    found->answer(&self->service, asked, given);
  json_decref(given.object);
}

#endif
