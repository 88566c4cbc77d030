import CWick
import Foundation

/// A dynamic size stands at its upper bound.
public final class TensorMetadata: NSObject {
  public let shape: [Int]
  public let dimensionOrder: [Int]
  public let dataType: DataType

  init(_ tensor: wick_value) {
    shape = Array(tensor.sizes, count: tensor.rank)
    dimensionOrder = Layout.order(of: shape, with: Array(tensor.strides, count: tensor.rank))
    dataType = DataType(native: tensor.dtype)
  }

  @available(*, unavailable, message: "Wick plans all memory itself")
  public var isMemoryPlanned: Bool { fatalError() }

  @available(*, unavailable, message: "Wick does not keep the names of inputs and outputs")
  public var name: String { fatalError() }
}

public final class MethodMetadata: NSObject {
  public let name: String
  public let inputValueTags: [ValueTag]
  public let outputValueTags: [ValueTag]
  public let inputTensorMetadata: [Int: TensorMetadata]
  public let outputTensorMetadata: [Int: TensorMetadata]
  public let backendNames: [String]

  init(_ method: wick_method) {
    name = String(cString: method.name)
    (inputValueTags, inputTensorMetadata) = Self.describe(method.inputs, method.input_count)
    (outputValueTags, outputTensorMetadata) = Self.describe(method.outputs, method.output_count)
    backendNames = (0..<method.backend_count).map { String(cString: method.backends[$0]!) }
  }

  private static func describe(_ values: UnsafePointer<wick_value>?, _ count: Int)
    -> ([ValueTag], [Int: TensorMetadata])
  {
    let tags: [Int: ValueTag] = [
      WICK_KIND_TENSOR: .tensor, WICK_KIND_INT: .integer, WICK_KIND_DOUBLE: .double,
      WICK_KIND_BOOL: .boolean, WICK_KIND_STRING: .string,
    ]
    let values = UnsafeBufferPointer(start: values, count: count)
    var tensors: [Int: TensorMetadata] = [:]
    for (index, value) in values.enumerated() where value.kind == WICK_KIND_TENSOR {
      tensors[index] = TensorMetadata(value)
    }
    return (values.map { tags[Int($0.kind)] ?? .none }, tensors)
  }

  @available(*, unavailable, message: "Wick packs weights, and does not list them")
  public var attributeTensorMetadata: [TensorMetadata] { fatalError() }

  @available(*, unavailable, message: "Wick plans all memory itself")
  public var memoryPlannedBufferSizes: [Int] { fatalError() }

  @available(*, unavailable, message: "Wick compiles the file's instructions into other steps")
  public var instructionCount: Int { fatalError() }
}
