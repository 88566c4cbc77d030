import CWick
import Foundation

public enum ValueTag: UInt32, Sendable {
  case none, tensor, string, double, integer, boolean
}

public typealias ScalarValue = NSNumber
public typealias StringValue = String
public typealias BoolValue = Bool
public typealias IntegerValue = Int
public typealias DoubleValue = Double
public typealias FloatValue = Float

/// An input or an output of a method.
public final class Value: NSObject, NSCopying {
  enum Content: Hashable {
    case none, tensor(AnyTensor), string(String), double(Double), integer(Int64), boolean(Bool)
    case largeInteger(UInt64)  // beyond Int64, so that no method takes it
  }

  let content: Content

  init(content: Content) { self.content = content }

  public override convenience init() { self.init(content: .none) }
  public convenience init(_ value: AnyTensor) { self.init(content: .tensor(value)) }
  public convenience init<T: Scalar>(_ tensor: Tensor<T>) { self.init(tensor.anyTensor) }
  public convenience init(_ value: String) { self.init(content: .string(value)) }
  public convenience init(_ value: Bool) { self.init(content: .boolean(value)) }
  public convenience init(_ value: Int) { self.init(whole: value) }
  public convenience init(_ value: Double) { self.init(content: .double(value)) }
  public convenience init(_ value: Float) { self.init(Double(value)) }

  public convenience init(_ value: NSNumber) {
    switch Unicode.Scalar(UInt8(value.objCType.pointee)) {
    case "c", "B": self.init(value.boolValue)
    case "f", "d": self.init(value.doubleValue)
    case "Q", "L": self.init(whole: value.uint64Value)
    default: self.init(whole: value.int64Value)
    }
  }

  convenience init(whole: some BinaryInteger) {
    self.init(content: Int64(exactly: whole).map(Content.integer) ?? .largeInteger(UInt64(whole)))
  }

  /// For any kind but a tensor.
  convenience init(native: wick_value) {
    switch Int(native.kind) {
    case WICK_KIND_INT: self.init(content: .integer(native.integer))
    case WICK_KIND_DOUBLE: self.init(native.real)
    case WICK_KIND_BOOL: self.init(native.integer != 0)
    case WICK_KIND_STRING: self.init(String(cString: native.string))
    default: self.init()
    }
  }

  public var tag: ValueTag {
    switch content {
    case .none: .none
    case .tensor: .tensor
    case .string: .string
    case .double: .double
    case .integer, .largeInteger: .integer
    case .boolean: .boolean
    }
  }

  public var isNone: Bool { tag == .none }
  public var isTensor: Bool { tag == .tensor }
  public var isString: Bool { tag == .string }
  public var isBoolean: Bool { tag == .boolean }
  public var isInteger: Bool { tag == .integer }
  public var isDouble: Bool { tag == .double }
  public var isFloat: Bool { isDouble }
  public var isScalar: Bool { isBoolean || isInteger || isDouble }

  public var anyTensor: AnyTensor? {
    if case .tensor(let tensor) = content { tensor } else { nil }
  }

  /// Nil unless the value is a tensor of `T`.
  public func tensor<T: Scalar>() -> Tensor<T>? { anyTensor?.asTensor() }

  public var string: String? {
    if case .string(let string) = content { string } else { nil }
  }

  public var scalar: NSNumber? {
    switch content {
    case .double(let number): NSNumber(value: number)
    case .integer(let number): NSNumber(value: number)
    case .largeInteger(let number): NSNumber(value: number)
    case .boolean(let number): NSNumber(value: number)
    case .none, .tensor, .string: nil
    }
  }

  // These stop the app if the value is of another kind. `Int(value)` and its like throw.
  public var boolean: Bool { number(.boolean).boolValue }
  public var integer: Int { number(.integer).intValue }
  public var double: Double { number(.double).doubleValue }
  public var float: Float { Float(double) }

  private func number(_ wanted: ValueTag) -> NSNumber {
    require(tag == wanted, "the value's tag is \(tag), not \(wanted)")
    return scalar!
  }

  /// Copies a tensor's elements too.
  public func copy() -> Value { snapshot }

  public func copy(with zone: NSZone? = nil) -> Any { snapshot }

  var snapshot: Value {
    anyTensor.map { Value($0.copy(to: $0.dataType)) } ?? Value(content: content)
  }

  public func isEqual(to other: Value?) -> Bool { content == other?.content }

  public override func isEqual(_ object: Any?) -> Bool { content == (object as? Value)?.content }

  public override var hash: Int { content.hashValue }

  public override var description: String {
    "Value {tag: \(tag), value: \(anyTensor?.description ?? string ?? scalar?.description ?? "nil")}"
  }
}
