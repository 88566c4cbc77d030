import Foundation

/// The bytes that a tensor and its views share: its own, the app's, or an output's.
///
/// An output is lent by its session, so that a run copies nothing. It moves to memory of its own
/// when it is written to, or when its `Lender` recalls it because the app still holds it.
final class Storage {
  /// `lender` keeps the bytes valid, and keeps the module from running on that session.
  struct Access {
    let bytes: UnsafeMutableRawPointer
    let lender: Session?
  }

  let byteCount: Int
  private var bytes: UnsafeMutableRawPointer
  private var isOwned: Bool
  private var lender: Session?
  private let lock: NSLock?  // an output may be read on one thread while another recalls it

  init(byteCount: Int, copying source: UnsafeRawPointer? = nil) {
    (self.byteCount, isOwned, lock) = (byteCount, true, nil)
    bytes = Self.allocate(byteCount, copying: source)
  }

  init(
    byteCount: Int, at bytes: UnsafeMutableRawPointer, lender: Session? = nil, lock: NSLock? = nil
  ) {
    (self.byteCount, self.bytes, isOwned) = (byteCount, bytes, false)
    (self.lender, self.lock) = (lender, lock)
  }

  deinit {
    if isOwned { bytes.deallocate() }
  }

  private static func allocate(_ count: Int, copying source: UnsafeRawPointer?)
    -> UnsafeMutableRawPointer
  {
    let bytes = UnsafeMutableRawPointer.allocate(byteCount: max(count, 1), alignment: 64)
    if let source { bytes.copyMemory(from: source, byteCount: count) }
    return bytes
  }

  func access(toWrite: Bool) -> Access {
    lock?.lock()
    defer { lock?.unlock() }
    // A module can leave a session to a reader and open another, but not if it holds state.
    if let lender, toWrite || lender.model.hasState {
      bytes = Self.allocate(byteCount, copying: bytes)
      (isOwned, self.lender) = (true, nil)
    }
    return Access(bytes: bytes, lender: lender)
  }

  func withBytes<R>(toWrite: Bool = false, _ body: (UnsafeMutableRawPointer) throws -> R) rethrows
    -> R
  {
    let access = access(toWrite: toWrite)
    return try withExtendedLifetime((self, access)) { try body(access.bytes) }
  }

  func recall() { _ = access(toWrite: true) }
}
