// The cortex_m operators as layers of kernels/micro.
#include "ops/cortex_m/family.h"

#define READS(name) \
  { &wick_op_cortex_m_##name, wick_cortex_m_read_##name }
#define READS_BOTH(name) \
  READS(name), { &wick_op_cortex_m_##name##_nhwc, wick_cortex_m_read_##name }

bool wick_cortex_m_describe(const wick_call *call, wick_cortex_m_layer *layer) {
  static const struct {
    const wick_op *op;
    wick_cortex_m_reader *read;
  } readers[] = {READS_BOTH(conv),
                 READS_BOTH(depthwise),
                 READS_BOTH(transposed_conv),
                 READS_BOTH(avg_pool),
                 READS_BOTH(max_pool),
                 READS(linear),
                 READS(batch_matmul),
                 READS(softmax),
                 READS(add),
                 READS(mul),
                 READS(div),
                 READS(activation),
                 READS(quantize),
                 READS(dequantize)};
  for (size_t i = 0; i < WICK_COUNT(readers); i++) {
    if (call->step->op != readers[i].op) continue;
    wick_tensor out = *wick_out(call, 0);
    *layer = (wick_cortex_m_layer){.other = 0};
    return readers[i].read(call, layer, &out) == WICK_OK;
  }
  return false;
}
