import ExecuTorchLLM

let textCases: [Case] = [
  ("conversation", conversation),
  ("pieces", pieces),
  ("sampling", sampling),
  ("stopping", stopping),
  ("text_errors", textErrors),
  ("marks", marks),
  ("image", image),
  ("audio", audio),
]

private func runner(_ folder: String) -> TextRunner {
  TextRunner(modelPath: folder + "/model.pte", tokenizerPath: folder + "/tokenizer.json")
}

private func answer(_ runner: TextRunner, _ prompt: String, _ set: (Config) -> Void = { _ in })
  throws -> [String]
{
  var pieces: [String] = []
  let config = Config { ($0.temperature, $0.isEchoEnabled) = (0, false) }
  set(config)
  try runner.generate(prompt, config) { pieces.append($0) }
  return pieces
}

/// The parrot repeats what came 32 tokens earlier, and a token is a byte.
private let alphabet = "abcdefghijklmnopqrstuvwxyz012345"

private func conversation() throws {
  let parrot = runner("parrot")
  expect(parrot.isLoaded(), false)
  expect(try answer(parrot, alphabet) { $0.maximumNewTokens = 3 }, ["a", "b", "c"])
  expect(try answer(parrot, "--") { $0.sequenceLength = 39 }, ["f", "g"])
  parrot.reset()
  let again = try answer(parrot, alphabet) { ($0.sequenceLength, $0.isEchoEnabled) = (33, true) }
  expect(again, [alphabet, "a"])
  expect(parrot.isLoaded(), true)
}

private func pieces() throws {
  let prompt = "é 😀<|im_end|>\0<|endoftext|>" + alphabet.suffix(22)
  expect(
    try answer(runner("parrot"), prompt), ["é", " ", "😀", "<|im_end|>", "\0", "<|endoftext|>"])
}

private func sampling() throws {
  let parrot = runner("parrot")
  let answers = try (0..<2).map { _ in
    parrot.reset()
    return try answer(parrot, alphabet) { ($0.temperature, $0.maximumNewTokens) = (0.8, 20) }
  }
  expect(answers[0] == answers[1], false)
}

private func stopping() throws {
  let parrot = runner("parrot")
  parrot.stop()
  var pieces: [String] = []
  try parrot.generate(alphabet, Config { $0.temperature = 0 }) { piece in
    pieces.append(piece)
    if piece == "b" { DispatchQueue.global().sync(execute: parrot.stop) }
    expectError(.invalidState, "under way", domain: ErrorDomain) { try answer(parrot, "a") }
  }
  expect(pieces, [alphabet, "a", "b"])
}

private func textErrors() throws {
  expectError(.accessFailed, "absent/tokenizer.json", domain: ErrorDomain) {
    try runner("absent").load()
  }
  expectError(.notSupported, "language model", domain: ErrorDomain) {
    try TextRunner(modelPath: "xnnpack.pte", tokenizerPath: "parrot").load()
  }
  let parrot = TextRunner(
    modelPath: "parrot/model.pte", tokenizerPath: "parrot", specialTokens: ["<|im_end|>", "<odd>"])
  expectError(.notSupported, "no token <odd>", domain: ErrorDomain) { try answer(parrot, "a<odd>") }
  expectError(.invalidArgument, "empty", domain: ErrorDomain) { try answer(parrot, "") }
  expectError(.invalidArgument, "follow 32 others", domain: ErrorDomain) {
    try answer(parrot, alphabet) { $0.sequenceLength = 32 }
  }
  expect(try answer(parrot, alphabet) { $0.sequenceLength = 33 }, ["a"])
}

private func marks() throws {
  let pieces = try answer(runner("parrot"), String(alphabet.suffix(2))) {
    ($0.eosCount, $0.maximumNewTokens) = (30, 4)
  }
  expect(pieces, ["4", "5", "<|endoftext|>"])
}

private func read(_ path: String) throws -> Data {
  try Data(contentsOf: URL(fileURLWithPath: path))
}

private func image() throws {
  let pixels = try read("llava.bin")
  try describe(MultimodalInput(Image(float: pixels, width: 32, height: 32, channels: 3)), "llava")
}

private func audio() throws {
  let bins = try read("voxtral.bin")
  try describe(
    MultimodalInput(Audio(float: bins, batchSize: 1, bins: 128, frames: 3000)), "voxtral")
}

/// Python has written the encoder's input, and what transformers answers.
private func describe(_ medium: MultimodalInput, _ model: String) throws {
  let runner = MultimodalRunner(modelPath: model + "/model.pte", tokenizerPath: model)
  let short = MultimodalInput(Image(data: Data(count: 11), width: 2, height: 2, channels: 3))
  let config = Config { ($0.temperature, $0.maximumNewTokens) = (0, 12) }
  expectError(.invalidArgument, "11 bytes are not [3, 2, 2]", domain: ErrorDomain) {
    try runner.generate([MultimodalInput("This is taken back"), medium, short], config)
  }
  var text = ""
  try runner.generate([MultimodalInput("ab"), medium, MultimodalInput("cd")], config) { text += $0 }
  expect(text, "cd" + String(decoding: try read(model + ".txt"), as: UTF8.self))
}
