// Runs .pte files in a browser or in Node. wick.wasm must lie beside this file.

// The structs of wick.h, as 32-bit WebAssembly lays them out. Most are rows of words.
const VALUE = { bytes: 48, kind: 0, dtype: 4, rank: 8, sizes: 12, strides: 16, data: 20, string: 24, integer: 32, real: 40 };
const ERROR = { bytes: 1024, message: 4 };
const KINDS = ["tensor", "int", "double", "bool", "string", "none"];
const DTYPE_COUNT = 64;
const NO_OPTIMIZE = 1;
const HALF_PRECISION = 4;

// The first dtype of an array is the one that it stands for. Those that JavaScript lacks go as
// their bits, and a complex number as two elements.
const ARRAYS = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array,
  uint32: Uint32Array, int32: Int32Array, uint64: BigUint64Array, int64: BigInt64Array,
  float32: Float32Array, float64: Float64Array,
  float16: Uint16Array, bfloat16: Uint16Array,
  complex32: Uint16Array, complex64: Float32Array, complex128: Float64Array,
};
const arrayOf = (dtype) => ARRAYS[dtype] ?? Uint8Array;
const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

function bytesOf(source, what) {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError(`${what} must be an ArrayBuffer or a typed array`);
}

// One instance's memory. Views are made anew for each use, since growing detaches them.
class Heap {
  constructor(api) { this.api = api; }
  get view() { return new DataView(this.api.memory.buffer); }
  bytes(at, count) { return new Uint8Array(this.api.memory.buffer, at, count); }
  word(at) { return this.view.getUint32(at, true); }
  sizes(at, count) { return Array.from(new BigInt64Array(this.api.memory.buffer, at, count), Number); }

  text(at) {
    const rest = this.bytes(at >>> 0);
    return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
  }

  // The block is added to `blocks`, whose owner frees it.
  put(bytes, blocks = []) {
    const at = bytes.length < 2 ** 32 - 1 ? this.api.malloc(bytes.length + 1) >>> 0 : 0;
    if (!at) throw new RangeError(`out of memory: no room for ${bytes.length} bytes`);
    blocks.push(at);
    this.bytes(at, bytes.length).set(bytes);
    return at;
  }

  putWords(words) { return this.put(bytesOf(Uint32Array.from(words))); }
  putText(text, blocks) { return this.put(new TextEncoder().encode(`${text}\0`), blocks); }
}

// Copies a tensor of any strides, in row-major order.
function gather(heap, at, shape, strides, size) {
  const result = new Uint8Array(product(shape) * size), memory = heap.bytes(0);
  let rank = shape.length, run = size, filled = 0;
  while (rank > 0 && (shape[rank - 1] === 1 || strides[rank - 1] * size === run)) run *= shape[--rank];
  const copy = (dim, from) => {
    if (dim === rank) {
      result.set(memory.subarray(from, from + run), filled);
      filled += run;
    } else {
      for (let i = 0; i < shape[dim]; i++) copy(dim + 1, from + i * strides[dim] * size);
    }
  };
  if (result.length) copy(0, at);
  return result.buffer;
}

class Model {
  #heap;
  #error;
  #session;
  #dtypes;

