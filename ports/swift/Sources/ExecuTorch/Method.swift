import CWick
import Foundation

/// A loaded method, with what the app has set for its coming runs.
final class Method {
  let info: wick_method
  var inputs: [Int: Value] = [:]
  var outputs: [Int: Storage] = [:]

  /// For the inputs that were not exported row-major.
  private let exportedOrders: [Int: [Int]]

  init(_ info: wick_method) {
    self.info = info
    exportedOrders = MethodMetadata(info).inputTensorMetadata.mapValues(\.dimensionOrder)
      .filter { !$0.value.elementsEqual($0.value.indices) }
  }

  private var name: String { String(cString: info.name) }

  /// Such a method is a constant, as an export's metadata is, and has no part in the model's state.
  var isConstant: Bool {
    info.input_count == 0
      && (0..<info.output_count).allSatisfy { info.outputs[$0].kind != WICK_KIND_TENSOR }
  }

  func setInput(_ value: Value, at index: Int) throws {
    guard (0..<info.input_count).contains(index) else {
      throw failure(
        .invalidArgument, "\(name) has \(info.input_count) inputs, and no input \(index)")
    }
    let view = isShared(index) ? value.anyTensor.map { Value(AnyTensor($0)) } : nil
    inputs[index] = view ?? value.snapshot
  }

  /// ExecuTorch works in the app's memory where the file plans none for an input.
  private func isShared(_ input: Int) -> Bool { info.input_plans[input].has_memory == 0 }

  func setInputs(_ values: [Value]) throws {
    guard values.count == info.input_count else {
      throw failure(
        .invalidArgument, "\(name) needs \(info.input_count) inputs, but got \(values.count)")
    }
    for (index, value) in values.enumerated() { try setInput(value, at: index) }
  }

  func setOutput(_ value: Value, at index: Int) throws {
    guard let output = MethodMetadata(info).outputTensorMetadata[index] else {
      throw failure(.invalidArgument, "\(name) has no output \(index) that is a tensor")
    }
    guard let tensor = value.anyTensor, tensor.dataType == output.dataType,
      tensor.count >= elementCount(ofShape: output.shape)
    else {
      throw failure(
        .invalidArgument,
        "output \(index) of \(name) needs a tensor of \(output.dataType) that holds \(output.shape)"
      )
    }
    outputs[index] = tensor.storage
  }

  /// Adds the inputs that were set to the leading ones of a call. Wick checks the rest.
  func complete(_ given: [Value]) throws -> [Value] {
    if inputs.isEmpty || given.count >= info.input_count { return given }
    return try given
      + (given.count..<info.input_count).map { index in
        if let value = inputs[index] { return value }
        throw failure(.invalidArgument, "input \(index) of \(name) is neither given nor set")
      }
  }

  /// ExecuTorch reads the bytes in the exported order, so apps need not label a tensor with it.
  private func laidOut(_ given: [Value]) -> [Value] {
    var inputs = given
    for (index, order) in exportedOrders where index < given.count {
      guard let tensor = given[index].anyTensor, tensor.dimensionOrder.elementsEqual(order.indices)
      else { continue }
      inputs[index] = Value(AnyTensor(tensor, dimensionOrder: order))
    }
    return inputs
  }

  func run(_ given: [Value], on session: Session) throws {
    let inputs = laidOut(given)
    var lenders: [Session] = []
    var strings: [UnsafeMutablePointer<CChar>?] = []
    defer {
      strings.forEach { free($0) }
      withExtendedLifetime((inputs, lenders)) {}
    }
    let natives = try inputs.map { input -> wick_value in
      var native = wick_value(kind: WICK_KIND_NONE)
      switch input.content {
      case .none: break
      case .tensor(let tensor):
        let access = tensor.storage.access(toWrite: false)
        if let lender = access.lender { lenders.append(lender) }
        native = tensor.native(at: access.bytes)
      case .string(let string):
        strings.append(strdup(string))
        (native.kind, native.string) = (wick_kind(WICK_KIND_STRING), UnsafePointer(strings.last!))
      case .double(let number): (native.kind, native.real) = (wick_kind(WICK_KIND_DOUBLE), number)
      case .integer(let number): native = wick_value(kind: WICK_KIND_INT, integer: number)
      case .boolean(let flag): native = wick_value(kind: WICK_KIND_BOOL, integer: flag ? 1 : 0)
      case .largeInteger(let number):
        throw failure(.invalidArgument, "the input \(number) is beyond a signed 64-bit integer")
      }
      return native
    }
    try check { wick_session_run(session.handle, info.name, natives, natives.count, nil, 0, $0) }
    // Wick gives the new value of an input as an output, and ExecuTorch changes the input itself.
    for index in 0..<info.output_count {
      let source = Int(info.output_plans[index].input)
      guard source >= 0, isShared(source) || given[source] === self.inputs[source] else { continue }
      inputs[source].anyTensor?.update(to: wick_session_output(session.handle, index).pointee)
    }
  }
}
