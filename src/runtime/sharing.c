#include "runtime/sharing.h"

#include "ops/core/call.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static bool is_value(const wick_plan *plan, wick_id id) { return id < plan->program->value_count; }

// Inputs and the kept results of hoisted steps are there before the run begins.
static bool is_computed(const wick_plan *plan, wick_id owner) {
  return is_value(plan, owner) && plan->allocations.needs[owner].first > 0;
}

// An owner may itself have moved into another's memory.
static wick_place final_place(const wick_plan *plan, wick_id id) {
  wick_place place = {id, 0};
  while (is_value(plan, place.owner) && plan->places[place.owner].owner != place.owner) {
    place = (wick_place){plan->places[place.owner].owner,
                         place.offset + plan->places[place.owner].offset};
  }
  return place;
}

static void move_into(wick_plan *plan, wick_id id, wick_place place) {
  wick_need *own = &plan->allocations.needs[id], *host = &plan->allocations.needs[place.owner];
  host->first = (int32_t)wick_min(host->first, own->first);
  host->last = (int32_t)wick_max(host->last, own->last);
  own->bytes = 0;
  plan->places[id] = place;
}

// Gives `source` the strides that put its elements where `place` wants those of `part`, which is a
// permute of it. False if it is some other view.
static bool carry_strides(const wick_tensor *part, const wick_tensor *place, wick_tensor *source) {
  for (int d = 0; d < source->rank; d++) {
    int same = part->rank - 1;
    while (same >= 0 &&
           (part->sizes[same] != source->sizes[d] || part->strides[same] != source->strides[d]))
      same--;
    if (same < 0 && source->sizes[d] > 1) return false;
    if (same >= 0) source->strides[d] = place->strides[same];
  }
  return wick_numel(part) == wick_numel(source);
}

static void place_part(wick_plan *plan, wick_id id, wick_place host, const wick_tensor *place) {
  wick_id owner = is_value(plan, id) ? plan->places[id].owner : id;
  if (!is_computed(plan, owner) || plan->reads[owner] != 1 || plan->writers[owner] < 0) return;
  wick_tensor *part = plan->operands[id]->tensor, *source = plan->operands[owner]->tensor,
              moved = *source;
  wick_call writer = wick_plan_call(plan, plan->writers[owner], NULL);
  if (part->dtype != place->dtype || source->dtype != place->dtype || writer.step->outs.count > 1 ||
      wick_plan_guesses(plan, writer.step) || !carry_strides(part, place, &moved))
    return;
  const wick_op *op = writer.step->op;
  if (!wick_same_layout(&moved, source) && !(op->writes_part && op->writes_part(&writer, &moved)))
    return;
  *source = moved;
  *part = *place;
  move_into(plan, owner, host);
}

static void concatenate_in_place(wick_plan *plan, const wick_step *step) {
  wick_call call = {step, plan->operands, plan->cpu, NULL, NULL};
  wick_tensor place = *wick_out(&call, 0);
  int dim = wick_wrap_dim(wick_arg_int(&call, 1), place.rank);
  wick_place host = {step->outs.at[0], 0};
  for (int i = 0; i < wick_arg_length(&call, 0); i++) {
    const wick_tensor *part = wick_arg_item(&call, 0, i)->tensor;
    if (wick_numel(part) == 0) continue;
    place.sizes[dim] = part->sizes[dim];
    place_part(plan, wick_arg(&call, 0)->items.at[i], host, &place);
    host.offset += place.sizes[dim] * place.strides[dim] * wick_item_size(&place);
  }
}

// Resizes and pixel shuffles move every element anyway, so they write the layout that is asked of
// their result.
static void lay_out_in_place(wick_plan *plan, const wick_step *step) {
  wick_id id = step->args.at[0], owner = is_value(plan, id) ? plan->places[id].owner : id;
  if (!is_value(plan, owner) || plan->writers[owner] < 0) return;
  const wick_op *op = plan->program->steps[plan->writers[owner]].op;
  if (op->run == wick_op_pixel_shuffle.run || op->run == wick_op_upsample_nearest2d.run)
    place_part(plan, id, (wick_place){step->outs.at[0], 0},
               plan->operands[step->outs.at[0]]->tensor);
}

// The output may take an argument's memory if that dies here and is read only element for element.
static bool may_overwrite(const wick_plan *plan, int32_t index, wick_id owner) {
  const wick_step *step = &plan->program->steps[index];
  wick_call call = wick_plan_call(plan, index, NULL);
  if (plan->allocations.needs[owner].last != index + 1) return false;
  for (int i = 0; i < step->args.count; i++) {
    wick_place place = final_place(plan, step->args.at[i]);
    if (place.owner == owner && (place.offset != 0 || !wick_call_may_overwrite(&call, i)))
      return false;
  }
  return true;
}

static void overwrite_dead_argument(wick_plan *plan, int32_t index) {
  const wick_step *step = &plan->program->steps[index];
  wick_id out = step->outs.at[0];
  if (!step->op->overwrites || !is_computed(plan, out)) return;
  for (int i = 0; i < step->args.count && plan->places[out].owner == out; i++) {
    wick_id owner = final_place(plan, step->args.at[i]).owner;
    if (is_computed(plan, owner) && may_overwrite(plan, index, owner))
      move_into(plan, out, (wick_place){owner, 0});
  }
}

// State of which a run changes only a part, such as a cache, is changed where it lies.
static void update_in_place(wick_plan *plan, wick_id state, wick_id update) {
  wick_place place = final_place(plan, update);
  const wick_tensor *before = plan->operands[state]->tensor,
                    *after = plan->operands[update]->tensor;
  if (!is_value(plan, place.owner) || plan->writers[place.owner] < 0 || place.offset != 0 ||
      !wick_same_shape(before, after) || !wick_same_layout(before, after))
    return;
  int32_t index = plan->writers[place.owner], sharers = 0;
  const wick_step *writer = &plan->program->steps[index];
  if (!writer->op->updates_part ||
      final_place(plan, writer->args.at[wick_updated_arg(writer->op)]).owner != state ||
      !may_overwrite(plan, index, state))
    return;
  for (int i = 0; i < plan->program->outputs.count; i++)
    sharers += final_place(plan, plan->program->outputs.at[i]).owner == place.owner;
  if (sharers == 1) move_into(plan, place.owner, (wick_place){state, 0});
}

void wick_plan_share_memory(wick_plan *plan) {
  int32_t sharers = plan->program->reuses_memory ? plan->active_count : 0;
  for (int32_t i = 0; i < sharers; i++) {
    const wick_step *step = &plan->program->steps[plan->active[i]];
    if (step->op->concatenates && !wick_plan_guesses(plan, step)) concatenate_in_place(plan, step);
    if (step->op == &wick_op_layout && !wick_plan_guesses(plan, step)) lay_out_in_place(plan, step);
  }
  for (int32_t i = 0; i < sharers; i++) overwrite_dead_argument(plan, plan->active[i]);
  for (int i = 0; i < plan->program->inputs.count; i++) {
    const wick_input_role *role = &plan->program->roles[i];
    if (role->is_state)
      update_in_place(plan, plan->program->inputs.at[i], plan->program->outputs.at[role->update]);
  }
  for (wick_id id = plan->program->value_count - 1; id >= 0; id--)
    plan->places[id] = final_place(plan, id);
}
