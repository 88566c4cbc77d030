import CWick
import Foundation

/// Numbered as in PyTorch, and so as `wick_dtype`.
public enum DataType: Int8, Sendable {
  case byte, char, short, int, long, half, float, double
  case complexHalf, complexFloat, complexDouble, bool
  case qInt8, quInt8, qInt32, bFloat16, quInt4x2, quInt2x4
  case bits1x8, bits2x4, bits4x2, bits8, bits16
  case float8_e5m2, float8_e4m3fn, float8_e5m2fnuz, float8_e4m3fnuz
  case uInt16, uInt32, uInt64, undefined, numOptions

  init(native: wick_dtype) { self = DataType(rawValue: Int8(native)) ?? .undefined }
  var native: wick_dtype { wick_dtype(rawValue) }
}

public enum ShapeDynamism: UInt8, Sendable {
  case `static`, dynamicBound, dynamicUnbound
}

public func size(ofDataType dataType: DataType) -> Int {
  switch dataType {  // Wick computes with none of the first three groups
  case .qInt8, .quInt8, .quInt4x2, .quInt2x4, .bits1x8, .bits2x4, .bits4x2, .bits8: 1
  case .bits16: 2
  case .qInt32: 4
  default: wick_dtype_size(dataType.native)
  }
}

public func elementCount(ofShape shape: [Int]) -> Int { shape.reduce(1, *) }

/// A type whose bytes are those of a tensor's element.
public protocol Scalar {
  static var dataType: DataType { get }
  func asNSNumber() -> NSNumber
}

extension Scalar where Self: FixedWidthInteger {
  public func asNSNumber() -> NSNumber {
    Value(whole: self).scalar!
  }
}

extension Int8: Scalar { public static var dataType: DataType { .char } }
extension Int16: Scalar { public static var dataType: DataType { .short } }
extension Int32: Scalar { public static var dataType: DataType { .int } }
extension Int64: Scalar { public static var dataType: DataType { .long } }
extension Int: Scalar { public static var dataType: DataType { .long } }
extension UInt8: Scalar { public static var dataType: DataType { .byte } }
extension UInt16: Scalar { public static var dataType: DataType { .uInt16 } }
extension UInt32: Scalar { public static var dataType: DataType { .uInt32 } }
extension UInt64: Scalar { public static var dataType: DataType { .uInt64 } }
extension UInt: Scalar { public static var dataType: DataType { .uInt64 } }

extension Float: Scalar {
  public static var dataType: DataType { .float }
  public func asNSNumber() -> NSNumber { NSNumber(value: self) }
}

extension Double: Scalar {
  public static var dataType: DataType { .double }
  public func asNSNumber() -> NSNumber { NSNumber(value: self) }
}

extension Bool: Scalar {
  public static var dataType: DataType { .bool }
  public func asNSNumber() -> NSNumber { NSNumber(value: self) }
}
