import CWickLLM
import ExecuTorch

public enum MultimodalInputType: Int, Sendable {
  case text, image, audio, unsupported
}

public final class MultimodalInput: NSObject, NSCopying {
  public private(set) var text: String?
  public private(set) var image: Image?
  public private(set) var audio: Audio?

  public init(_ text: String) { self.text = text }
  public init(_ image: Image) { self.image = image }
  public init(_ audio: Audio) { self.audio = audio }

  public var type: MultimodalInputType { image != nil ? .image : audio != nil ? .audio : .text }

  var medium: Medium? { image?.medium ?? audio?.medium }

  public func copy(with zone: NSZone? = nil) -> Any { self }
}

/// Pixels as the model's encoder takes them, one channel after another.
public final class Image: NSObject, NSCopying {
  let medium: Medium

  public init(data: Data, width: Int, height: Int, channels: Int) {
    medium = Medium(WICK_PART_IMAGE, data, [channels, height, width], isFloat: false)
  }

  public init(float data: Data, width: Int, height: Int, channels: Int) {
    medium = Medium(WICK_PART_IMAGE, data, [channels, height, width], isFloat: true)
  }

  public var data: Data { medium.data }
  public var width: Int { medium.shape[2] }
  public var height: Int { medium.shape[1] }
  public var channels: Int { medium.shape[0] }
  public var isFloat: Bool { medium.isFloat }

  public func copy(with zone: NSZone? = nil) -> Any { self }
}

/// A spectrogram as the model's encoder takes it.
public final class Audio: NSObject, NSCopying {
  let medium: Medium

  public init(data: Data, batchSize: Int, bins: Int, frames: Int) {
    medium = Medium(WICK_PART_AUDIO, data, [batchSize, bins, frames], isFloat: false)
  }

  public init(float data: Data, batchSize: Int, bins: Int, frames: Int) {
    medium = Medium(WICK_PART_AUDIO, data, [batchSize, bins, frames], isFloat: true)
  }

  public var data: Data { medium.data }
  public var batchSize: Int { medium.shape[0] }
  public var bins: Int { medium.shape[1] }
  public var frames: Int { medium.shape[2] }
  public var isFloat: Bool { medium.isFloat }

  public func copy(with zone: NSZone? = nil) -> Any { self }
}

/// An encoder's input, of bytes or of floats.
struct Medium {
  let kind: wick_part_kind
  let data: Data
  let shape: [Int]
  let isFloat: Bool

  init(_ kind: Int, _ data: Data, _ shape: [Int], isFloat: Bool) {
    (self.kind, self.data, self.shape, self.isFloat) = (wick_part_kind(kind), data, shape, isFloat)
  }

  func withValue(_ body: (wick_value) throws -> Void) throws {
    let dtype = wick_dtype(isFloat ? WICK_FLOAT32 : WICK_UINT8)
    guard shape.reduce(Double(wick_dtype_size(dtype)), { $0 * Double($1) }) == Double(data.count)
    else {
      let elements = isFloat ? "floats" : "bytes"
      throw failure(.invalidArgument, "\(data.count) bytes are not \(shape) \(elements)")
    }
    // An array is aligned, and a slice of Data need not be.
    try data.withUnsafeBytes(Array.init).withUnsafeBytes { bytes in
      try shape.map(Int64.init).withUnsafeBufferPointer { sizes in
        var value = wick_value()
        (value.dtype, value.rank, value.sizes) = (dtype, sizes.count, sizes.baseAddress)
        value.data = UnsafeMutableRawPointer(mutating: bytes.baseAddress)
        try body(value)
      }
    }
  }
}
