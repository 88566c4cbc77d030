import Foundation

/// What a method takes as an input.
public protocol ValueConvertible {
  func asValue() -> Value
}

/// What can be made of one output.
public protocol ValueConstructible {
  static func from(_ value: Value) throws -> Self
}

/// What can be made of all of a method's outputs.
public protocol ValueSequenceConstructible {
  static func from(_ values: [Value]) throws -> Self
}

extension ValueConstructible {
  public init(_ value: Value) throws { self = try Self.from(value) }

  fileprivate static func unwrap(_ converted: Self?, of value: Value) throws -> Self {
    if let converted { return converted }
    let found =
      value.anyTensor.map { "a tensor of \($0.dataType)" }
      ?? value.scalar.map { "the \(value.tag) \($0)" } ?? (value.isString ? "a string" : "none")
    throw failure(.invalidType, "the value is \(found), which is no \(Self.self)")
  }
}

extension ValueSequenceConstructible {
  public init(_ values: [Value]) throws { self = try Self.from(values) }
}

extension ValueSequenceConstructible where Self: ValueConstructible {
  public static func from(_ values: [Value]) throws -> Self {
    if values.count == 1 { return try from(values[0]) }
    throw failure(.invalidType, "there are \(values.count) values, but a \(Self.self) takes one")
  }
}

extension Array: ValueSequenceConstructible where Element: ValueConstructible {
  public static func from(_ values: [Value]) throws -> [Element] { try values.map(Element.from) }
}

extension Value: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { self }
  public static func from(_ value: Value) throws -> Value { value }
}

extension AnyTensor: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> AnyTensor {
    try unwrap(value.anyTensor, of: value)
  }
}

extension Tensor: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(anyTensor) }
  public static func from(_ value: Value) throws -> Tensor<T> {
    try unwrap(value.tensor(), of: value)
  }
}

extension String: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> String { try unwrap(value.string, of: value) }
}

extension NSNumber: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> Self {
    try unwrap(value.scalar as? Self, of: value)
  }
}

extension Bool: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> Bool {
    try unwrap(value.isBoolean ? value.boolean : nil, of: value)
  }
}

extension Float: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> Float {
    try unwrap(value.isFloat ? value.float : nil, of: value)
  }
}

extension Double: ValueConvertible, ValueConstructible, ValueSequenceConstructible {
  public func asValue() -> Value { Value(self) }
  public static func from(_ value: Value) throws -> Double {
    try unwrap(value.isDouble ? value.double : nil, of: value)
  }
}

extension ValueConvertible where Self: FixedWidthInteger {
  public func asValue() -> Value { Value(whole: self) }
}

extension ValueConstructible where Self: FixedWidthInteger {
  /// Takes any scalar that the type holds exactly.
  public static func from(_ value: Value) throws -> Self {
    let exact: Self? =
      switch value.content {
      case .integer(let number): Self(exactly: number)
      case .largeInteger(let number): Self(exactly: number)
      case .double(let number): Self(exactly: number)
      case .boolean(let number): number ? 1 : 0
      case .none, .tensor, .string: nil
      }
    return try unwrap(exact, of: value)
  }
}

extension Int: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension Int8: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension Int16: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension Int32: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension Int64: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension UInt: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension UInt8: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension UInt16: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension UInt32: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
extension UInt64: ValueConvertible, ValueConstructible, ValueSequenceConstructible {}
