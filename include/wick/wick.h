// Wick runs the .pte files that ExecuTorch's exporter writes.
//
// Load a model once, open a session on it for each thread, and run.
//
// Errors: a function that can fail returns WICK_OK or a code, and writes the cause to `error`
// unless that is NULL. The library never aborts, exits or prints.
//
// Threads: a loaded model never changes, so any number of threads may use it at once. A session
// belongs to one thread at a time. Models and sessions share no hidden state. All threads of a run
// follow its caller's rounding and flush-to-zero mode; a load does not depend on that mode.
//
// Structs that begin with `size` may grow in later releases: set it to the struct's sizeof, and
// zero every field you do not use.
#ifndef WICK_WICK_H
#define WICK_WICK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WICK_VERSION "0.1.0"

#if defined(_WIN32) && defined(WICK_EXPORTS)  // set while a DLL is built
#define WICK_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define WICK_API __attribute__((visibility("default")))
#else
#define WICK_API
#endif

// The WICK_VERSION that the library was built with.
WICK_API const char *wick_version(void);

typedef int32_t wick_status;
enum {
  WICK_OK = 0,
  WICK_BAD_ARGUMENT = 1,   // an input, an option, or a value that an operator refuses
  WICK_BAD_FILE = 2,       // not a .pte file, or a damaged one
  WICK_UNSUPPORTED = 3,    // a sound file that needs an operator or a feature that Wick lacks
  WICK_OUT_OF_MEMORY = 4,  // the allocator refused, or the buffer or the limit is too small
  WICK_IO_ERROR = 5,       // a file could not be read, or changed meanwhile
  WICK_CANCELLED = 6,      // `should_cancel` said so
  WICK_GPU_ERROR = 7,      // there is no GPU that Wick can use, or it was lost
};

typedef struct wick_error {
  wick_status status;
  char message[1020];  // one line, with no control characters
} wick_error;

// Element types, numbered as in PyTorch.
typedef int32_t wick_dtype;
enum {
  WICK_UINT8 = 0,
  WICK_INT8 = 1,
  WICK_INT16 = 2,
  WICK_INT32 = 3,
  WICK_INT64 = 4,
  WICK_FLOAT16 = 5,
  WICK_FLOAT32 = 6,
  WICK_FLOAT64 = 7,
  WICK_COMPLEX32 = 8,
  WICK_COMPLEX64 = 9,
  WICK_COMPLEX128 = 10,
  WICK_BOOL = 11,
  WICK_BFLOAT16 = 15,
  WICK_FLOAT8_E5M2 = 23,
  WICK_FLOAT8_E4M3FN = 24,
  WICK_FLOAT8_E5M2FNUZ = 25,
  WICK_FLOAT8_E4M3FNUZ = 26,
  WICK_UINT16 = 27,
  WICK_UINT32 = 28,
  WICK_UINT64 = 29,
};

// PyTorch's name for a dtype, such as "float32", or NULL for an unknown one.
WICK_API const char *wick_dtype_name(wick_dtype dtype);

// Bytes per element, or 0 for an unknown dtype.
WICK_API size_t wick_dtype_size(wick_dtype dtype);

typedef int32_t wick_kind;
enum {
  WICK_KIND_TENSOR = 0,
  WICK_KIND_INT = 1,
  WICK_KIND_DOUBLE = 2,
  WICK_KIND_BOOL = 3,
  WICK_KIND_STRING = 4,
  WICK_KIND_NONE = 5,
  WICK_KIND_LIST = 6,  // only as an operator's argument; see op.h
};

// An input or an output. It owns nothing that it points to.
typedef struct wick_value {
  wick_kind kind;
  wick_dtype dtype;
  size_t rank;             // at most 16
  const int64_t *sizes;    // in PyTorch's order, whatever the layout
  const int64_t *strides;  // in elements, of any sign; NULL means row-major
  void *data;              // aligned for its element type; 64-byte alignment is fastest
  const char *string;      // WICK_KIND_STRING
  int64_t integer;         // WICK_KIND_INT and WICK_KIND_BOOL
  double real;             // WICK_KIND_DOUBLE
} wick_value;

