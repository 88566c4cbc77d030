#include "devtools/print_ir.h"

#include <string.h>

#include "transforms/symbols.h"

static void print_type(FILE *out, const wick_ir_value *value) {
  const wick_tensor *t = wick_operand_tensor(&value->operand);
  fputs(t ? wick_dtype_name(t->dtype) : "scalar", out);
  if (!t) return;
  fputc('[', out);
  for (int d = 0; d < t->rank; d++)
    fprintf(out, "%s%s%" PRId64, d ? ", " : "",
            wick_size_is_fixed(value, d) ? "" : "<=", t->sizes[d]);
  fputc(']', out);
}

static void print_values(FILE *out, const wick_graph *graph, wick_ids ids) {
  for (int i = 0; i < ids.count; i++) {
    const wick_ir_value *value = wick_graph_value(graph, ids.at[i]);
    const wick_operand *operand = &value->operand;
    fputs(i ? ", " : "", out);
    if (operand->kind != WICK_LIST && !value->is_constant) {
      fprintf(out, "%%%" PRId32, value->id);
      continue;
    }
    switch (operand->kind) {
      case WICK_NONE: fputs("None", out); break;
      case WICK_INT: fprintf(out, "%" PRId64, operand->integer); break;
      case WICK_BOOLEAN: fputs(operand->integer ? "True" : "False", out); break;
      case WICK_DOUBLE: fprintf(out, "%.9g", operand->real); break;
      case WICK_STRING:
        fprintf(out, "\"%.*s\"", (int)strcspn(operand->string, "\n"), operand->string);
        break;
      case WICK_TENSOR: fputs("const ", out), print_type(out, value); break;
      case WICK_LIST: fputc('[', out), print_values(out, graph, operand->items), fputc(']', out);
    }
  }
}

static void print_types(FILE *out, const wick_graph *graph, wick_ids ids) {
  for (int i = 0; i < ids.count; i++) {
    fputs(i ? ", " : " : ", out);
    print_type(out, wick_graph_value(graph, ids.at[i]));
  }
  fputc('\n', out);
}

void wick_print_graph(FILE *out, const wick_graph *graph) {
  for (int i = 0; i < graph->inputs.count; i++) {
    fprintf(out, "%%%" PRId32 " = input", graph->inputs.at[i]);
    print_types(out, graph, (wick_ids){&graph->inputs.at[i], 1});
  }
  for (const wick_node *node = graph->first; node; node = node->next) {
    print_values(out, graph, node->step.outs);
    const wick_op *op = node->deferred ? node->deferred : node->step.op;
    fprintf(out, " = %s%s(", node->deferred ? "deferred " : "", op->names[0]);
    wick_ids args = node->step.args;  // a layer has many that are None
    while (args.count > 0 && wick_node_arg(graph, node, args.count - 1)->operand.kind == WICK_NONE)
      args.count--;
    print_values(out, graph, args);
    fputc(')', out);
    wick_print_attributes(out, &node->step);
    print_types(out, graph, node->step.outs);
  }
  fputs("return ", out);
  print_values(out, graph, graph->outputs);
  fputc('\n', out);
}
