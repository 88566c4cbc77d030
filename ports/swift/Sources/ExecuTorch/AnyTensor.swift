import CWick
import Foundation

/// A tensor whose element type is known only at run time.
public final class AnyTensor: NSObject, NSCopying {
  public let dataType: DataType
  public let shapeDynamism: ShapeDynamism
  public private(set) var count: Int

  let storage: Storage
  private let rank: Int
  private let extents: UnsafeMutablePointer<Int64>  // the sizes and then the strides
  private var givenOrder: [Int]?

  public var shape: [Int] { Array(extents, count: rank) }
  public var strides: [Int] { Array(extents + rank, count: rank) }
  public var dimensionOrder: [Int] { givenOrder ?? Layout.order(of: shape, with: strides) }

  var byteCount: Int { count * size(ofDataType: dataType) }

  /// `storage` is given the number of bytes that the tensor needs.
  init(
    shape: [Int], strides: [Int] = [], dimensionOrder: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism, storage: (Int) -> Storage = { Storage(byteCount: $0) }
  ) {
    require(size(ofDataType: dataType) > 0, "a tensor cannot have the data type \(dataType)")
    givenOrder = Layout.order(of: shape, strides: strides, dimensionOrder: dimensionOrder)
    (self.dataType, self.shapeDynamism) = (dataType, shapeDynamism)
    (rank, count) = (shape.count, elementCount(ofShape: shape))
    extents = .allocate(capacity: 2 * rank)
    self.storage = storage(count * size(ofDataType: dataType))
    super.init()
    require(
      byteCount <= self.storage.byteCount,
      "the shape \(shape) needs \(byteCount) bytes, but there are \(self.storage.byteCount)")
    store(shape)
  }

  init(output: wick_value, storage: (Int) -> Storage) {
    (dataType, shapeDynamism) = (DataType(native: output.dtype), .dynamicBound)
    (rank, count) = (output.rank, 1)
    extents = .allocate(capacity: 2 * rank)
    for i in 0..<rank {
      (extents[i], extents[rank + i]) = (output.sizes[i], output.strides[i])
      count *= Int(output.sizes[i])
    }
    self.storage = storage(count * wick_dtype_size(output.dtype))
  }

  deinit { extents.deallocate() }

  /// A view, which shares the tensor's elements.
  public convenience init(
    _ tensor: AnyTensor, shape: [Int] = [], dimensionOrder: [Int] = [], strides: [Int] = []
  ) {
    let shape = shape.isEmpty ? tensor.shape : shape
    let inheritsOrder = dimensionOrder.isEmpty && strides.isEmpty && shape.count == tensor.rank
    self.init(
      shape: shape, strides: strides,
      dimensionOrder: inheritsOrder ? tensor.dimensionOrder : dimensionOrder,
      dataType: tensor.dataType, shapeDynamism: tensor.shapeDynamism
    ) { _ in tensor.storage }
  }

  /// The app keeps the memory valid for as long as it uses the tensor.
  public convenience init(
    bytesNoCopy pointer: UnsafeMutableRawPointer, shape: [Int], strides: [Int] = [],
    dimensionOrder: [Int] = [], dataType: DataType, shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(
      shape: shape, strides: strides, dimensionOrder: dimensionOrder, dataType: dataType,
      shapeDynamism: shapeDynamism
    ) { Storage(byteCount: $0, at: pointer) }
  }

  public convenience init(
    bytes pointer: UnsafeRawPointer, shape: [Int], strides: [Int] = [], dimensionOrder: [Int] = [],
    dataType: DataType, shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(
      shape: shape, strides: strides, dimensionOrder: dimensionOrder, dataType: dataType,
      shapeDynamism: shapeDynamism
    ) { Storage(byteCount: $0, copying: pointer) }
  }

  public convenience init(
    data: Data, shape: [Int], strides: [Int] = [], dimensionOrder: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) {
    self.init(
      shape: shape, strides: strides, dimensionOrder: dimensionOrder, dataType: dataType,
      shapeDynamism: shapeDynamism
    ) { needed in
      data.withUnsafeBytes { Storage(byteCount: min(needed, $0.count), copying: $0.baseAddress) }
    }
  }