// A file: its path, or else its contents. A path is UTF-8 on Windows.
//
// A file is read during the call, and may then be changed or removed. Its bytes lie in pages from
// the system, never in a heap, a buffer or an allocator's blocks, and a weight's go back as soon as
// it is packed.
//
// Contents are not copied, and must stay as they are until the model is closed. They may lie at any
// address, but weights that are misaligned as a result are copied; 16-byte alignment avoids that.
typedef struct wick_source {
  const char *path;
  const void *bytes;
  size_t byte_count;
} wick_source;

// Wick aligns blocks itself, and calls these only on the thread that called Wick.
typedef struct wick_allocator {
  size_t size;
  void *context;
  void *(*allocate)(void *context, size_t bytes);  // NULL when there is no room
  void (*release)(void *context, void *block, size_t bytes);
} wick_allocator;

typedef void wick_task(void *job, size_t task, size_t worker);

// Runs Wick's work on the caller's threads, in place of the built-in pool.
typedef struct wick_thread_hook {
  size_t size;
  void *context;
  size_t workers;  // 1 to 256
  // Calls `task` once for each index below `task_count`, and returns when all are done. `worker`
  // is below `workers`, and no two calls that overlap in time may be given the same one.
  void (*run)(void *context, wick_task *task, void *job, size_t task_count);
  // Optional: called around each load or run, so that workers need wake only once.
  void (*begin)(void *context);
  void (*end)(void *context);
} wick_thread_hook;

enum {
  WICK_NO_OPTIMIZE = 1,  // run the operators as exported, and read weights where they lie
  // Map files in place of reading them. Weights that no run reads then take no memory, and
  // processes share those that are not packed. But a file must not be written until the model is
  // closed, or runs give wrong answers or raise SIGBUS.
  WICK_MMAP = 2,
  // Trade exactness for speed and memory: weights and KV caches may be kept in 16 bits, and
  // products may round their inputs to that. Sums, norms and softmax stay float32, and so does the
  // range. It has no effect with WICK_NO_OPTIMIZE.
  WICK_HALF_PRECISION = 4,
};

struct wick_operator;
typedef struct wick_gpu wick_gpu;

// For loading a model or opening a session. NULL gives all the defaults.
typedef struct wick_options {
  size_t size;
  // Memory comes from `buffer` if it is set, else from `allocator`, else from the system. Each
  // model and each session needs a buffer of its own until it is closed; any alignment will do.
  void *buffer;
  size_t buffer_size;
  const wick_allocator *allocator;
  // Work runs on `thread_hook` if it is set, else on a pool of `threads` threads, the calling one
  // included: at most 256, and 0 means one for each CPU that the process may use, little cores
  // apart. Results do not depend on the count. The pool survives fork. Its stacks come from the
  // system, and a build without one uses the calling thread alone.
  size_t threads;
  const wick_thread_hook *thread_hook;
  // For loading only.
  const wick_source *data;  // the .ptd files that hold the model's external weights
  size_t data_count;
  size_t flags;
  // For loading, or for opening a caller: operators of your own (op.h), which come before the
  // built-in ones and are tried in order. NULL ends each list, and the list of lists.
  const struct wick_operator *const *const *op_lists;
  // The most bytes that this model, session or caller may hold at once; 0 sets no limit. The files'
  // own bytes do not count. No tensor may be larger either, even one that repeats its elements.
  size_t memory_limit;
  // Optional: returning nonzero ends the load or the run with WICK_CANCELLED. It is called on the
  // thread that called Wick, before each step and some 20 times a second within a long one.
  int (*should_cancel)(void *cancel_context);
  void *cancel_context;
  // For loading, or for opening a caller: caps the instruction set. It is "scalar", then "avx2",
  // "avxvnni" or "avx512" on x86, and "neon", "dotprod" or "i8mm" on Arm. NULL takes the cap from
  // the environment variable WICK_CPU, if that is set.
  const char *cpu;
  wick_gpu *gpu;  // for loading: from vulkan.h, or NULL for the CPU alone
} wick_options;

