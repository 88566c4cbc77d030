// The iterator behind every element-wise op. It promotes, broadcasts, converts a chunk at a time
// and splits the work among threads, so an op writes one plain loop for each compute type.
#ifndef WICK_OPS_CORE_MAP_H
#define WICK_OPS_CORE_MAP_H

#include "ops/core/rules.h"

wick_status wick_map_shape(const wick_call *call);
wick_status wick_map_run(const wick_call *call);

// The dtype that the inputs of an op of this family promote to.
wick_status wick_map_dtype(const wick_call *call, wick_dtype *dtype);

// Runs `map` on any tensors, with `inputs` cast to `common` first.
wick_status wick_map_tensors(const wick_call *call, const wick_map *map, wick_dtype common,
                             const wick_tensor *out, const wick_tensor *inputs);

// The fields of an op of this family, with its own shape rule or the common one.
#define WICK_MAP_WITH(rule) \
  .overwrites = 7, .writes_part = wick_writes_any_part, .shape = (rule), .run = wick_map_run
#define WICK_MAP WICK_MAP_WITH(wick_map_shape)

// An operator all of whose arguments broadcast, with its names in parentheses; and the operator
// aten::name.out. The last arguments are fields of wick_map.
#define WICK_NAMED_MAP_OP(name, in_files, letters, ...)            \
  const wick_op wick_op_##name = {.names = {WICK_UNWRAP in_files}, \
                                  .signature = (letters),          \
                                  WICK_MAP,                        \
                                  .map = {.inputs = sizeof(letters) - 1, __VA_ARGS__}}
#define WICK_MAP_OP(name, letters, ...) \
  WICK_NAMED_MAP_OP(name, ("aten::" #name ".out"), letters, __VA_ARGS__)
#define WICK_UNWRAP(...) __VA_ARGS__

#define WICK_LOOPS(name) .loops = {.f32 = name##_f32, .f64 = name##_f64, .i64 = name##_i64}
#define WICK_LOOPS_AND_COMPLEX(name) \
  .loops = {.f32 = name##_f32, name##_f64, name##_i64, name##_c128}
#define WICK_FLOAT_LOOPS(name) .loops = {.f32 = name##_f32, .f64 = name##_f64}

// The last fields of wick_loops, and their loops. A firmware does without them.
#if WICK_DEVICE
#define WICK_NARROW(...)
#else
#define WICK_NARROW(...) __VA_ARGS__
#endif
#define WICK_NARROW_LOOPS(name) WICK_NARROW(.i32 = name##_i32, .u8 = name##_u8)
#define WICK_INTEGER_LOOPS(name) .i64 = name##_i64, WICK_NARROW_LOOPS(name)
#define WICK_REAL_LOOPS(name) .f32 = name##_f32, .f64 = name##_f64, WICK_INTEGER_LOOPS(name)

// A loop's output is either one of its inputs or apart from them all.
#if defined(__GNUC__) && !defined(__clang__)
#define WICK_INDEPENDENT _Pragma("GCC ivdep")
#else
#define WICK_INDEPENDENT
#endif

// A loop whose body is one expression of a, b and c. Inputs that it does not name are not read.
#define WICK_LOOP_BODY(type, out_type, expression)                       \
  const type *as = chunk->in[0], *bs = chunk->in[1], *cs = chunk->in[2]; \
  out_type *out = chunk->out; /* NOLINT(bugprone-macro-parentheses) */   \
  int64_t count = chunk->count;                                          \
  WICK_INDEPENDENT for (int64_t i = 0; i < count; i++) {                 \
    type a = as[i], b = bs[i], c = cs[i];                                \
    (void)b, (void)c;                                                    \
    out[i] = (expression);                                               \
  }
#define WICK_LOOP_TO(name, type, out_type, expression) \
  static void name(wick_chunk *chunk) { WICK_LOOP_BODY(type, out_type, (out_type)(expression)) }
#define WICK_LOOP(name, type, expression) WICK_LOOP_TO(name, type, type, expression)
#define WICK_COMPLEX_LOOP(name, expression) \
  static void name(wick_chunk *chunk) { WICK_LOOP_BODY(wick_complex, wick_complex, expression) }

// Defines a loop that the compiler vectorises. x86's baseline lacks much, so there it is compiled
// for AVX2 as well.
#if WICK_X86 && !WICK_DEVICE
#define WICK_VECTORIZED(name, ...)                                                    \
  __attribute__((target("avx2"))) static inline void name##_avx2(wick_chunk *chunk) { \
    __VA_ARGS__                                                                       \
  }                                                                                   \
  static inline void name(wick_chunk *chunk) {                                        \
    if (chunk->call->cpu->isa >= WICK_ISA_AVX2) {                                     \
      name##_avx2(chunk);                                                             \
    } else {                                                                          \
      __VA_ARGS__                                                                     \
    }                                                                                 \
  }
#else
#define WICK_VECTORIZED(name, ...) \
  static inline void name(wick_chunk *chunk) { __VA_ARGS__ }
#endif
#define WICK_VECTOR_LOOP(name, type, expression) \
  WICK_VECTORIZED(name, WICK_LOOP_BODY(type, type, (type)(expression)))

// The body of a loop on complex64, whose expression is one of two wick_complex, a and b.
#define WICK_C64_LOOP_BODY(expression)                                             \
  const float *as = chunk->in[0], *bs = chunk->in[1];                              \
  float *out = chunk->out;                                                         \
  int64_t count = 2 * chunk->count;                                                \
  WICK_INDEPENDENT for (int64_t i = 0; i < count; i += 2) {                        \
    wick_complex a = {as[i], as[i + 1]}, b = {bs[i], bs[i + 1]}, z = (expression); \
    (void)b;                                                                       \
    out[i] = (float)z.re;                                                          \
    out[i + 1] = (float)z.im;                                                      \
  }

#endif
