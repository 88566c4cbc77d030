import Foundation

/// An `AnyTensor` whose elements are known to be `T`.
public final class Tensor<T: Scalar>: Equatable, CustomStringConvertible {
  public let anyTensor: AnyTensor

  public var dataType: DataType { anyTensor.dataType }
  public var shape: [Int] { anyTensor.shape }
  public var strides: [Int] { anyTensor.strides }
  public var dimensionOrder: [Int] { anyTensor.dimensionOrder }
  public var shapeDynamism: ShapeDynamism { anyTensor.shapeDynamism }
  public var count: Int { anyTensor.count }
  public var description: String { anyTensor.description }

  public init(_ tensor: AnyTensor) {
    require(tensor.dataType == T.dataType, "the tensor holds \(tensor.dataType), not \(T.dataType)")
    anyTensor = tensor
  }

  /// A view, which shares the tensor's elements.
  public convenience init(
    _ tensor: Tensor<T>, shape: [Int] = [], dimensionOrder: [Int] = [], strides: [Int] = []
  ) {
    self.init(
      AnyTensor(tensor.anyTensor, shape: shape, dimensionOrder: dimensionOrder, strides: strides))
  }

  /// The app keeps the memory valid for as long as it uses the tensor.
  public convenience init(
    bytesNoCopy pointer: UnsafeMutableRawPointer, shape: [Int], strides: [Int] = [],
    dimensionOrder: [Int] = [], shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(shape, strides, dimensionOrder, shapeDynamism) { Storage(byteCount: $0, at: pointer) }
  }

  public convenience init(
    bytes pointer: UnsafeRawPointer, shape: [Int], strides: [Int] = [], dimensionOrder: [Int] = [],
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(shape, strides, dimensionOrder, shapeDynamism) {
      Storage(byteCount: $0, copying: pointer)
    }
  }

  public convenience init(
    data: Data, shape: [Int], strides: [Int] = [], dimensionOrder: [Int] = [],
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(
      AnyTensor(
        data: data, shape: shape, strides: strides, dimensionOrder: dimensionOrder,
        dataType: T.dataType, shapeDynamism: shapeDynamism))
  }

  /// Shares the array's elements. The app keeps the array alive, and does not grow or replace it.
  public convenience init(
    _ scalars: inout [T], shape: [Int] = [], strides: [Int] = [], dimensionOrder: [Int] = [],
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    let shape = Self.shape(shape, holding: scalars.count)
    let bytes = scalars.withUnsafeMutableBytes { $0.baseAddress }
    self.init(shape, strides, dimensionOrder, shapeDynamism) { count in
      bytes.map { Storage(byteCount: count, at: $0) } ?? Storage(byteCount: 0)
    }
  }

  public convenience init(
    _ scalars: [T], shape: [Int] = [], strides: [Int] = [], dimensionOrder: [Int] = [],
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(Self.shape(shape, holding: scalars.count), strides, dimensionOrder, shapeDynamism) {
      _ in scalars.withUnsafeBytes { Storage(byteCount: $0.count, copying: $0.baseAddress) }
    }
  }

  /// A tensor of rank 0.
  public convenience init(_ scalar: T) {
    self.init([], [], [], .dynamicBound) { _ in
      Swift.withUnsafeBytes(of: scalar) { Storage(byteCount: $0.count, copying: $0.baseAddress) }
    }
  }

  private convenience init(
    _ shape: [Int], _ strides: [Int], _ order: [Int], _ dynamism: ShapeDynamism,
    storage: (Int) -> Storage
  ) {
    self.init(
      AnyTensor(
        shape: shape, strides: strides, dimensionOrder: order, dataType: T.dataType,
        shapeDynamism: dynamism, storage: storage))
  }

  private static func shape(_ given: [Int], holding count: Int) -> [Int] {
    let shape = given.isEmpty ? [count] : given
    require(elementCount(ofShape: shape) == count, "\(count) scalars do not fit the shape \(shape)")
    return shape
  }

  public func copy() -> Tensor<T> { copy(to: T.self) }

  public func copy<U: Scalar>(to dataType: U.Type) -> Tensor<U> {
    Tensor<U>(anyTensor.copy(to: U.dataType))
  }

  /// The elements in the order that they have in memory.
  public func scalars() -> [T] { withUnsafeBytes(Array.init) }

  public func withUnsafeBytes<R>(_ body: (UnsafeBufferPointer<T>) throws -> R) rethrows -> R {
    try anyTensor.storage.withBytes { try body(UnsafeBufferPointer(elements(at: $0))) }
  }

  public func withUnsafeMutableBytes<R>(_ body: (UnsafeMutableBufferPointer<T>) throws -> R)
    rethrows -> R
  {
    try anyTensor.storage.withBytes(toWrite: true) { try body(elements(at: $0)) }
  }

  private func elements(at bytes: UnsafeMutableRawPointer) -> UnsafeMutableBufferPointer<T> {
    UnsafeMutableBufferPointer(start: bytes.assumingMemoryBound(to: T.self), count: count)
  }

  public func resize(to shape: [Int]) throws { try anyTensor.resize(to: shape) }

  public static func == (lhs: Tensor<T>, rhs: Tensor<T>) -> Bool { lhs.anyTensor == rhs.anyTensor }
}
