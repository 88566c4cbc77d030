// An app over the package. test_swift.py runs it once for each case, in a folder of models.
import ExecuTorch

func expect<T: Equatable>(_ found: T, _ wanted: T, file: String = #fileID, line: Int = #line) {
  if found != wanted { fail("\(file):\(line): found \(found), but wanted \(wanted)") }
}

func expectError(
  _ code: ErrorCode.Code, _ words: String, domain: String = ErrorDomain, file: String = #fileID,
  line: Int = #line, _ body: () throws -> Any
) {
  do {
    fail("\(file):\(line): got \(try body()), and no error")
  } catch {
    let cocoa = error as NSError
    expect([cocoa.domain, "\(cocoa.code)"], [domain, "\(code.rawValue)"], file: file, line: line)
    if !error.localizedDescription.contains(words) { fail("\(file):\(line): \(error)") }
  }
}

func fail(_ message: String) -> Never {
  FileHandle.standardError.write(Data((message + "\n").utf8))
  exit(1)
}

let name = CommandLine.arguments[1]
let cases = [tensorCases, moduleCases, inputCases, outputCases, textCases, misuses].joined()
try cases.first { $0.0 == name }!.1()
print("passed")
