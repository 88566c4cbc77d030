import CWick
import Foundation

/// A loaded method, with what the app has set for its coming runs.
final class Method {
  let info: wick_method
  var inputs: [Int: Value] = [:]
  var outputs: [Int: Storage] = [:]

  init(_ info: wick_method) { self.info = info }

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
    inputs[index] = value.snapshot
  }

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

  func run(_ inputs: [Value], on session: Session) throws {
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
  }
}
