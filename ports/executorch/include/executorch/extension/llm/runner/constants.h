// The names of a language model's methods.
#pragma once

namespace executorch::extension::llm {

inline constexpr auto kForwardMethod = "forward", kPrefillMethod = "prefill",
                      kDecodeMethod = "decode";
inline constexpr auto kTextModelMethod = "text_decoder", kTokenEmbeddingMethod = "token_embedding";
inline constexpr auto kVisionEncoderMethod = "vision_encoder",
                      kAudioEncoderMethod = "audio_encoder";
inline constexpr auto kBosId = "get_bos_id", kEosIds = "get_eos_ids", kVocabSize = "get_vocab_size";
inline constexpr auto kMaxSeqLen = "get_max_seq_len", kMaxContextLen = "get_max_context_len";
inline constexpr auto kUseKVCache = "use_kv_cache", kUseSDPAWithKVCache = "use_sdpa_with_kv_cache";
inline constexpr auto kEnableDynamicShape = "enable_dynamic_shape";

}  // namespace executorch::extension::llm
