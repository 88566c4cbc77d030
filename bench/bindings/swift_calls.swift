// Times a model of one float input through the C API and through the package, in turns.
import CWick
import ExecuTorch

let path = CommandLine.arguments[1]
let module = Module(filePath: path)
let shape = try module.methodMetadata("forward").inputTensorMetadata[0]!.shape
let tensor = Tensor<Float>.ones(shape: shape)

var source = wick_source(path: strdup(path), bytes: nil, byte_count: 0)
var model: OpaquePointer?
var session: OpaquePointer?
precondition(wick_model_load(&source, nil, &model, nil) == WICK_OK)
precondition(wick_session_open(model, nil, &session, nil) == WICK_OK)
var input = wick_model_method(model, 0).pointee.inputs[0]
input.data = tensor.withUnsafeMutableBytes { UnsafeMutableRawPointer($0.baseAddress) }

var held: Tensor<Float>?
let calls: [() throws -> Float] = [
  {
    precondition(wick_session_run(session, "forward", &input, 1, nil, 0, nil) == WICK_OK)
    return wick_session_output(session, 0).pointee.data.load(as: Float.self)
  },
  { try Tensor<Float>(module.forward(tensor)).withUnsafeBytes { $0[0] } },
  {  // the last output is still held during this run
    held = try module.forward(tensor)
    return held!.withUnsafeBytes { $0[0] }
  },
]

let repeats = max(2, 200_000 / (tensor.count + 1000))
var best = calls.map { _ in Double.infinity }
for _ in 0..<500 {
  for (index, call) in calls.enumerated() {
    _ = try call()
    let start = DispatchTime.now().uptimeNanoseconds
    for _ in 0..<repeats where try call() != 1 { fatalError("the answer is wrong") }
    let microseconds = Double(DispatchTime.now().uptimeNanoseconds - start) / 1000
    best[index] = min(best[index], microseconds / Double(repeats))
  }
}
let format =
  "%8ld elements: C takes %.2f us, and Swift adds %.2f, or %.2f with the last output held"
print(String(format: format, tensor.count, best[0], best[1] - best[0], best[2] - best[0]))
