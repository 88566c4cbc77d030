// What the forms of attention share: see ops/fused/attend.h and kernels/attention.c.
#include "fours.glsl"
#include "math.glsl"

layout(local_size_x = 128) in;

layout(constant_id = 0) const uint Y_DTYPE = FLOAT32;
layout(constant_id = 1) const uint Q_DTYPE = FLOAT32;
layout(constant_id = 2) const uint K_DTYPE = FLOAT32;
layout(constant_id = 3) const uint V_DTYPE = FLOAT32;
layout(constant_id = 4) const uint ALIGNED = 0;  // a bit for each of those
layout(constant_id = 5) const uint OPERATIONS = 0;      // four bits for each term
layout(constant_id = 6) const uint OPERAND_DTYPES = 0;  // the same; 0 for a number
layout(constant_id = 7) const int TERMS = 0;
layout(constant_id = 8) const bool SKIPS = false;  // the lone term is a mask that hides keys

// As wick_score_operation.
const uint ADD = 0, SUB = 1, MUL = 2, DIV = 3, MAX = 4, FILL_IF = 5, FILL_UNLESS = 6;
const float HIDING_MASK = -1e38;

// A tensor's leading dimensions, from the innermost, and its matrices.
struct matrices {
  ivec4 sizes, strides;
  int first, row, column;
  float number;  // of a term
};

// The tensors are in the order of their bindings.
const int Y = 0, Q = 1, K = 2, V = 3, TERM = 4, K_ZEROS = 5, V_ZEROS = 7;

PARAMETERS {
  matrices tensors[10];
  int heads, group, queries, keys, depth, width;
  int is_causal, spans;
  float scale, for_no_keys;
} p;

OUTPUT(0, y)
INPUT(1, q)
INPUT(2, k)
INPUT(3, v)
// The terms' operands. With int8, a to d are the zero points and scales of the keys and the values.
INPUT(4, mask)
INPUT(5, a)
INPUT(6, b)
INPUT(7, c)
INPUT(8, d)
INPUT(9, e)
FOURS(q)
FOURS(k)
FOURS(v)

int starts[10];  // of the head's matrices

void find_head(int head) {
  [[unroll]] for (int t = 0; t < 10; t++) {
    bool is_shared = t == K || t == V || (K_DTYPE == INT8 && t > TERM);
    uvec4 sizes = uvec4(p.tensors[t].sizes), rest = uvec4(is_shared ? head / p.group : head);
    rest.y = rest.x / sizes.x, rest.z = rest.y / sizes.y, rest.w = rest.z / sizes.z;
    ivec4 terms = ivec4(rest % sizes) * p.tensors[t].strides;
    starts[t] = p.tensors[t].first + terms.x + terms.y + terms.z + terms.w;
  }
}

int place(int t, int row, int column) {
  return starts[t] + row * p.tensors[t].row + column * p.tensors[t].column;
}

bool is_aligned(int t) { return (ALIGNED >> t & 1) != 0; }

vec4 query_four(int query, int i) {
  return q_four(Q_DTYPE, is_aligned(Q), place(Q, query, i), p.tensors[Q].column, p.depth - i);
}

vec4 key_four(int key, int i) {
  vec4 four = k_four(K_DTYPE, is_aligned(K), place(K, key, i), p.tensors[K].column, p.depth - i);
  if (K_DTYPE != INT8) return four;
  return (four - a_float(INT8, place(K_ZEROS, key, 0))) *
         b_float(FLOAT32, place(K_ZEROS + 1, key, 0));
}

vec4 value_four(int key, int i) {
  vec4 four = v_four(V_DTYPE, is_aligned(V), place(V, key, i), p.tensors[V].column, p.width - i);
  if (V_DTYPE != INT8) return four;
  return (four - c_float(INT8, place(V_ZEROS, key, 0))) *
         d_float(FLOAT32, place(V_ZEROS + 1, key, 0));
}

float operand(int term, int query, int key) {
  uint dtype = OPERAND_DTYPES >> 4 * term & 15;
  if (dtype == 0) return p.tensors[TERM + term].number;
  int at = place(TERM + term, query, key);
  return term == 0   ? mask_float(dtype, at)
         : term == 1 ? a_float(FLOAT32, at)
         : term == 2 ? b_float(FLOAT32, at)
         : term == 3 ? c_float(FLOAT32, at)
         : term == 4 ? d_float(FLOAT32, at)
                     : e_float(FLOAT32, at);
}

float score_of(float product, int query, int key) {
  precise float score = product * p.scale;
  [[unroll]] for (int term = 0; term < TERMS; term++) {
    uint operation = OPERATIONS >> 4 * term & 15;
    float x = operand(term, query, key), fill = p.tensors[TERM + term].number;
    score = operation == ADD           ? score + x
            : operation == SUB         ? score - x
            : operation == MUL         ? score * x
            : operation == DIV         ? divide(score, x)
            : operation == MAX         ? max_or_nan(score, x)
            : operation == FILL_IF     ? (x > 0 ? fill : score)
            : operation == FILL_UNLESS ? (x > 0 ? score : fill)
                                       : hyperbolic_tangent(score);
  }
  return score;
}

int keys_seen_by(int query) { return p.keys - p.is_causal * (p.queries - 1 - query); }

// Such a mask rounds the product away, and is the score itself.
bool hides(float mask) { return SKIPS && !is_nan(mask) && mask <= HIDING_MASK; }

// e^(score - largest). While every key so far is masked they weigh 0, and not NaN.
float weight_of(float score, float largest) {
  precise float power = score - (largest == -INFINITY ? 0 : largest);
  return exponential(power);
}

// A running sum, after the largest score has grown.
vec4 rescaled(vec4 sums, float factor) { return SKIPS && factor == 0 ? vec4(0) : sums * factor; }

void store_result(int query, int column, vec4 sums, float total) {
  if (query >= p.queries || column >= p.width) return;
  vec4 four = sums * (total == 0 && !is_nan(total) ? p.for_no_keys : divide(1, total));
  int at = place(Y, query, column);
  if (is_aligned(Y)) {
    y_store_vec4(Y_DTYPE, at, four);
  } else {
    for (int i = 0; i < min(p.width - column, 4); i++) y_store(Y_DTYPE, at + i, four[i]);
  }
}

// A span's result is a quad that begins with its largest score and its total, and then its sums.
int part_at(int row, int span) { return (row * p.spans + span) * (4 + (p.width + 3 & ~3)); }
