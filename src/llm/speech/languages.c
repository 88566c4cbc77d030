#include "llm/speech/languages.h"

#include <string.h>
#include <strings.h>

#include "base/common.h"

// A code's first name is the one to report. Other names follow the sorted list.
static const struct {
  const char *code, *name;
} languages[] = {{"af", "afrikaans"},      {"am", "amharic"},     {"ar", "arabic"},
                 {"as", "assamese"},       {"az", "azerbaijani"}, {"ba", "bashkir"},
                 {"be", "belarusian"},     {"bg", "bulgarian"},   {"bn", "bengali"},
                 {"bo", "tibetan"},        {"br", "breton"},      {"bs", "bosnian"},
                 {"ca", "catalan"},        {"cs", "czech"},       {"cy", "welsh"},
                 {"da", "danish"},         {"de", "german"},      {"el", "greek"},
                 {"en", "english"},        {"es", "spanish"},     {"et", "estonian"},
                 {"eu", "basque"},         {"fa", "persian"},     {"fi", "finnish"},
                 {"fo", "faroese"},        {"fr", "french"},      {"gl", "galician"},
                 {"gu", "gujarati"},       {"ha", "hausa"},       {"haw", "hawaiian"},
                 {"he", "hebrew"},         {"hi", "hindi"},       {"hr", "croatian"},
                 {"ht", "haitian creole"}, {"hu", "hungarian"},   {"hy", "armenian"},
                 {"id", "indonesian"},     {"is", "icelandic"},   {"it", "italian"},
                 {"ja", "japanese"},       {"jw", "javanese"},    {"ka", "georgian"},
                 {"kk", "kazakh"},         {"km", "khmer"},       {"kn", "kannada"},
                 {"ko", "korean"},         {"la", "latin"},       {"lb", "luxembourgish"},
                 {"ln", "lingala"},        {"lo", "lao"},         {"lt", "lithuanian"},
                 {"lv", "latvian"},        {"mg", "malagasy"},    {"mi", "maori"},
                 {"mk", "macedonian"},     {"ml", "malayalam"},   {"mn", "mongolian"},
                 {"mr", "marathi"},        {"ms", "malay"},       {"mt", "maltese"},
                 {"my", "myanmar"},        {"ne", "nepali"},      {"nl", "dutch"},
                 {"nn", "nynorsk"},        {"no", "norwegian"},   {"oc", "occitan"},
                 {"pa", "punjabi"},        {"pl", "polish"},      {"ps", "pashto"},
                 {"pt", "portuguese"},     {"ro", "romanian"},    {"ru", "russian"},
                 {"sa", "sanskrit"},       {"sd", "sindhi"},      {"si", "sinhala"},
                 {"sk", "slovak"},         {"sl", "slovenian"},   {"sn", "shona"},
                 {"so", "somali"},         {"sq", "albanian"},    {"sr", "serbian"},
                 {"su", "sundanese"},      {"sv", "swedish"},     {"sw", "swahili"},
                 {"ta", "tamil"},          {"te", "telugu"},      {"tg", "tajik"},
                 {"th", "thai"},           {"tk", "turkmen"},     {"tl", "tagalog"},
                 {"tr", "turkish"},        {"tt", "tatar"},       {"uk", "ukrainian"},
                 {"ur", "urdu"},           {"uz", "uzbek"},       {"vi", "vietnamese"},
                 {"yi", "yiddish"},        {"yo", "yoruba"},      {"yue", "cantonese"},
                 {"zh", "chinese"},        {"my", "burmese"},     {"es", "castilian"},
                 {"nl", "flemish"},        {"ht", "haitian"},     {"lb", "letzeburgesch"},
                 {"zh", "mandarin"},       {"ro", "moldavian"},   {"ro", "moldovan"},
                 {"pa", "panjabi"},        {"ps", "pushto"},      {"si", "sinhalese"},
                 {"ca", "valencian"}};

const char *wick_language_code(const char *name) {
  for (size_t i = 0; i < WICK_COUNT(languages); i++) {
    if (!strcasecmp(name, languages[i].name)) return languages[i].code;
  }
  return NULL;
}

const char *wick_language_name(const char *code) {
  for (size_t i = 0; i < WICK_COUNT(languages); i++) {
    if (!strcmp(code, languages[i].code)) return languages[i].name;
  }
  return code;
}
