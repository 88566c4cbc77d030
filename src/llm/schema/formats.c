// Each pattern allows only strings of its format, though not every rare spelling of one.
#include "llm/schema/pattern.h"

#define YEAR "(?!0000)[0-9]{4}"
#define BY_FOUR "(0[48]|[2468][048]|[13579][26])"
#define MONTH_AND_DAY \
  "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
#define DATE "(" YEAR "-" MONTH_AND_DAY "|([0-9]{2}" BY_FOUR "|" BY_FOUR "00)-02-29)"
#define CLOCK "([01][0-9]|2[0-3]):[0-5][0-9]"
#define TIME CLOCK ":[0-5][0-9](\\.[0-9]{1,9})?(Z|[+-]" CLOCK ")"

#define COUNT "[0-9]{1,5}"
#define HOURS "T(" COUNT "H(" COUNT "M(" COUNT "S)?)?|" COUNT "M(" COUNT "S)?|" COUNT "S)"
#define DAYS "(" COUNT "Y(" COUNT "M(" COUNT "D)?)?|" COUNT "M(" COUNT "D)?|" COUNT "D)"

#define OCTET "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
#define IPV4 "(" OCTET "\\.){3}" OCTET
#define HEX "[0-9a-fA-F]"
#define GROUPS(more) "(" HEX "{1,4}(:" HEX "{1,4})" more ")"
#define SHORTENED(before, after) "|" GROUPS(before) "::" GROUPS(after) "?"
#define IPV6                                                                        \
  GROUPS("{7}")                                                                     \
  "|::" GROUPS("{0,6}") "?|" GROUPS("{6}") "::" SHORTENED("{0}", "{0,5}")           \
      SHORTENED("{1}", "{0,4}") SHORTENED("{2}", "{0,3}") SHORTENED("{3}", "{0,2}") \
          SHORTENED("{4}", "{0,1}") SHORTENED("{5}", "{0}")
#define UUID(version, variant) \
  "^" HEX "{8}-" HEX "{4}-" version HEX "{3}-" variant HEX "{3}-" HEX "{12}$"

#define BASE64(more)                                                       \
  "^([a-zA-Z0-9" more "]{4})*([a-zA-Z0-9" more "]([AQgw]=|[a-zA-Z0-9" more \
  "][AEIMQUYcgkosw048])=)?$"

#define LABEL "[a-zA-Z0-9](-?[a-zA-Z0-9]){0,19}"
#define DOMAIN "(" LABEL "\\.){1,4}[a-zA-Z]{2,18}"
#define HOST "(" DOMAIN "|[a-zA-Z](-?[a-zA-Z0-9]){0,19})"
#define IN_PATH "([-a-zA-Z0-9._~!$&'()*+,;=:@/]|%" HEX "{2})"
#define IN_QUERY "(" IN_PATH "|\\?)*"
#define URI                                                                                     \
  "^[a-z][a-z0-9+]{0,15}://(" HOST "|" IPV4 ")(:[1-9][0-9]{0,3})?(/" IN_PATH "*)?(\\?" IN_QUERY \
  ")?(#" IN_QUERY ")?$"

static const struct {
  const char *name, *pattern;
} formats[] = {
    {"date", "^" DATE "$"},
    {"time", "^" TIME "$"},
    {"date-time", "^" DATE "T" TIME "$"},
    {"duration", "^P(" DAYS "(" HOURS ")?|" HOURS "|" COUNT "W)$"},
    {"email", "^[a-zA-Z0-9_+-](\\.?[a-zA-Z0-9_+-]){0,31}@" DOMAIN "$"},
    {"hostname", "^" HOST "$"},
    {"ipv4", "^" IPV4 "$"},
    {"ipv6", "^(" IPV6 ")$"},
    {"ipvanyaddress", "^(" IPV4 "|" IPV6 ")$"},
    {"uri", URI},
    {"uri-reference", URI},
    {"url", URI},
    {"uuid", UUID(HEX, HEX)},
    {"uuid1", UUID("1", "[89abAB]")},
    {"uuid3", UUID("3", "[89abAB]")},
    {"uuid4", UUID("4", "[89abAB]")},
    {"uuid5", UUID("5", "[89abAB]")},
    {"uuid7", UUID("7", "[89abAB]")},
    {"base64", BASE64("+/")},
    {"base64url", BASE64("_-")},
    // These say what a string is for, and not what it holds.
    {"binary", ""},
    {"password", ""},
    {"path", ""},
    {"file-path", ""},
    {"directory-path", ""},
};

// Zod's own names, each of which it spells out in a pattern.
static const char *const labels[] = {"cidrv4",      "cidrv6",   "cuid",      "cuid2",     "e164",
                                     "ends_with",   "includes", "ksuid",     "lowercase", "nanoid",
                                     "starts_with", "ulid",     "uppercase", "xid"};

const char *wick_format_pattern(wick_bytes name, bool is_spelled_out) {
  for (size_t i = 0; is_spelled_out && i < WICK_COUNT(labels); i++) {
    if (wick_bytes_equal(name, wick_bytes_of(labels[i]))) return "";
  }
  for (size_t i = 0; i < WICK_COUNT(formats); i++) {
    if (wick_bytes_equal(name, wick_bytes_of(formats[i].name))) return formats[i].pattern;
  }
  return NULL;
}
