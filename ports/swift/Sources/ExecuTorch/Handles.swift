import CWick
import Foundation

/// Owns a `wick_model`.
package final class Model {
  package let handle: OpaquePointer
  let hasState: Bool

  package init(path: String, dataPaths: [String] = [], isMapped: Bool) throws {
    let paths = ([path] + dataPaths).map { strdup($0) }
    defer { paths.forEach { free($0) } }
    let sources = paths.map { wick_source(path: $0, bytes: nil, byte_count: 0) }
    var model: OpaquePointer?
    try sources.withUnsafeBufferPointer { sources in
      var options = wick_options()
      options.size = MemoryLayout<wick_options>.size
      options.data = sources.baseAddress! + 1
      options.data_count = dataPaths.count
      options.flags = isMapped ? WICK_MMAP : 0
      try check { wick_model_load(sources.baseAddress, &options, &model, $0) }
    }
    (handle, hasState) = (model!, wick_model_has_state(model) != 0)
    Log.shared.post(.info, "loaded \(path) for \(String(cString: wick_model_cpu(handle)))")
  }

  deinit { wick_model_close(handle) }

  var methods: [wick_method] {
    var methods: [wick_method] = []
    while let method = wick_model_method(handle, methods.count) { methods.append(method.pointee) }
    return methods
  }
}

/// Owns a `wick_session`, and keeps its model open.
final class Session {
  let handle: OpaquePointer
  let model: Model

  init(_ model: Model, seed: UInt64) throws {
    var session: OpaquePointer?
    try check { wick_session_open(model.handle, nil, &session, $0) }
    wick_session_seed(session, seed)
    (handle, self.model) = (session!, model)
  }

  deinit { wick_session_close(handle) }
}
