import CWick
// Apps that import only this module count on Foundation, as an Objective-C module brings it along.
@_exported import Foundation

public let ErrorDomain = "org.pytorch.executorch.error"

/// What this package throws. It has the form that Swift gives to an Objective-C error enum, so that
/// `catch ErrorCode.invalidArgument` and `error as NSError` both work.
public struct ErrorCode: CustomNSError, LocalizedError, CustomStringConvertible {
  public enum Code: Int, Sendable {
    case ok = 0, `internal`, invalidState, endOfMethod
    case notSupported = 16, notImplemented, invalidArgument, invalidType, operatorMissing
    case registrationExceedingMaxKernels, registrationAlreadyRegistered
    case notFound = 32, memoryAllocationFailed, accessFailed, invalidProgram, invalidExternalData
    case outOfResources
    case delegateInvalidCompatibility = 48, delegateMemoryAllocationFailed, delegateInvalidHandle

    public static func ~= (code: Code, error: any Swift.Error) -> Bool {
      (error as? ErrorCode)?.code == code
    }
  }

  public let code: Code
  public let description: String

  public static var errorDomain: String { ErrorDomain }
  public var errorCode: Int { code.rawValue }
  public var errorDescription: String? { description }
  public var errorUserInfo: [String: Any] { [NSLocalizedDescriptionKey: description] }

  public static let ok = Code.ok
  public static let `internal` = Code.internal
  public static let invalidState = Code.invalidState
  public static let endOfMethod = Code.endOfMethod
  public static let notSupported = Code.notSupported
  public static let notImplemented = Code.notImplemented
  public static let invalidArgument = Code.invalidArgument
  public static let invalidType = Code.invalidType
  public static let operatorMissing = Code.operatorMissing
  public static let registrationExceedingMaxKernels = Code.registrationExceedingMaxKernels
  public static let registrationAlreadyRegistered = Code.registrationAlreadyRegistered
  public static let notFound = Code.notFound
  public static let memoryAllocationFailed = Code.memoryAllocationFailed
  public static let accessFailed = Code.accessFailed
  public static let invalidProgram = Code.invalidProgram
  public static let invalidExternalData = Code.invalidExternalData
  public static let outOfResources = Code.outOfResources
  public static let delegateInvalidCompatibility = Code.delegateInvalidCompatibility
  public static let delegateMemoryAllocationFailed = Code.delegateMemoryAllocationFailed
  public static let delegateInvalidHandle = Code.delegateInvalidHandle
}

/// The code's name in words, such as "invalid argument".
public func ErrorDescription(_ code: ErrorCode.Code) -> String {
  code == .ok ? "" : "\(code)".map { $0.isUppercase ? " " + $0.lowercased() : "\($0)" }.joined()
}

public func Error(code: ErrorCode.Code, description: String? = nil) -> any Swift.Error {
  ErrorCode(code: code, description: description ?? ErrorDescription(code))
}

/// Makes an error, and tells the log's sinks of it.
package func failure(
  _ code: ErrorCode.Code, _ sentence: String, file: String = #fileID, line: UInt = #line
) -> ErrorCode {
  Log.shared.post(.error, sentence, file: file, line: line)
  return ErrorCode(code: code, description: sentence)
}

func failure(_ error: UnsafePointer<wick_error>, file: String = #fileID, line: UInt = #line)
  -> ErrorCode
{
  let code: ErrorCode.Code =
    switch Int(error.pointee.status) {
    case WICK_BAD_ARGUMENT: .invalidArgument
    case WICK_BAD_FILE: .invalidProgram
    case WICK_UNSUPPORTED: .notSupported
    case WICK_OUT_OF_MEMORY: .memoryAllocationFailed
    case WICK_IO_ERROR: .accessFailed
    default: .internal
    }
  let message = UnsafeRawPointer(error) + MemoryLayout<wick_status>.size
  let sentence = String(cString: message.assumingMemoryBound(to: CChar.self))
  return failure(code, sentence, file: file, line: line)
}

/// Calls a C function with a place for its error, and throws that error.
package func check(
  file: String = #fileID, line: UInt = #line,
  _ call: (UnsafeMutablePointer<wick_error>) -> wick_status
) throws {
  try withUnsafeTemporaryAllocation(of: wick_error.self, capacity: 1) { place in
    let error = place.baseAddress!
    if call(error) != WICK_OK { throw failure(error, file: file, line: line) }
  }
}
