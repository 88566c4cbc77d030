/// A `like:` maker takes the tensor's shape and layout, and its data type if none is given.
extension AnyTensor {
  public static func empty(
    shape: [Int], strides: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    AnyTensor(shape: shape, strides: strides, dataType: dataType, shapeDynamism: shapeDynamism)
  }

  public static func empty(
    like tensor: AnyTensor, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    AnyTensor(
      shape: tensor.shape, dimensionOrder: tensor.dimensionOrder,
      dataType: dataType == .undefined ? tensor.dataType : dataType, shapeDynamism: shapeDynamism)
  }

  public static func full<T: Scalar>(
    shape: [Int], scalar: T, strides: [Int] = [], shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, strides: strides, dataType: T.dataType, shapeDynamism: shapeDynamism)
      .filled(with: scalar)
  }

  public static func full<T: Scalar>(
    like tensor: AnyTensor, scalar: T, shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: T.dataType, shapeDynamism: shapeDynamism).filled(with: scalar)
  }

  public static func ones(
    shape: [Int], dataType: DataType, shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, dataType: dataType, shapeDynamism: shapeDynamism).filled(with: 1)
  }

  public static func ones(
    like tensor: AnyTensor, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: dataType, shapeDynamism: shapeDynamism).filled(with: 1)
  }

  public static func zeros(
    shape: [Int], dataType: DataType, shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, dataType: dataType, shapeDynamism: shapeDynamism).filled(with: 0)
  }

  public static func zeros(
    like tensor: AnyTensor, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: dataType, shapeDynamism: shapeDynamism).filled(with: 0)
  }

  public static func rand(
    shape: [Int], strides: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, strides: strides, dataType: dataType, shapeDynamism: shapeDynamism)
      .uniform()
  }

  public static func rand(
    like tensor: AnyTensor, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: dataType, shapeDynamism: shapeDynamism).uniform()
  }

  public static func randn(
    shape: [Int], strides: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, strides: strides, dataType: dataType, shapeDynamism: shapeDynamism)
      .normal()
  }

  public static func randn(
    like tensor: AnyTensor, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: dataType, shapeDynamism: shapeDynamism).normal()
  }

  public static func randint(
    low: Int, high: Int, shape: [Int], strides: [Int] = [], dataType: DataType,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(shape: shape, strides: strides, dataType: dataType, shapeDynamism: shapeDynamism)
      .integers(low, high)
  }

  public static func randint(
    like tensor: AnyTensor, low: Int, high: Int, dataType: DataType = .undefined,
    shapeDynamism: ShapeDynamism = .dynamicBound
  ) -> AnyTensor {
    empty(like: tensor, dataType: dataType, shapeDynamism: shapeDynamism)
      .integers(low, high)
  }

  private func filled<T: Scalar>(with scalar: T) -> AnyTensor {
    assign(Tensor(scalar).anyTensor)
    return self
  }

  private var realType: DataType {
    [.half, .bFloat16, .float].contains(dataType) ? dataType : .double
  }

  private func uniform() -> AnyTensor { draw(by: "aten::rand.out", as: realType) }

  private func normal() -> AnyTensor { draw(by: "aten::randn.out", as: realType) }

  private func integers(_ low: Int, _ high: Int) -> AnyTensor {
    draw(by: "aten::randint.low_out", bounds: [low, high], as: .long)
  }
}
