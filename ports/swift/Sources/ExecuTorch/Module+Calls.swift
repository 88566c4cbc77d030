/// A call's inputs come first, and those that were set stand for the rest.
extension Module {
  public func execute(_ method: String, _ inputs: [ValueConvertible]) throws -> [Value] {
    try run(method, inputs)
  }

  public func execute(_ method: String, _ inputs: ValueConvertible...) throws -> [Value] {
    try run(method, inputs)
  }

  public func forward(_ inputs: [ValueConvertible]) throws -> [Value] { try run("forward", inputs) }

  public func forward(_ inputs: ValueConvertible...) throws -> [Value] {
    try run("forward", inputs)
  }
}

/// The same, with the outputs as the type that the caller asks for.
extension Module {
  public func execute<Output: ValueSequenceConstructible>(
    _ method: String, _ inputs: [ValueConvertible]
  ) throws -> Output { try Output.from(run(method, inputs)) }

  public func execute<Output: ValueSequenceConstructible>(
    _ method: String, _ inputs: ValueConvertible...
  ) throws -> Output { try Output.from(run(method, inputs)) }

  public func execute<Output: ValueSequenceConstructible>(
    _ method: String, _ input: ValueConvertible
  ) throws -> Output { try Output.from(run(method, [input])) }

  public func execute<Output: ValueSequenceConstructible>(_ method: String) throws -> Output {
    try Output.from(run(method, []))
  }

  public func forward<Output: ValueSequenceConstructible>(_ inputs: [ValueConvertible]) throws
    -> Output
  { try Output.from(run("forward", inputs)) }

  public func forward<Output: ValueSequenceConstructible>(_ inputs: ValueConvertible...) throws
    -> Output
  { try Output.from(run("forward", inputs)) }

  public func forward<Output: ValueSequenceConstructible>(_ input: ValueConvertible) throws
    -> Output
  { try Output.from(run("forward", [input])) }

  public func forward<Output: ValueSequenceConstructible>() throws -> Output {
    try Output.from(run("forward", []))
  }
}

/// An input is copied when it is set, unless it is unplanned. Each later run writes a set output.
extension Module {
  public func setInput(_ value: ValueConvertible, for method: String = "forward", at index: Int = 0)
    throws
  {
    let value = value.asValue()
    try withMethod(method) { try $0.setInput(value, at: index) }
  }

  public func setInputs(_ values: [ValueConvertible], for method: String = "forward") throws {
    let values = values.map { $0.asValue() }
    try withMethod(method) { try $0.setInputs(values) }
  }

  public func setInputs(_ values: ValueConvertible..., for method: String = "forward") throws {
    try setInputs(values, for: method)
  }

  public func setOutput(
    _ value: ValueConvertible, for method: String = "forward", at index: Int = 0
  ) throws {
    let value = value.asValue()
    try withMethod(method) { try $0.setOutput(value, at: index) }
  }
}
