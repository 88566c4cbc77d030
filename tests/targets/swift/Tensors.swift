import ExecuTorch

typealias Case = (String, () throws -> Void)

let tensorCases: [Case] = [
  ("tensors_share_or_copy", tensorsShareOrCopy),
  ("layouts", layouts),
  ("resizing", resizing),
  ("casts", casts),
  ("makers", makers),
  ("values", values),
]

/// Each stops the app, since ExecuTorch's signatures cannot throw.
let misuses: [Case] = [
  ("misuse_count", { _ = Tensor<Float>([1, 2, 3], shape: [2, 2]) }),
  ("misuse_data", { _ = Tensor<Float>(data: Data(count: 15), shape: [4]) }),
  ("misuse_strides", { _ = Tensor<Float>([1, 2, 3, 4], shape: [2, 2], strides: [4, 1]) }),
  ("misuse_view", { _ = Tensor(Tensor<Float>([1, 2]), shape: [3]) }),
  ("misuse_tag", { _ = Value(0.5).integer }),
]

private func tensorsShareOrCopy() {
  var numbers: [Float] = [1, 2, 3, 4, 5, 6]
  let shared = Tensor(&numbers, shape: [2, 3])
  defer { withExtendedLifetime(numbers) {} }
  let (copied, view, clone) = (Tensor(numbers), Tensor(shared, shape: [3, 2]), shared.copy())
  let fromData = Tensor<Float>(data: numbers.withUnsafeBytes { Data($0) }, shape: [6])
  view.withUnsafeMutableBytes { $0[0] = 9 }
  expect([shared.scalars(), view.scalars()], [numbers, [9, 2, 3, 4, 5, 6]])
  expect([copied, clone, fromData].map { $0.scalars()[0] }, [1, 1, 1])
  expect([copied == fromData, copied == clone, shared == Tensor(shared)], [true, false, true])
  expect(Set([copied.anyTensor, fromData.anyTensor, copied.anyTensor.copy()]).count, 1)
  expect(Tensor<Int>([]).shape, [0])
  expect(Tensor(true).shape, [])
}

private func layouts() {
  let zeros = [Int32](repeating: 0, count: 24)
  expect(Tensor(zeros, shape: [1, 2, 3, 4]).strides, [24, 12, 4, 1])
  expect(Tensor(zeros, shape: [1, 2, 3, 4], dimensionOrder: [0, 2, 3, 1]).strides, [24, 1, 8, 2])
  let grey = Tensor(zeros, shape: [2, 1, 3, 4], strides: [12, 1, 4, 1])
  expect(
    [grey, .ones(like: grey), grey.copy()].map(\.dimensionOrder),
    [[Int]](repeating: [0, 2, 3, 1], count: 3))
}

private func resizing() throws {
  let tensor = Tensor([1, 2, 3, 4, 5, 6], shape: [3, 2])
  try tensor.resize(to: [1, 4])
  expect([tensor.strides, tensor.scalars()], [[4, 1], [1, 2, 3, 4]])
  try tensor.resize(to: [6, 1])
  expectError(.notSupported, "room for 6 elements") { try tensor.resize(to: [.max, .max]) }
  expectError(.notSupported, "keeps its rank") { try tensor.resize(to: [6]) }
  expectError(.notSupported, "negative") { try tensor.resize(to: [-2, -3]) }
  expectError(.notSupported, "static") {
    try Tensor([1, 2], shapeDynamism: .static).resize(to: [1])
  }
  expect(tensor.shape, [6, 1])
}

private func casts() {
  let tensor = Tensor<Float>([-1.7, 0, 2049, 0.1])
  expect(tensor.copy(to: Int16.self).scalars(), [-1, 0, 2049, 0])
  expect(tensor.copy(to: Bool.self).scalars(), [true, false, true, true])
  let halves = tensor.anyTensor.copy(to: .half)
  expect(Tensor<Float>(halves.copy(to: .float)).scalars(), [-1.7001953, 0, 2048, 0.099975586])
  expect(halves.description.hasSuffix("[-1.7001953, 0.0, 2048.0, 0.099975586]}"), true)
  expect(Tensor<UInt64>([.max]).description.contains("\(UInt64.max)"), true)
  expect(Tensor<Float>([]).copy(to: Int.self).scalars(), [])
}

private func makers() {
  expect(Tensor.full(shape: [2], scalar: Int64.max).scalars(), [.max, .max])
  expect(Tensor<Bool>.ones(shape: []).scalars(), [true])
  expect(Tensor<UInt16>.zeros(shape: [3]).scalars(), [0, 0, 0])
  let ones = AnyTensor.ones(shape: [2], dataType: .bFloat16)
  expect(Tensor<Double>(ones.copy(to: .double)).scalars(), [1, 1])
  let shape = [100, 100]
  expect(Set(Tensor<Int8>.randint(low: -2, high: 2, shape: shape).scalars()), [-2, -1, 0, 1])
  let uniform = Tensor<Float>.rand(shape: shape)
  expect(uniform.scalars().allSatisfy((0..<1).contains) && uniform != .rand(shape: shape), true)
  let squares = Tensor<Double>.randn(shape: shape).scalars().reduce(0) { $0 + $1 * $1 }
  expect(abs(squares - 10000) < 1500, true)  // ten standard deviations
}

private func values() throws {
  let inputs: [ValueConvertible] = [
    true, Int8(-1), UInt64.max, Float(0.1), "a", Tensor(1), Value(),
  ]
  let values = inputs.map { $0.asValue() }
  expect(values.map(\.tag), [.boolean, .integer, .integer, .double, .string, .tensor, .none])
  expect(values.map { $0.copy() }, values)
  expect(try UInt64(values[2]), .max)
  expect(try Float(values[3]), 0.1)
  expect(try values[..<4].map { Value(try NSNumber.from($0)) }, Array(values[..<4]))
  expectError(.invalidType, "the integer -1, which is no UInt8") { try UInt8(values[1]) }
  expectError(.invalidType, "a tensor of long") { try Tensor<Float>(values[5]) }
  expectError(.invalidType, "7 values") { try Bool(values) }
}
