// Steps that call the kernels of kernels/micro.
#include <string.h>

#include "backends/mcu/lower.h"
#include "ops/nn/window.h"

// Kernels read these arrays as bytes, words and floats.
static embed_definition *packed_array(embed_lowering *self, const uint8_t *bytes, size_t count) {
  if (count == 0) return NULL;
  embed_text text = embed_text_new(self->arena);
  embed_print(&text, "[%zu] = {", count);
  for (size_t i = 0; i < count; i++) embed_print(&text, i % 24 ? "%d," : "\n    %d,", bytes[i]);
  embed_print(&text, "\n};\n");
  return embed_define(self->firmware,
                      (embed_definition){.name = "packed",
                                         .before = "static const _Alignas(4) uint8_t ",
                                         .after = text.at,
                                         .data_bytes = (int64_t)count});
}

static embed_step prepare(embed_lowering *self, const wick_micro_spec *spec) {
  wick_micro_target target = (wick_micro_target)self->firmware->request->target;
  wick_micro_choice choice = wick_micro_choose(spec, target);
  uint8_t *weights = WICK_NEW(self->arena, uint8_t, choice.weight_bytes);
  uint8_t *constants = WICK_NEW(self->arena, uint8_t, choice.constant_bytes);
  wick_micro_pack(spec, target, weights, constants);
  embed_stage *stage = WICK_NEW(self->arena, embed_stage, 1);
  *stage = (embed_stage){.kernel = choice.kernel,
                         .epilogue = choice.epilogue,
                         .weights = packed_array(self, weights, choice.weight_bytes),
                         .constants = packed_array(self, constants, choice.constant_bytes),
                         .layer = choice.layer,
                         .item_size = spec->rule == WICK_MICRO_FLOAT ? 4 : 1,
                         .pixel_step = wick_max(choice.pixel_step, 1),
                         .is_in_place = choice.is_in_place};
  return (embed_step){.stage = stage, .scratch_bytes = (int64_t)choice.scratch_bytes};
}

// Each of `parts` steps takes its share of the tensors, which are dense and in buffers.
static embed_step *add_steps(embed_lowering *self, const embed_step *model,
                             const embed_tensor *const *tensors, int64_t parts) {
  embed_step *step = NULL;
  for (int64_t part = 0; part < parts; part++) {
    int count = tensors[2] ? 3 : 2;
    step = embed_add_step(self, count);
    step->stage = WICK_NEW(self->arena, embed_stage, 1);
    *step->stage = *model->stage;
    step->scratch_bytes = model->scratch_bytes;
    for (int i = 0; i < count; i++) {
      embed_operand *operand = &step->operands[i];
      *operand = embed_operand_of(self->firmware, tensors[i]);
      operand->offset += wick_tensor_bytes(&tensors[i]->tensor) / parts * part;
      operand->is_whole &= parts == 1;
      operand->leads = i > 0 && model->stage->is_elementwise;
    }
  }
  return step;
}

void embed_elementwise(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                       const embed_tensor *in, const embed_tensor *other) {
  embed_tensor first = embed_arrange(self, *in, &out->tensor), second;
  if (other) second = embed_arrange(self, *other, &out->tensor);
  embed_step model = prepare(self, spec);
  model.stage->rows = wick_numel(&out->tensor);
  model.stage->item_size = wick_item_size(&first.tensor);
  model.stage->is_elementwise = true;
  embed_step *step =
      add_steps(self, &model, (const embed_tensor *[]){out, &first, other ? &second : NULL}, 1);
  if (spec->job == WICK_MICRO_QUANTIZE) {
    step->scale = 1 / spec->scale;
    step->zero_point = spec->output_zero;
    step->stored = out->tensor.dtype;
  } else if (spec->job == WICK_MICRO_DEQUANTIZE) {
    step->scale = spec->scale;
    step->zero_point = spec->input_zero;
    step->stored = in->tensor.dtype;
  }
}

void embed_slide(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                 const embed_tensor *in) {
  wick_tensor image = in->tensor;
  wick_tensor_set_channels_last(&image);
  embed_tensor input = embed_arrange(self, *in, &image);
  embed_step model = prepare(self, spec);
  model.stage->rows = out->tensor.sizes[2];
  model.stage->has_bands =
      spec->job != WICK_MICRO_TRANSPOSED_CONV && model.stage->rows <= UINT16_MAX;
  add_steps(self, &model, (const embed_tensor *[]){out, &input, NULL}, image.sizes[0]);
}

static embed_tensor in_rows(embed_lowering *self, const embed_tensor *value) {
  wick_tensor rows = value->tensor;
  wick_tensor_lay_out(&rows, NULL);
  return embed_arrange(self, *value, &rows);
}

void embed_by_rows(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                   const embed_tensor *in, const embed_tensor *other) {
  embed_tensor input = in_rows(self, in), matrices;
  if (other) matrices = in_rows(self, other);
  int64_t parts = other ? out->tensor.sizes[0] : 1;
  int64_t rows = wick_numel(&out->tensor) / wick_size(&out->tensor, -1) / parts;
  wick_micro_spec counted = *spec;
  counted.window.in_height = rows <= UINT16_MAX ? (uint16_t)rows : 0;
  embed_step model = prepare(self, &counted);
  model.stage->rows = rows;
  model.stage->has_bands = spec->job == WICK_MICRO_CONV && !other && rows <= UINT16_MAX;
  model.stage->is_in_place |= spec->job == WICK_MICRO_SOFTMAX;
  add_steps(self, &model, (const embed_tensor *[]){out, &input, other ? &matrices : NULL}, parts);
}

bool embed_window(embed_lowering *self, const wick_window *given, int64_t in_channels,
                  int64_t out_channels, int64_t groups, wick_micro_window *window) {
  const wick_axis *y = &given->axes[1], *x = &given->axes[2];
  int64_t sizes[] = {y->input,    x->input,      in_channels,   x->output, out_channels,
                     y->kernel,   x->kernel,     y->stride,     x->stride, y->dilation,
                     x->dilation, y->pad_before, x->pad_before, groups};
  uint16_t fields[WICK_COUNT(sizes)];
  _Static_assert(sizeof fields == sizeof *window, "the sizes are the window's fields, in order");
  if (y->input == 0 || x->input == 0 || in_channels == 0) {
    embed_refuse(self, EMBED_LACKS_OPERATOR, "on an empty input");
    return false;
  }
  for (size_t i = 0; i < WICK_COUNT(sizes); i++) {
    fields[i] = (uint16_t)sizes[i];
    if (fields[i] == sizes[i]) continue;
    embed_refuse(self, EMBED_IS_TOO_LARGE,
                 embed_format(self->arena, "with a size of %" PRId64, sizes[i]));
    return false;
  }
  memcpy(window, fields, sizeof fields);
  return true;
}
