#include "llm/control/logprobs.h"

#include <math.h>

void wick_logprobs_find(const float *logits, size_t count, float highest, int32_t token,
                        size_t top_count, wick_logprob *row) {
  wick_logprob *top = row + 1;
  size_t found = 0;
  double total = 0;
  for (size_t id = 0; id < count; id++) {
    float logit = logits[id];
    total += expf(logit - highest);
    if (found == top_count && (!found || logit <= top[found - 1].logprob)) continue;
    size_t at = found < top_count ? found++ : found - 1;
    for (; at > 0 && top[at - 1].logprob < logit; at--) top[at] = top[at - 1];
    top[at] = (wick_logprob){(int32_t)id, logit};
  }
  row[0] = (wick_logprob){token, logits[token]};
  for (size_t i = 0; i <= top_count; i++)
    row[i].logprob = (float)((double)row[i].logprob - highest - log(total));
}
