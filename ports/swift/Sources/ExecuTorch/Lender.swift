import Foundation

/// Lends a module's outputs from its session, and sees that no run writes over one that is held.
final class Lender {
  private struct Slot {
    var session: Session?
    var loans: [Storage] = []

    /// Forgets the outputs that the app has let go, and gives the size of the others.
    mutating func heldBytes() -> Int {
      for index in loans.indices.reversed() where isKnownUniquelyReferenced(&loans[index]) {
        loans.remove(at: index)
      }
      return loans.reduce(0) { $0 + $1.byteCount }
    }

    mutating func recall() {
      while var loan = loans.popLast() {
        if !isKnownUniquelyReferenced(&loan) { loan.recall() }
      }
    }
  }

  /// Copying this much takes about a microsecond, which is not worth a second session's memory.
  private static let mostCopiedBytes = 32 << 10

  private let model: Model
  private let lock = NSLock()
  private var current = Slot()
  private var spare = Slot()
  private var sessionsOpened: UInt64 = 0

  init(_ model: Model) throws {
    self.model = model
    try openSession()
  }

  deinit {  // or an output that the app holds would keep all the weights
    current.recall()
    spare.recall()
  }

  /// The session for the next run. Without state any session will do, so two may take turns.
  func freeSession() throws -> Session {
    if !model.hasState && current.heldBytes() > Self.mostCopiedBytes { swap(&current, &spare) }
    current.recall()
    // Whoever else has the session is in the middle of reading an output, and may keep it.
    if !model.hasState && !isKnownUniquelyReferenced(&current.session) { try openSession() }
    return current.session!
  }

  /// For an output of the run on that session.
  func lend(_ bytes: UnsafeMutableRawPointer, count: Int) -> Storage {
    let loan = Storage(byteCount: count, at: bytes, lender: current.session, lock: lock)
    current.loans.append(loan)
    return loan
  }

  private func openSession() throws {
    current.session = try Session(model, seed: sessionsOpened)  // so random numbers do not repeat
    sessionsOpened += 1
  }
}