// The values of `cpu` that select different kernels on this CPU, plainest first. Then NULL.
WICK_API const char *wick_cpu_choice(size_t index);

// How many threads `threads = 0` stands for.
WICK_API size_t wick_default_threads(void);

typedef struct wick_model wick_model;

// Checks the file, and compiles all its methods for this CPU. On failure `*model` is NULL.
// A method that Wick cannot run gets a `refusal`. The load fails with the first of those if no
// method that computes anything is left.
WICK_API wick_status wick_model_load(const wick_source *source, const wick_options *options,
                                     wick_model **model, wick_error *error);

// Gives the `buffer_size` that is enough to load the model, and to open and run a session, with
// these options. No memory is taken for packed weights or activations. The graph itself is built
// in the memory that `options` names, which is all free again on return.
WICK_API wick_status wick_model_measure(const wick_source *source, const wick_options *options,
                                        size_t *model_bytes, size_t *session_bytes,
                                        wick_error *error);

// Close a model's sessions first. NULL is ignored.
WICK_API void wick_model_close(wick_model *model);

// An input or an output in the file's own memory plan. Wick does not follow that plan, but the
// lifetimes of ExecuTorch's API depend on it.
typedef struct wick_port_plan {
  int32_t has_memory;  // 0 for a scalar, or a tensor whose memory ExecuTorch takes from the caller
  int32_t input;       // for an output: the input whose last value it is, or -1
} wick_port_plan;

// A method as exported. Its tensors have no data, dynamic sizes stand at their upper bounds, and
// strides give the exported layout, in which an input is read without a copy.
typedef struct wick_method {
  const char *name;
  size_t input_count;
  const wick_value *inputs;
  size_t output_count;
  const wick_value *outputs;
  // For each input and output: 1 if it is a tensor that may be smaller than its bound.
  const uint8_t *dynamic_inputs, *dynamic_outputs;
  // The mutable buffers that the file names, as it does with emit_mutable_buffer_names=True.
  size_t state_count;
  const char *const *state_names;
  // For each delegate, the back end that it was lowered to, such as "XnnpackBackend".
  size_t backend_count;
  const char *const *backends;
  const wick_error *refusal;  // what a run of it fails with, or NULL if Wick can run it
  const wick_port_plan *input_plans, *output_plans;
} wick_method;

// Checks one input as a run does, for a method from wick_model_method.
WICK_API wick_status wick_method_check_input(const wick_method *method, size_t index,
                                             const wick_value *value, wick_error *error);

// The methods in file order, then NULL. They live as long as the model.
WICK_API const wick_method *wick_model_method(const wick_model *model, size_t index);

// The instruction set that the model's float kernels use, such as "avx2".
WICK_API const char *wick_model_cpu(const wick_model *model);

// Nonzero if a session's runs depend on those before.
WICK_API int wick_model_has_state(const wick_model *model);

typedef struct wick_session wick_session;

// A session holds the memory of a run, and shares the model's weights. On failure `*session` is
// NULL.
WICK_API wick_status wick_session_open(const wick_model *model, const wick_options *options,
                                       wick_session **session, wick_error *error);

// Opens a session that runs only `method`, so that its outputs outlast the runs of other methods.
// It has the threads and `should_cancel` of `parent`, and its state too if `shares_state` is not 0.
// Close it before `parent`, and run only one of the sessions that share these at a time.
WICK_API wick_status wick_session_open_method(wick_session *parent, const char *method,
                                              int shares_state, const wick_options *options,
                                              wick_session **session, wick_error *error);

// NULL is ignored.
WICK_API void wick_session_close(wick_session *session);

// Returns the model's mutable buffers, such as a key-value cache, to their first values. Each
// session has its own, which last from run to run. NULL is ignored.
WICK_API void wick_session_reset(wick_session *session);

