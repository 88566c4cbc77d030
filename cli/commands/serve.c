#include "commands/command.h"
#include "report/messages.h"

static bool run(const arguments *given) {
  return FAIL("%s: this command is not built", given->model);
}

const command serve_command = {"serve", "", "", "", "", SERVE_FLAGS | OPS_FLAGS, run};
