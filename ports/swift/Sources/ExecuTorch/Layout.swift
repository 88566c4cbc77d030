/// How dense elements lie in memory. A dimension order lists the dimensions, outermost first.
enum Layout {
  static func strides(of shape: [Int], in order: [Int]) -> [Int] {
    var (strides, step) = (shape, 1)
    for dimension in order.reversed() {
      strides[dimension] = step
      step *= max(shape[dimension], 1)
    }
    return strides
  }

  static func order(of shape: [Int], with strides: [Int]) -> [Int] {
    // A dimension of size 1 has the stride of the one outside it.
    let key = { (i: Int) in (strides[i], shape[i] > 1 ? 1 : 0, -i) }
    return shape.indices.sorted { key($0) > key($1) }
  }

  /// The order that an app's arguments stand for. Either of them may be empty.
  static func order(of shape: [Int], strides: [Int], dimensionOrder: [Int]) -> [Int] {
    require(shape.allSatisfy { $0 >= 0 }, "the shape \(shape) has a negative size")
    require(
      strides.isEmpty || strides.count == shape.count,
      "the strides \(strides) do not fit the shape \(shape)")
    var order = dimensionOrder
    if order.isEmpty {
      order = strides.isEmpty ? Array(shape.indices) : Self.order(of: shape, with: strides)
    }
    require(
      order.sorted().elementsEqual(shape.indices),
      "the dimension order \(order) does not fit the shape \(shape)")
    let dense = Self.strides(of: shape, in: order)
    require(
      shape.contains(0)
        || strides.indices.allSatisfy { shape[$0] == 1 || strides[$0] == dense[$0] },
      "the strides are \(strides), but the shape \(shape) in the order \(order) needs \(dense)")
    return order
  }
}

/// For the calls that ExecuTorch declares without `throws`. Unlike `precondition`, it keeps its
/// message in an optimised build.
func require(_ condition: Bool, _ message: @autoclosure () -> String) {
  if !condition { fatalError(message()) }
}

extension Array where Element == Int {
  init(_ numbers: UnsafePointer<Int64>?, count: Int) {
    self = UnsafeBufferPointer(start: numbers, count: count).map { Int($0) }
  }
}