  constructor(heap, file, data, flags) {
    const { api } = (this.#heap = heap);
    this.#error = heap.put(new Uint8Array(ERROR.bytes));
    this.#dtypes = Array.from({ length: DTYPE_COUNT }, (_, i) => api.wick_dtype_name(i) && heap.text(api.wick_dtype_name(i)));
    const source = (bytes) => [0, heap.put(bytes), bytes.length];
    const options = heap.putWords([40, 0, 0, 0, 1, 0, heap.putWords(data.flatMap(source)), data.length, flags, 0]);
    const handle = heap.putWords([0]);
    this.#check(api.wick_model_load(heap.putWords(source(file)), options, handle, this.#error));
    const model = heap.word(handle);
    this.#check(api.wick_session_open(model, 0, handle, this.#error));
    this.#session = heap.word(handle);

    /** Each method's `inputs` and `outputs` by its name: `{ kind }`, and a tensor's `dtype` and `shape`. */
    this.methods = new Map();
    for (let i = 0, at; (at = api.wick_model_method(model, i) >>> 0); i++) {
      const list = (place) => Array.from({ length: heap.word(place) }, (_, k) => this.#describe(heap.word(place + 4) + k * VALUE.bytes));
      this.methods.set(heap.text(heap.word(at)), { inputs: list(at + 4), outputs: list(at + 12) });
    }
  }

  /** Gives a list of outputs, which are copies. A tensor is `{ data, shape, dtype }`, row-major. */
  run(inputs, method = "forward") {
    if (!Array.isArray(inputs)) throw new TypeError("the inputs must be in an array");
    const heap = this.#heap, { api } = heap, blocks = [], exported = this.methods.get(method)?.inputs ?? [];
    try {
      const values = heap.put(new Uint8Array(inputs.length * VALUE.bytes), blocks);
      for (const [i, input] of inputs.entries()) this.#write(values + i * VALUE.bytes, input, exported[i], `input ${i}`, blocks);
      this.#check(api.wick_session_run(this.#session, heap.putText(method, blocks), values, inputs.length, 0, 0, this.#error));
      const outputs = [];
      for (let at; (at = api.wick_session_output(this.#session, outputs.length) >>> 0); ) outputs.push(this.#read(at));
      return outputs;
    } finally {
      for (const block of blocks) api.free(block);
    }
  }

  /** Returns the model's state, such as a key-value cache, to its first values. */
  reset() { this.#heap.api.wick_session_reset(this.#session); }

  #check(status) {
    if (status !== 0) throw new Error(this.#heap.text(this.#error + ERROR.message));
  }

  #describe(at) {
    const heap = this.#heap, kind = KINDS[heap.word(at + VALUE.kind)];
    if (kind !== "tensor") return { kind };
    const shape = heap.sizes(heap.word(at + VALUE.sizes), heap.word(at + VALUE.rank));
    return { kind, dtype: this.#dtypes[heap.word(at + VALUE.dtype)], shape };
  }

  #read(at) {
    const heap = this.#heap, { kind, dtype, shape } = this.#describe(at);
    const integer = heap.view.getBigInt64(at + VALUE.integer, true);
    if (kind === "int") return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
    if (kind === "double") return heap.view.getFloat64(at + VALUE.real, true);
    if (kind === "bool") return integer !== 0n;
    if (kind === "string") return heap.text(heap.word(at + VALUE.string));
    if (kind === "none") return null;
    const strides = heap.sizes(heap.word(at + VALUE.strides), shape.length);
    const size = heap.api.wick_dtype_size(heap.word(at + VALUE.dtype));
    return { data: new (arrayOf(dtype))(gather(heap, heap.word(at + VALUE.data), shape, strides, size)), shape, dtype };
  }

  #write(at, input, exported, what, blocks) {
    const heap = this.#heap, set = (field, word) => heap.view.setUint32(at + field, word, true);
    const isWhole = typeof input === "bigint" || (Number.isInteger(input) && exported?.kind !== "double");
    const kinds = { number: "double", boolean: "bool", string: "string" };
    const kind = input === null ? "none" : isWhole ? "int" : (kinds[typeof input] ?? "tensor");
    set(VALUE.kind, KINDS.indexOf(kind));
    if (isWhole && BigInt.asIntN(64, BigInt(input)) !== BigInt(input)) throw new RangeError(`${what} does not fit in 64 bits`);
    if (isWhole || kind === "bool") heap.view.setBigInt64(at + VALUE.integer, BigInt(input), true);
    if (kind === "double") heap.view.setFloat64(at + VALUE.real, input, true);
    if (kind === "string") set(VALUE.string, heap.putText(input, blocks));
    if (kind !== "tensor") return;

    const { data, shape } = input ?? {};
    const own = Object.keys(ARRAYS).find((name) => data instanceof ARRAYS[name]), dtype = input?.dtype ?? own;
    if (!own || !Array.isArray(shape) || !shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
      throw new TypeError(`${what} must be { data: a typed array, shape: a list of sizes }`);
    }
    const code = typeof dtype === "string" ? this.#dtypes.indexOf(dtype) : -1;
    if (code < 0 || !(data instanceof arrayOf(dtype))) throw new TypeError(`${what} is a ${data.constructor.name}, which cannot hold ${dtype}`);
    const needed = (product(shape) * heap.api.wick_dtype_size(code)) / data.BYTES_PER_ELEMENT;
    if (data.length !== needed) throw new RangeError(`${what} has ${data.length} elements, but its shape [${shape}] needs ${needed}`);
    set(VALUE.dtype, code);
    set(VALUE.rank, shape.length);
    set(VALUE.sizes, heap.put(bytesOf(BigInt64Array.from(shape, BigInt)), blocks));
    set(VALUE.data, heap.put(bytesOf(data), blocks));
  }
}

async function compile(url) {
  if (url.protocol === "file:") return WebAssembly.compile(await (await import("node:fs/promises")).readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

let compiled;

/**
 * Loads the contents of a .pte file, and of the .ptd files in `data`. Each model has a memory of its
 * own, which the garbage collector frees.
 */
export async function load(file, { data = [], optimize = true, precision = "exact" } = {}) {
  if (precision !== "exact" && precision !== "half") throw new TypeError(`precision is ${JSON.stringify(precision)}, but must be "exact" or "half"`);
  const files = [bytesOf(file, "the model"), data.map((each) => bytesOf(each, "each of data"))];
  compiled ??= await compile(new URL("wick.wasm", import.meta.url));
  // The C library links a few system calls. All that Wick asks for is the environment: it is empty.
  const system = Object.fromEntries(WebAssembly.Module.imports(compiled).map(({ name }) => [name, () => {
    throw new Error(`wick.wasm called ${name}`);
  }]));
  system.environ_sizes_get = (count, size) => {
    for (const at of [count, size]) heap.view.setUint32(at, 0, true);
    return 0;
  };
  const { exports } = await WebAssembly.instantiate(compiled, { wasi_snapshot_preview1: system });
  const heap = new Heap(exports);
  exports._initialize();
  return new Model(heap, ...files, (optimize ? 0 : NO_OPTIMIZE) | (precision === "half" ? HALF_PRECISION : 0));
}
