// An input is read and changed as its export says.
import ExecuTorch

let inputCases: [Case] = [
  ("channels_last_inputs", channelsLastInputs),
  ("unplanned_inputs", unplannedInputs),
  ("planned_inputs", plannedInputs),
  ("changed_inputs_keep_their_order", changedInputsKeepTheirOrder),
  ("read_only_inputs", readOnlyInputs),
]

private let channelsLast = [0, 2, 3, 1]

private func picture(width: Int = 3, order: [Int] = []) -> Tensor<Float> {
  Tensor((0..<4 * width).map(Float.init), shape: [1, 2, 2, width], dimensionOrder: order)
}

private func channelsLastInputs() throws {
  let module = Module(filePath: "ports.pte")
  let planes: [Int: [Float]] = [
    3: [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11], 2: [0, 2, 4, 6, 1, 3, 5, 7],
  ]
  for (width, wanted) in planes {
    for order in [[], [0, 1, 2, 3], channelsLast] {
      let input = picture(width: width, order: order)
      try module.setInput(input, for: "planes")
      let calls: [[Tensor<Float>]] = [
        try module.execute("planes", input), try module.execute("planes"),
      ]
      for outputs in calls {
        expect(outputs.map { $0.scalars() }, [input.scalars().map { 2 * $0 }, wanted])
        expect(outputs[0].dimensionOrder, channelsLast)
      }
      expect(input, picture(width: width, order: order))
    }
  }
  expectError(.invalidArgument, "input 0") { try module.execute("planes", matrix(1)) }
  expectError(.invalidArgument, "input 0") { try module.execute("planes", 1) }
  expectError(.invalidArgument, "but got 0") {
    try Module(filePath: "ports.pte").execute("planes")
  }
}

private func unplannedInputs() throws {
  let module = Module(filePath: "ports.pte")
  var numbers: [Float] = [1, 2]
  let (total, step) = (Tensor(&numbers), Tensor<Float>([10, 20]))
  let first: [Tensor<Float>] = try module.execute("unplanned", total, step)
  expect([numbers, step.scalars()], [[11, 22], [10, 20]])
  expect(first.map { $0.scalars() }, [[11, 22], [22, 44]])
  expectError(.invalidArgument, "input 1") { try module.execute("unplanned", total, matrix(1)) }
  try module.setInputs(total, step, for: "unplanned")
  step.withUnsafeMutableBytes { $0[0] = 100 }
  for _ in 0..<2 { _ = try module.execute("unplanned") }
  expect(total.scalars(), [211, 62])
  _ = try module.execute("unplanned", first[1], step)
  expect(first.map { $0.scalars() }, [[11, 22], [122, 64]])
  withExtendedLifetime(numbers) {}
}

private func plannedInputs() throws {
  let module = Module(filePath: "ports.pte")
  let (total, step) = (Tensor<Float>([1, 2]), Tensor<Float>([10, 20]))
  expect(try module.execute("planned", total, step)[0].tensor(), Tensor<Float>([11, 22]))
  try module.setInputs(total, step, for: "planned")
  _ = try module.execute("planned")
  expect(try module.execute("planned")[0].tensor(), Tensor<Float>([21, 42]))
  expect(total.scalars(), [1, 2])
}

private func changedInputsKeepTheirOrder() throws {
  let module = Module(filePath: "ports.pte")
  let wanted: [Float] = [100, 201, 102, 203, 104, 205, 106, 207, 108, 209, 110, 211]
  let step = Tensor<Float>([100, 200], shape: [1, 2, 1, 1])
  let calls = [("brighten", channelsLast), ("brighten_last", channelsLast), ("brighten_last", [])]
  for (method, order) in calls {
    let input = picture(order: order)
    _ = try module.execute(method, input, step)
    expect(input.scalars(), wanted)
  }
}

private func readOnlyInputs() throws {
  let page = mmap(nil, 8, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)!
  let outputs: [Tensor<Float>] = try Module(filePath: "ports.pte")
    .execute("aliases", Tensor<Float>(bytesNoCopy: page, shape: [2]))
  expect(outputs.map { $0.scalars() }, [[5, 6], [5, 6], [5, 6], [0, 0]])
}
