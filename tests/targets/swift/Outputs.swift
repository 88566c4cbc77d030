// An output stays right for as long as the app holds it, and is copied only if it must be.
import ExecuTorch

let outputCases: [Case] = [
  ("outputs_outlive_runs_and_module", outputsOutliveRunsAndModule),
  ("outputs_are_not_copied", outputsAreNotCopied),
  ("large_outputs_take_turns", largeOutputsTakeTurns),
  ("outputs_as_inputs", outputsAsInputs),
  ("a_run_while_an_output_is_read", aRunWhileAnOutputIsRead),
  ("writing_to_outputs", writingToOutputs),
  ("state", state),
  ("threads", threads),
]

private func sum(_ module: Module, _ first: Float) throws -> Tensor<Float> {
  try module.forward(matrix(first), matrix(0))[0].tensor()!
}

private func outputsOutliveRunsAndModule() throws {
  var module: Module? = Module(filePath: "methods.pte")
  var sums = try (0..<3).map { try sum(module!, Float($0)) }
  sums.append(Tensor(try sum(module!, 3), shape: [6]))
  expectError(.invalidArgument, "2 inputs") { try module!.forward() }
  sums.append(try sum(module!, 4))
  module!.unload("forward")
  sums.append(try sum(module!, 5))
  module = nil
  expect(sums.map { $0.scalars() }, (0..<6).map { [Float($0), 4, 6, 8, 10, 12] })
}

private func outputsAreNotCopied() throws {
  let module = Module(filePath: "methods.pte")
  let address = { (tensor: Tensor<Float>) in tensor.withUnsafeBytes { $0.baseAddress } }
  let lent = address(try sum(module, 1))
  let held = try sum(module, 2)
  expect(address(held), lent)
  expect(address(try sum(module, 3)), lent)
  expect(address(held) == lent, false)
  let written = try sum(module, 4)
  written.withUnsafeMutableBytes { $0[1] = 0 }
  expect(address(written) == lent, false)
  expect(written.scalars(), [4, 0, 6, 8, 10, 12])
}

private func largeOutputsTakeTurns() throws {
  var module: Module? = Module(filePath: "methods.pte")
  let inputs = (0..<4).map { _ in Tensor<Float>.rand(shape: [1, 3, 64, 64]) }
  let address = { (tensor: Tensor<Float>) in tensor.withUnsafeBytes { $0.baseAddress } }
  var outputs: [Tensor<Float>] = [try module!.execute("any_size", inputs[0])]
  for input in inputs[1...] {
    let lent = address(outputs.last!)
    outputs.append(try module!.execute("any_size", input))
    expect(address(outputs.dropLast().last!), lent)
  }
  outputs.append(try module!.execute("any_size", outputs[2]))
  module = nil
  expect(outputs, inputs + [inputs[2]])
}

private func outputsAsInputs() throws {
  let modules = [Module(filePath: "methods.pte"), Module(filePath: "methods.pte")]
  var total = matrix(0)
  for index in [0, 0, 1, 0, 1, 1] {
    total = try modules[index].forward(total, matrix(1))[0].tensor()!
  }
  expect(total.scalars(), [6, 14, 21, 28, 35, 42])
}

private func aRunWhileAnOutputIsRead() throws {
  var module: Module? = Module(filePath: "methods.pte")
  let noise = { try module!.execute("noise", Tensor<Float>.ones(shape: [64])) as Tensor<Float> }
  let firstNoise = try noise()
  try sum(module!, 1).withUnsafeBytes { first in
    expect(try noise() == firstNoise, false)
    try sum(module!, 2).withUnsafeBytes { second in
      module = nil
      expect([first[0], second[0]], [1, 2])
    }
  }
}

private func writingToOutputs() throws {
  let module = Module(filePath: "ports.pte")
  let input = Tensor<Float>([1, 2])
  let wanted: [[Float]] = [[5, 6], [6, 8], [6, 8], [1, 2]]  // a weight, a sum twice, the input
  for _ in 0..<2 {
    let outputs: [Tensor<Float>] = try module.execute("aliases", input)
    for (index, output) in outputs.enumerated() {
      expect(output.scalars(), wanted[index])
      output.withUnsafeMutableBytes { $0[0] = -1 }
      output.anyTensor.mutableBytes { bytes, _, _ in bytes.storeBytes(of: -2, as: Float.self) }
      expect(output.scalars(), [-2, wanted[index][1]])
    }
    expect(outputs.count, wanted.count)
  }
}

private func state() throws {
  let module = Module(filePath: "counter.pte")
  let step = { try module.forward(Tensor<Float>([1])) as Tensor<Float> }
  let first = try step()
  try step().withUnsafeBytes { second in
    expect([first.scalars()[0], try step().scalars()[0], second[0]], [1, 3, 2])
  }
  module.unload("forward")
  expect(try step().scalars(), [1])
}

private func threads() {
  let module = Module(filePath: "methods.pte")
  DispatchQueue.concurrentPerform(iterations: 4) { thread in
    for first in (0..<2000).map({ Float($0 * 4 + thread) }) {
      expect(try! sum(module, first).scalars(), [first, 4, 6, 8, 10, 12])
    }
  }
}
