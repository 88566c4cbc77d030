import ExecuTorch

let moduleCases: [Case] = [
  ("eager", eager),
  ("loading", loading),
  ("metadata", metadata),
  ("every_kind", everyKind),
  ("bad_inputs", badInputs),
  ("set_inputs_and_outputs", setInputsAndOutputs),
  ("log", log),
]

func matrix(_ first: Float) -> Tensor<Float> { Tensor([first, 2, 3, 4, 5, 6], shape: [2, 3]) }

/// Python compares the output with PyTorch's.
private func eager() throws {
  let module = Module(filePath: "network.pte")
  let input = Tensor<Float>(
    data: try Data(contentsOf: URL(fileURLWithPath: "input.bin")),
    shape: try module.methodMetadata("forward").inputTensorMetadata[0]!.shape)
  let output = try Tensor<Float>(module.forward(input))
  try output.withUnsafeBytes { try Data(buffer: $0).write(to: URL(fileURLWithPath: "output.bin")) }
}

private func loading() throws {
  let input = Tensor<Float>([1, 2, 3], shape: [1, 3])
  let data = try FileManager.default.contentsOfDirectory(atPath: "external/")
    .filter { $0.hasSuffix(".ptd") }.map { "external/" + $0 }
  for mode in [ModuleLoadMode.file, .mmap] {
    let module = Module(filePath: "external/linear.pte", dataFilePaths: data, loadMode: mode)
    expect([module.isLoaded(), module.unload("forward")], [false, false])
    expect(try module.forward(input), Tensor<Float>([13], shape: [1, 1]))
    expect([module.isLoaded("forward"), module.unload("forward")], [true, true])
    expect([module.isLoaded(), module.isLoaded("forward")], [true, false])
  }
  let methods = Module(filePath: "methods.pte")
  try ["count", "forward"].forEach(methods.load)
  methods.unload("forward")
  expect(try methods.execute("count"), 7)
  expectError(.accessFailed, "absent.pte") { try Module(filePath: "absent.pte").load() }
  expectError(.invalidProgram, ".pte") { try Module(filePath: "input.bin").load() }
  do {
    try Module(filePath: "xnnpack.pte").load("backward")
    fail("no error")
  } catch ErrorCode.invalidArgument {}
}

private func metadata() throws {
  let module = Module(filePath: "methods.pte")
  expect(try module.methodNames().isSuperset(of: ["forward", "rows", "count"]), true)
  let scalars = try module.methodMetadata("scalars")
  expect(scalars.inputValueTags, [.tensor, .integer, .double, .boolean])
  expect(Array(scalars.inputTensorMetadata.keys), [0])
  let picture = try module.methodMetadata("channels_last").outputTensorMetadata[0]!
  expect([picture.shape, picture.dimensionOrder], [[1, 3, 24, 32], [0, 2, 3, 1]])
  expect(try module.methodMetadata("bfloat16").inputTensorMetadata[0]?.dataType, .bFloat16)
  let lowered = try Module(filePath: "xnnpack.pte").methodMetadata("forward")
  expect(lowered.backendNames, ["XnnpackBackend"])
}

private func everyKind() throws {
  let module = Module(filePath: "methods.pte")
  let types: [String: DataType] = [
    "uint8": .byte, "int8": .char, "int16": .short, "int32": .int, "int64": .long, "bool": .bool,
    "float16": .half, "bfloat16": .bFloat16, "float32": .float, "float64": .double,
  ]
  for (name, type) in types {
    let input = Tensor(Array(0..<24), shape: [2, 3, 4]).anyTensor.copy(to: type)
    expect(try module.execute(name, input), input)
  }
  for rows in [9, 0, 2] {
    let input = Tensor<Float>.rand(shape: [rows, 4])
    expect(try module.execute("rows", input), input)
  }
  let picture = Tensor<Float>.rand(shape: [1, 3, 24, 32], strides: [2304, 1, 96, 3])
  expect(try module.execute("channels_last", picture), picture)
  expect(try module.execute("rank0", Tensor<Float>(2)), Tensor<Float>(2))
  let scaled: Tensor<Float> = try module.execute("scalars", matrix(1), -3, 0.5, true)
  expect(scaled.scalars()[5], -17.5)
  expect(try module.execute("count"), 7)
  expect(try module.execute("ratio"), 0.25)
  expect(try module.execute("flag"), true)
  expect(try module.execute("name"), "a\u{1b}[2Jb")
}

private func badInputs() throws {
  let module = Module(filePath: "methods.pte")
  expectError(.invalidArgument, "forward needs 2 inputs, but got 1") {
    try module.forward(matrix(1))
  }
  expectError(.invalidArgument, "float64") {
    try module.forward(matrix(1), matrix(1).copy(to: Double.self))
  }
  expectError(.invalidArgument, "input 0") {
    try module.execute("rows", Tensor<Float>.ones(shape: [10, 4]))
  }
  expectError(.invalidArgument, "input 1") { try module.forward(matrix(1), "two") }
  expectError(.invalidArgument, "64-bit") { try module.forward(matrix(1), UInt64.max) }
  expectError(.invalidArgument, "zero") { try module.execute("remainder", Tensor([1, 1])) }
  expectError(.invalidArgument, "no method back") { try module.execute("back") }
  expectError(.invalidType, "2 values") { try module.forward(matrix(1), matrix(1)) as Value }
  expect(try module.forward(matrix(1), matrix(2)).count, 2)
}

private func setInputsAndOutputs() throws {
  let module = Module(filePath: "methods.pte")
  let firsts = { (outputs: [Tensor<Float>]) in outputs.map { $0.scalars()[0] } }
  let second = matrix(5)
  try module.setInput(second, at: 1)
  second.withUnsafeMutableBytes { $0[0] = 100 }
  expectError(.invalidArgument, "input 0 of forward is neither") { try module.forward() }
  expect(firsts(try module.forward(matrix(2))), [7, 10])
  let product = Tensor<Float>.zeros(shape: [2, 3])
  try module.setOutput(product, at: 1)
  try module.setInputs(matrix(3), matrix(4))
  expect(firsts(try module.forward() + [product]), [7, 12, 12])
  expectError(.invalidArgument, "no input -1") { try module.setInput(second, at: -1) }
  expectError(.invalidArgument, "needs 2 inputs") { try module.setInputs(second) }
  expectError(.invalidArgument, "no output 2") { try module.setOutput(product, at: 2) }
  expectError(.invalidArgument, "holds [2, 3]") { try module.setOutput(Tensor<Float>([1])) }
  module.unload("forward")
  expectError(.invalidArgument, "but got 0") { try module.forward() }
}

private final class Sink: LogSink {
  let arrived = DispatchSemaphore(value: 0)
  var levels: [LogLevel] = []

  deinit { Log.shared.remove(sink: self) }

  func log(level: LogLevel, timestamp: TimeInterval, filename: String, line: UInt, message: String)
  {
    if message.contains(".pte") { levels.append(level) }
    arrived.signal()
  }
}

private func log() throws {
  try Module(filePath: "xnnpack.pte").load()
  let sink = Sink()
  Log.shared.add(sink: Sink())
  Log.shared.add(sink: sink)
  try? Module(filePath: "absent.pte").load()
  for _ in 0..<2 { sink.arrived.wait() }
  expect(sink.levels, [.info, .error])
}
