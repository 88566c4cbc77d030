// Which tokens Whisper may give next, by the rules of transformers' logits processors.
#ifndef WICK_LLM_SPEECH_RULES_H
#define WICK_LLM_SPEECH_RULES_H

#include "base/cpu.h"
#include "llm/speech/config.h"

// Sets the scores of the others to minus infinity. `tokens` are the window's, after its prompt.
void wick_speech_mask(const wick_speech_config *config, wick_isa isa, bool has_timestamps,
                      const int32_t *tokens, size_t count, float *scores);

#endif
