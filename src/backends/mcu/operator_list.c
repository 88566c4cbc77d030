// The operators that a firmware links for the loader of wick/device.h.
#include "backends/mcu/firmware.h"

#include "ops/ops.h"

static const char *const symbols[] = {
#define FILE_OP(name) #name,
#include "ops/ops.def"
#undef FILE_OP
};

const char *embed_write_operator_list(const wick_pte_method *method, const char *name,
                                      wick_arena *arena) {
  embed_text declarations = embed_text_new(arena), list = embed_text_new(arena);
  for (size_t i = 0; i < WICK_COUNT(symbols); i++) {
    const wick_op *const alone[] = {wick_all_ops[i], NULL};
    const char *found = NULL;
    for (size_t j = 0; j < method->operator_count; j++)
      wick_op_find(alone, method->operators[j], &found);
    if (!found) continue;
    embed_print(&declarations, "extern const struct wick_op wick_op_%s;\n", symbols[i]);
    embed_print(&list, "    &wick_op_%s,  // %s\n", symbols[i], found);
  }
  return embed_format(arena,
                      "#include \"%s.h\"\n\n%s\nconst struct wick_op *const %s_operators[] = {\n"
                      "%s    NULL};\n",
                      name, declarations.at, name, list.at);
}

const char *embed_write_operator_header(const char *name, wick_arena *arena) {
  return embed_format(
      arena,
      "#ifndef WICK_MODEL_%s_H\n#define WICK_MODEL_%s_H\n\n"
      "#include \"wick/device.h\"\n\n#ifdef __cplusplus\nextern \"C\"\n#else\nextern\n"
      "#endif\nconst struct wick_op *const %s_operators[];\n\n#endif\n",
      name, name, name);
}
