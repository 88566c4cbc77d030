#include "devtools/roofline.h"

#include <math.h>
#include <string.h>

#include "kernels/gemm/int8.h"
#include "runtime/session.h"

#define WICK_KERNEL_FILE "devtools/roofline.inc"
#include "kernels/simd/each_isa.h"

enum {
  TRIALS = 5,
  ROUNDS = 50000,
  PIECES = 64,
  PIECE_FLOATS = 1 << 20
};  // 256 MiB, beyond any cache

typedef enum resource { FLOAT_PRODUCTS, INTEGER_PRODUCTS, MAIN_MEMORY } resource;

typedef struct trial {
  const wick_cpu_context *cpu;
  resource resource;
  const float *memory;
  double *amounts;  // for each piece
  float *sinks;
} trial;

// The integer kernel's own best, on one panel that stays in the first cache.
static double multiply_integers(const wick_int8_kernel *kernel, const void *memory) {
  enum { PANEL_WORDS = 4096, WIDEST = 64, HIGHEST = 8, TILES = 8 };
  int64_t steps = PANEL_WORDS / kernel->panel_width;
  int32_t sums[TILES * HIGHEST * WIDEST];
  wick_int8_gemm job = {.rows = TILES * kernel->tile_rows,
                        .width = kernel->panel_width,
                        .a = memory,
                        .depth = 4 * steps,
                        .segments = 1,
                        .passes = 1,
                        .b = memory,
                        .c = sums,
                        .c_stride = kernel->panel_width};
  int64_t rounds = ROUNDS / (TILES * steps);
  for (int64_t i = 0; i < rounds; i++) kernel->run(&job);
  int64_t terms = job.depth / wick_dtypes[kernel->dtype].size;
  return (double)(rounds * job.rows * job.width * terms);
}

static void run_pieces(const void *context, int64_t begin, int64_t end, size_t worker) {
  static double (*const multiply[])(int64_t, float *) = {WICK_EACH_ISA(multiply)};
  static float (*const read_through[])(const float *, int64_t) = {WICK_EACH_ISA(read_through)};
  (void)worker;
  const trial *self = context;
  wick_isa isa = self->cpu->isa;
  for (int64_t i = begin; i < end; i++) {
    self->sinks[i] = 0;
    if (self->resource == FLOAT_PRODUCTS) {
      self->amounts[i] = multiply[isa](ROUNDS, &self->sinks[i]);
    } else if (self->resource == INTEGER_PRODUCTS) {
      self->amounts[i] = multiply_integers(wick_int8_kernels[self->cpu->dot], self->memory);
    } else {
      self->sinks[i] = read_through[isa](self->memory + i * PIECE_FLOATS, PIECE_FLOATS);
      self->amounts[i] = PIECE_FLOATS * sizeof(float);
    }
  }
}

static double best_rate(const wick_cpu_context *cpu, resource resource, const float *memory) {
  double amounts[PIECES], best = 0;
  float sinks[PIECES];
  for (int i = 0; i < TRIALS; i++) {
    int64_t start = wick_platform_nanoseconds();
    wick_parallel(&cpu->threads, PIECES, ROUNDS, run_pieces,
                  &(trial){cpu, resource, memory, amounts, sinks});
    best = fmax(best, amounts[0] * PIECES / (double)(wick_platform_nanoseconds() - start));
  }
  return best;
}

wick_status wick_tools_roofline(wick_session *session, wick_roofline *limits, wick_error *error) {
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  size_t bytes = sizeof(float) * PIECES * PIECE_FLOATS;
  float *memory = wick_arena_data(&arena, (int64_t)bytes);
  if (!memory) return wick_memory_failure(arena.memory, error);
  memset(memory, 0, bytes);  // untouched pages would all be one
  *limits = (wick_roofline){best_rate(&session->cpu, FLOAT_PRODUCTS, memory),
                            best_rate(&session->cpu, INTEGER_PRODUCTS, memory),
                            best_rate(&session->cpu, MAIN_MEMORY, memory)};
  wick_arena_free(&arena);
  return WICK_OK;
}
