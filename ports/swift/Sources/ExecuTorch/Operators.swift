import CWick
import Foundation

extension wick_value {
  init(kind: Int) {
    self.init()
    self.kind = wick_kind(kind)
  }

  init(kind: Int, integer: Int64) {
    self.init(kind: kind)
    self.integer = integer
  }
}

/// Wick's own operators convert and draw a tensor's elements, in the order that they have in memory.
extension AnyTensor {
  private var flat: AnyTensor { AnyTensor(self, shape: [count], dimensionOrder: [0]) }

  private func fill(by name: String, _ arguments: [wick_value]) {
    var options = wick_options()
    (options.size, options.threads) = (MemoryLayout<wick_options>.size, 1)
    var caller: OpaquePointer?
    defer { wick_caller_close(caller) }
    do {
      try check { wick_caller_open(&options, &caller, $0) }
      wick_caller_seed(caller, .random(in: 0 ... .max))
      try storage.withBytes(toWrite: true) { bytes in
        try check {
          wick_caller_run(caller, name, arguments, arguments.count, [native(at: bytes)], 1, $0)
        }
      }
    } catch {
      fatalError("a tensor of \(dataType) cannot be filled: \(error)")
    }
    withExtendedLifetime(self) {}
  }

  private func fill(copying input: wick_value) {
    let (nonBlocking, format) = (WICK_KIND_BOOL, WICK_KIND_NONE)
    fill(by: "aten::_to_copy.out", [input, .init(kind: nonBlocking), .init(kind: format)])
  }

  /// `source` has as many elements as this tensor, or one.
  func assign(_ source: AnyTensor) {
    source.storage.withBytes { bytes in
      if source.dataType == dataType && source.count == count {
        return mutableBytes { target, _, _ in target.copyMemory(from: bytes, byteCount: byteCount) }
      }
      [Int64(count), source.count == count ? 1 : 0].withUnsafeBufferPointer { extents in
        var input = source.native(at: bytes)
        (input.rank, input.sizes, input.strides) = (
          1, extents.baseAddress, extents.baseAddress! + 1
        )
        flat.fill(copying: input)
      }
    }
  }

  /// `output` has this tensor's type and shape. Nothing is written if it has the same bytes too,
  /// since a model may just return an input, which may lie in read-only memory.
  func update(to output: wick_value) {
    guard count > 0 else { return }
    let source = AnyTensor(output: output) { Storage(byteCount: $0, at: output.data) }
    guard source != self else { return }
    source.strides == strides ? assign(source) : fill(copying: output)
  }

  /// Runs a random operator that takes `bounds` and then a shape, and gives `drawnType`.
  func draw(by name: String, bounds: [Int] = [], as drawnType: DataType) -> AnyTensor {
    let drawn = drawnType == dataType ? self : Self.empty(shape: [count], dataType: drawnType)
    var size = wick_value(kind: WICK_KIND_INT, integer: Int64(count))
    withUnsafeMutableBytes(of: &size) { size in
      var shape = wick_value(kind: WICK_KIND_LIST, integer: 1)
      shape.data = size.baseAddress
      let limits = bounds.map { wick_value(kind: WICK_KIND_INT, integer: Int64($0)) }
      drawn.flat.fill(by: name, limits + [shape])
    }
    if drawn !== self { assign(drawn) }
    return self
  }
}
