import CWick
import Foundation

/// All but `file` map the file. None of them locks its pages.
public enum ModuleLoadMode: Int, Sendable {
  case file, mmap, mmapUseMlock, mmapUseMlockIgnoreErrors
}

/// Wick verifies the whole file with either.
public enum ModuleVerification: UInt8, Sendable {
  case minimal, internalConsistency
}

/// A `.pte` file, loaded when it is first needed. Calls from several threads take turns.
open class Module: NSObject {
  private let filePath: String
  private let dataFilePaths: [String]
  private let loadMode: ModuleLoadMode

  private let lock = NSLock()
  private var model: Model?
  private var lender: Lender?
  private var methods: [String: Method] = [:]

  public init(filePath: String, dataFilePaths: [String], loadMode: ModuleLoadMode) {
    (self.filePath, self.dataFilePaths, self.loadMode) = (filePath, dataFilePaths, loadMode)
  }

  public convenience init(filePath: String, dataFilePaths: [String]) {
    self.init(filePath: filePath, dataFilePaths: dataFilePaths, loadMode: .file)
  }

  public convenience init(filePath: String, loadMode: ModuleLoadMode) {
    self.init(filePath: filePath, dataFilePaths: [], loadMode: loadMode)
  }

  public convenience init(filePath: String) { self.init(filePath: filePath, loadMode: .file) }

  open func load() throws { try load(with: .minimal) }

  open func load(with verification: ModuleVerification) throws {
    try locked { _ = try loadedModel() }
  }

  open func isLoaded() -> Bool { locked { model != nil } }

  open func load(_ methodName: String) throws { try withMethod(methodName) { _ in } }

  open func isLoaded(_ methodName: String) -> Bool { locked { methods[methodName] != nil } }

  /// Forgets the method's inputs and outputs. Methods share their working memory and their state,
  /// which go with the last of them.
  @discardableResult
  open func unload(_ methodName: String) -> Bool {
    locked {
      guard methods.removeValue(forKey: methodName) != nil else { return false }
      if methods.values.allSatisfy(\.isConstant) { lender = nil }
      return true
    }
  }

  open func methodNames() throws -> Set<String> {
    try locked { Set(try loadedModel().methods.map { String(cString: $0.name) }) }
  }

  open func methodMetadata(_ methodName: String) throws -> MethodMetadata {
    try locked { MethodMetadata(try info(of: methodName)) }
  }

  open func execute(_ methodName: String) throws -> [Value] { try run(methodName, []) }

  open func forward() throws -> [Value] { try run("forward", []) }

  func withMethod<R>(_ name: String, _ body: (Method) throws -> R) throws -> R {
    try locked {
      if let method = methods[name], lender != nil { return try body(method) }
      let method = try methods[name] ?? Method(info(of: name))
      if let refusal = method.info.refusal { throw failure(refusal) }
      if lender == nil { lender = try Lender(loadedModel()) }
      methods[name] = method
      return try body(method)
    }
  }

  func run(_ name: String, _ inputs: [ValueConvertible]) throws -> [Value] {
    let inputs = inputs.map { $0.asValue() }
    return try withMethod(name) { method in
      let session = try lender!.freeSession()
      try method.run(method.complete(inputs), on: session)
      return (0..<method.info.output_count).map { output($0, of: method, in: session) }
    }
  }

  private func output(_ index: Int, of method: Method, in session: Session) -> Value {
    let output = wick_session_output(session.handle, index).pointee
    guard output.kind == WICK_KIND_TENSOR else { return Value(native: output) }
    let tensor = AnyTensor(output: output) { count in
      guard let bytes = output.data else { return Storage(byteCount: 0) }
      if let target = method.outputs[index] {
        target.withBytes(toWrite: true) { $0.copyMemory(from: bytes, byteCount: count) }
        return target
      }
      return lender!.lend(bytes, count: count)
    }
    return Value(tensor)
  }

  private func locked<R>(_ body: () throws -> R) rethrows -> R {
    lock.lock()
    defer { lock.unlock() }
    return try body()
  }

  private func loadedModel() throws -> Model {
    let model =
      try model ?? Model(path: filePath, dataPaths: dataFilePaths, isMapped: loadMode != .file)
    self.model = model
    return model
  }

  private func info(of name: String) throws -> wick_method {
    let all = try loadedModel().methods
    let names = all.map { String(cString: $0.name) }
    if let index = names.firstIndex(of: name) { return all[index] }
    throw failure(
      .invalidArgument, "the model has no method \(name); it has \(names.joined(separator: ", "))")
  }
}