  private func store(_ shape: [Int]) {
    for (i, extent) in (shape + Layout.strides(of: shape, in: dimensionOrder)).enumerated() {
      extents[i] = Int64(extent)
    }
  }

  /// Valid while this tensor lives.
  func native(at bytes: UnsafeMutableRawPointer) -> wick_value {
    var value = wick_value(kind: WICK_KIND_TENSOR)
    (value.dtype, value.rank, value.data) = (dataType.native, rank, bytes)
    (value.sizes, value.strides) = (UnsafePointer(extents), UnsafePointer(extents + rank))
    return value
  }

  public func asTensor<T: Scalar>() -> Tensor<T>? { dataType == T.dataType ? Tensor(self) : nil }

  public func bytes(_ handler: (UnsafeRawPointer, Int, DataType) -> Void) {
    storage.withBytes { handler($0, count, dataType) }
  }

  public func mutableBytes(_ handler: (UnsafeMutableRawPointer, Int, DataType) -> Void) {
    storage.withBytes(toWrite: true) { handler($0, count, dataType) }
  }

  /// Changes the sizes, within the rank and the memory that the tensor has. No element moves.
  public func resize(to shape: [Int]) throws {
    guard shape != self.shape else { return }
    let refusal = { (reason: String) in
      failure(.notSupported, "the shape \(self.shape) cannot become \(shape), since \(reason)")
    }
    guard shapeDynamism != .static else { throw refusal("the tensor is static") }
    guard shape.count == rank else { throw refusal("a tensor keeps its rank") }
    guard shape.allSatisfy({ $0 >= 0 }) else { throw refusal("a size cannot be negative") }
    let capacity = storage.byteCount / size(ofDataType: dataType)
    guard shape.reduce(1, { $0 * Double($1) }) <= Double(capacity) else {
      throw refusal("the tensor has room for \(capacity) elements")
    }
    (givenOrder, count) = (dimensionOrder, elementCount(ofShape: shape))
    store(shape)
  }

  public func copy() -> AnyTensor { copy(to: dataType) }

  public func copy(with zone: NSZone? = nil) -> Any { copy(to: dataType) }

  /// Converts the elements as PyTorch's `to` does.
  public func copy(to dataType: DataType) -> AnyTensor {
    let copy = AnyTensor(
      shape: shape, dimensionOrder: dimensionOrder, dataType: dataType,
      shapeDynamism: shapeDynamism)
    copy.assign(self)
    return copy
  }

  public static func == (lhs: AnyTensor, rhs: AnyTensor) -> Bool { lhs.isEqual(rhs) }

  /// Tensors are equal if their types, shapes, layouts and bytes are.
  public override func isEqual(_ object: Any?) -> Bool {
    guard let other = object as? AnyTensor, dataType == other.dataType, shape == other.shape,
      strides == other.strides
    else { return false }
    return storage.withBytes { bytes in
      other.storage.withBytes { memcmp(bytes, $0, byteCount) == 0 }
    }
  }

  public override var hash: Int { shape.hashValue }

  public override var description: String {
    "Tensor {dataType: \(dataType), shape: \(shape), strides: \(strides), "
      + "dimensionOrder: \(dimensionOrder), shapeDynamism: \(shapeDynamism), count: \(count), "
      + "scalars: [\(firstScalars.joined(separator: ", "))]}"
  }

  private var firstScalars: [String] {
    let first = AnyTensor(self, shape: [min(count, 100)])
    let rest = first.count < count ? ["..."] : []
    func printed<T: Scalar>(as type: T.Type) -> [String] {
      Tensor<T>(first.copy(to: T.dataType)).scalars().map { "\($0)" } + rest
    }
    switch dataType {
    case .byte, .char, .short, .int, .long: return printed(as: Int64.self)
    case .uInt16, .uInt32, .uInt64: return printed(as: UInt64.self)
    case .half, .bFloat16, .float: return printed(as: Float.self)
    case .double: return printed(as: Double.self)
    case .bool: return printed(as: Bool.self)
    default: return ["..."]
    }
  }
}
