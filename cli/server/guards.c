#ifdef WICK_HAS_LLM

#include "server/guards.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/file.h"
#include "report/messages.h"
#include "server/address.h"

static bool take_key(const char *text, size_t size, const char *source, guards *self) {
  if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3, size -= 3;
  while (size > 0 && isspace((unsigned char)text[0])) text++, size--;
  while (size > 0 && isspace((unsigned char)text[size - 1])) size--;
  size_t length = 0;
  while (length < size && text[length] > ' ' && text[length] <= '~') length++;
  REQUIRE(size > 0 && length == size,
          "%s: an API key must be one word of printable ASCII, and not saved as UTF-16", source);
  self->key = format_text("%.*s", (int)size, text);
  return true;
}

static bool read_key(const arguments *given, guards *self) {
  if (!given->api_key_file) {
    const char *text = getenv("WICK_API_KEY");
    return !text || !*text || take_key(text, strlen(text), "WICK_API_KEY", self);
  }
  file_contents file;
  if (!file_read(given->api_key_file, &file)) return false;
  bool is_read = take_key((const char *)file.bytes, file.size, file.path, self);
  free(file.bytes);
  return is_read;
}

static bool is_origin(const char *text) {
  const char *host = strstr(text, "://");
  return host && host > text && host[3] && !strpbrk(host + 3, "/*?# \t\r\n");
}

bool guards_open(const arguments *given, guards *self) {
  *self = (guards){.origins = given->origins, .origin_count = given->origin_count};
  for (size_t i = 0; i < self->origin_count; i++) {
    REQUIRE(is_origin(self->origins[i]),
            "--allow-origin needs one origin with no path, such as http://localhost:3000, not "
            "\"%s\"",
            self->origins[i]);
  }
  address place;
  REQUIRE(address_parse(given->host, strlen(given->host), &place),
          "--host needs an IP address or localhost, not \"%s\"", given->host);
  self->is_loopback = address_is_loopback(&place);
  if (!read_key(given, self)) return false;
  REQUIRE(self->is_loopback || self->key,
          "other machines can reach %s, so it needs an API key; set WICK_API_KEY or give "
          "--api-key-file",
          given->host);
  return true;
}

void guards_close(guards *self) { free(self->key); }

static bool names_loopback(const char *host) {
  size_t size = strlen(host), end = size;
  while (end > 0 && isdigit((unsigned char)host[end - 1])) end--;
  if (end > 0 && host[end - 1] == ':') size = end - 1;
  address place;
  return address_parse(host, size, &place) && address_is_loopback(&place);
}

// A page reaches loopback under its own name by DNS rebinding, or else tells its origin. Beyond
// loopback the server's names are unknown, and the key keeps such a page out.
bool guards_check_source(const guards *self, const request *asked, reply *out) {
  EXPECT(out, asked->host, NULL, "the request has no Host header");
  if (self->is_loopback && !names_loopback(asked->host)) {
    return REFUSE(out, HTTP_FORBIDDEN, NULL, "host_not_allowed",
                  "the Host header must be localhost or a loopback address, not \"%.100s\"",
                  asked->host);
  }
  for (size_t i = 0; asked->origin && i < self->origin_count; i++) {
    if (strcasecmp(asked->origin, self->origins[i]) == 0) out->allowed_origin = asked->origin;
  }
  return !asked->origin || out->allowed_origin ||
         REFUSE(out, HTTP_FORBIDDEN, NULL, "origin_not_allowed",
                "pages from \"%.100s\" may not use this server; it takes --allow-origin",
                asked->origin);
}

// The time depends on the key's length, and not on how much of it was guessed.
static bool is_key(const char *key, const char *given) {
  size_t size = strlen(key), given_size = strlen(given);
  volatile size_t difference = size ^ given_size;
  for (size_t i = 0; i < size; i++)
    difference |= (unsigned char)(key[i] ^ given[i < given_size ? i : given_size]);
  return difference == 0;
}

bool guards_check_key(const guards *self, const request *asked, reply *out) {
  static const char scheme[] = "Bearer ";
  if (!self->key) return true;
  const char *given = asked->authorization;
  if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0) {
    return REFUSE(out, HTTP_UNAUTHORIZED, NULL, "invalid_api_key",
                  "this server needs its API key, in the header Authorization: Bearer KEY");
  }
  given += strlen(scheme);
  return is_key(self->key, given + strspn(given, " ")) ||
         REFUSE(out, HTTP_UNAUTHORIZED, NULL, "invalid_api_key", "the API key is wrong");
}

#endif