// Gives the mutable buffer of `method` that has this name. Its elements are the session's own: they
// are read-only, change with each run, and live until its close. On a GPU, ask again after a run.
// With WICK_HALF_PRECISION a KV
// cache may have a narrower dtype than in the file.
WICK_API wick_status wick_session_state(wick_session *session, const char *method, const char *name,
                                        wick_value *state, wick_error *error);

// Copies `value` into that buffer. It has the dtype and shape that wick_session_state gives.
WICK_API wick_status wick_session_set_state(wick_session *session, const char *method,
                                            const char *name, const wick_value *value,
                                            wick_error *error);

// For each input and output of `method`, sets bit d of its entry if size d is dynamic. Either list
// may be NULL. A file marks only whole tensors, so smaller sizes are tried on the operators' shape
// rules, at the cost of planning a run for each. A size that they cannot settle counts as dynamic.
WICK_API wick_status wick_session_dynamic_sizes(wick_session *session, const char *method,
                                                uint32_t *inputs, uint32_t *outputs,
                                                wick_error *error);

// How many threads a run uses, the calling one included.
WICK_API size_t wick_session_threads(const wick_session *session);

// Restarts the numbers that random operators draw. A new session has seed 0.
WICK_API void wick_session_seed(wick_session *session, uint64_t seed);

// Runs `method`, or "forward" if that is NULL. A run with the shapes of the one before allocates
// nothing. The session stays usable after a failure.
//
// Inputs are only read, and only during the call. They may be the outputs of the session's last
// run, of any method, and are then not copied: the session takes a second workspace, beyond what
// wick_model_measure gives, and runs in the one that they do not lie in. Their elements then stay
// as they are, for later runs too, until another run's outputs are given as inputs.
//
// To receive outputs in your own buffers, pass `buffer_count` values in `buffers`: entry i has
// output i's dtype and shape and any strides but 0, or NULL data to skip that output. Buffers are
// written only once the run has succeeded, and may overlap inputs.
WICK_API wick_status wick_session_run(wick_session *session, const char *method,
                                      const wick_value *inputs, size_t input_count,
                                      const wick_value *buffers, size_t buffer_count,
                                      wick_error *error);

// Says that a tensor input stays the same over the coming runs of `method`, as an encoder's output
// does for its decoder. The session copies `value`, which may be one of its own outputs, and
// computes what depends only on held inputs once. Runs then give WICK_KIND_NONE in its place. A
// NULL `value` releases the input, and so does running out of memory. This takes memory beyond
// what wick_model_measure gives.
WICK_API wick_status wick_session_hold(wick_session *session, const char *method, size_t index,
                                       const wick_value *value, wick_error *error);

// The last run's outputs in order, then NULL; only NULL if it failed. A tensor is dense and
// row-major, unless it was exported in another layout: see its `strides`, which are always set.
// Outputs are read-only, and live until the session's next run or its close.
WICK_API const wick_value *wick_session_output(const wick_session *session, size_t index);

// Nonzero if that output is a tensor that may be changed after all, since each run writes it anew.
// It may still overlap another output.
WICK_API int wick_session_output_is_writable(const wick_session *session, size_t index);

// One step of a run. It may do the work of several of the file's operators.
typedef struct wick_step_info {
  size_t index;              // among its method's steps; a step in a loop comes more than once
  const char *op;            // what runs, such as "wick::conv"
  const char *exported;      // the operator in the file that it stands for
  const char *const *fused;  // the others whose work it does
  size_t fused_count;
  int32_t instruction;       // in the file
  wick_value input, output;  // the first of each
  double multiplies;         // multiply-adds
  double bytes;              // of its arguments, packed weights and outputs
  double nanoseconds;
  int32_t is_on_gpu;  // and then timed by the GPU, and reported once its commands have run
} wick_step_info;

typedef void wick_step_report(void *context, const wick_step_info *step);

// Times each step of the coming runs, and reports it on the calling thread as soon as it is done.
// The names live as long as the model, and the rest until `report` returns. It may not use the
// session. A NULL `report` ends this.
WICK_API void wick_session_profile(wick_session *session, wick_step_report *report, void *context);

#ifdef __cplusplus
}
#endif

#endif
