import Foundation

public enum LogLevel: Int, Sendable {
  case debug = 68, info = 73, error = 69, fatal = 70, unknown = 63  // the letters D, I, E, F and ?
}

public protocol LogSink: AnyObject {
  func log(level: LogLevel, timestamp: TimeInterval, filename: String, line: UInt, message: String)
}

/// Reports each load and each error. Sinks are held weakly, and are called on a queue of the log's
/// own, so that they may wait for the main thread or use a module.
public final class Log: NSObject, @unchecked Sendable {
  public static let shared = Log()

  private struct WeakSink {
    weak var sink: LogSink?
  }

  private static let keptEntries = 100
  private let queue = DispatchQueue(label: "wick.log")
  private let start = Date()
  private var sinks: [ObjectIdentifier: WeakSink] = [:]
  private var entries: [(LogSink) -> Void] = []

  private override init() {}

  /// The sink first gets the latest entries from before this call.
  public func add(sink: LogSink) {
    let (key, added) = (ObjectIdentifier(sink), WeakSink(sink: sink))
    queue.async { [self] in
      guard let sink = added.sink, sinks.updateValue(added, forKey: key)?.sink == nil else {
        return
      }
      entries.forEach { $0(sink) }
    }
  }

  /// A sink may call this from its `deinit`.
  public func remove(sink: LogSink) {
    let key = ObjectIdentifier(sink)
    queue.async { [self] in sinks[key] = nil }
  }

  func post(_ level: LogLevel, _ message: String, file: String = #fileID, line: UInt = #line) {
    let time = Date().timeIntervalSince(start)
    let entry = { (sink: LogSink) in
      sink.log(level: level, timestamp: time, filename: file, line: line, message: message)
    }
    queue.async { [self] in
      entries = entries.suffix(Self.keptEntries - 1) + [entry]
      sinks.values.compactMap(\.sink).forEach(entry)
    }
  }
}
