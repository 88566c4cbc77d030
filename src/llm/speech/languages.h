// The English names of Whisper's languages.
#ifndef WICK_LLM_SPEECH_LANGUAGES_H
#define WICK_LLM_SPEECH_LANGUAGES_H

// The code for a name in any case, or NULL.
const char *wick_language_code(const char *name);

// In lower case. A code without a name stands for itself.
const char *wick_language_name(const char *code);

#endif
