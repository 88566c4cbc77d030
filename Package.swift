// swift-tools-version:5.9
// ExecuTorch's Swift API over Wick: see docs/executorch-swift.md. The C targets' folders hold links
// to src, since a target's sources and its module map must lie within one folder.
import Foundation
import PackageDescription

let sources = "ports/swift/Sources"

// As in CMakeLists.txt. Without the first flag the compiler would fuse products and sums, which
// changes answers. An app's debug build is optimised too, or its models would crawl.
let cSettings: [CSetting] = [
  .unsafeFlags(["-ffp-contract=off", "-fno-math-errno", "-O3", "-fno-modules"]),
  .define("_GNU_SOURCE"),
  .headerSearchPath("../../../../include"),
  .headerSearchPath("../../../../src"),
]

// Jansson, PCRE2 and utf8proc: what text_libraries/build.sh made, or else the system's.
let framework = "ports/swift/text_libraries/CTextLibraries.xcframework"
let textLibraries: Target =
  FileManager.default.fileExists(atPath: "\(Context.packageDirectory)/\(framework)")
  ? .binaryTarget(name: "CTextLibraries", path: framework)
  : .systemLibrary(
    name: "CTextLibraries", path: "\(sources)/CTextLibraries",
    pkgConfig: "jansson libpcre2-8 libutf8proc",
    providers: [
      .apt(["libjansson-dev", "libpcre2-dev", "libutf8proc-dev"]),
      .brew(["jansson", "pcre2", "utf8proc"]),
    ])

// ExecuTorch's products. Its kernels and XNNPACK's work are all in Wick's core.
let coreProducts = [
  "executorch", "backend_xnnpack", "kernels_llm", "kernels_optimized", "kernels_quantized",
  "kernels_torchao",
]

func products(_ name: String, of target: String) -> [Product] {
  [name, name + "_debug"].map { .library(name: $0, targets: [target]) }
}

let package = Package(
  name: "executorch",
  platforms: [.iOS(.v15), .macOS(.v12)],
  products: coreProducts.flatMap { products($0, of: "ExecuTorch") }
    + products("executorch_llm", of: "ExecuTorchLLM"),
  targets: [
    .target(
      name: "CWick", path: "\(sources)/CWick",
      exclude: [
        "backends/mcu", "backends/vulkan", "devtools", "host", "image", "llm", "mcu_loader",
      ].map {
        "src/" + $0
      },
      cSettings: cSettings,
      linkerSettings: [.linkedLibrary("m", .when(platforms: [.linux]))]),
    .target(name: "ExecuTorch", dependencies: ["CWick"], path: "\(sources)/ExecuTorch"),
    textLibraries,
    .target(
      name: "CWickLLM", dependencies: ["CWick", "CTextLibraries"], path: "\(sources)/CWickLLM",
      exclude: ["host/audio", "image", "llm"].map { $0 + "/CMakeLists.txt" },
      cSettings: cSettings),
    .target(
      name: "ExecuTorchLLM", dependencies: ["CWickLLM", "ExecuTorch"],
      path: "\(sources)/ExecuTorchLLM"),
  ],
  cLanguageStandard: .c11
)
