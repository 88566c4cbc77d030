// What the manual says of the binding, where ExecuTorch does otherwise or its wheel has no header.
#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/extension/threadpool/threadpool.h>
#include <executorch/runtime/platform/platform.h>

#include <filesystem>
#include <thread>

#include "transcript.h"

void et_pal_emit_log_message(et_timestamp_t, et_pal_log_level_t, const char *, const char *, size_t,
                             const char *message, size_t) {
  show("log", std::string(message));
}

static size_t threads() {
  using Entries = std::filesystem::directory_iterator;
  return std::distance(Entries("/proc/self/task"), Entries());
}

int main(int, char **argv) {
  const size_t before = threads();
  threadpool::get_threadpool()->_unsafe_reset_threadpool(3);
  Module module("methods.pte");
  const TensorPtr x = counting({2048}), step = ones({1});
  show("first", module.execute("decode", {x, step}).error());
  for (int run = 0; run < 2; run++) show("small input kept", module.execute("decode", x));
  show("large input gone", module.execute("decode"));
  show("set", module.set_inputs("decode", {x, step}));
  for (int run = 0; run < 2; run++) show("set inputs kept", module.execute("decode"));

  const Tensor picked =
      module.get("pick", {counting({3}), make_tensor_ptr({int64_t{2}})})->toTensor();
  show("picked", picked);
  show("failed", module.execute("pick", {counting({3}), make_tensor_ptr({int64_t{3}})}), picked);
  show("one pool", threadpool::get_threadpool()->get_thread_count(), threads() - before < 3);

  ET_CHECK(module.load_method("encode") == Error::Ok);
  std::thread encoder([&] {
    for (int run = 0; run < 200; run++) ET_CHECK(module.execute("encode", x).ok());
  });
  for (int run = 0; run < 200; run++) ET_CHECK(module.execute("decode").ok());
  encoder.join();
  show("two threads", module.get_output("decode"));

  std::filesystem::copy("linear.pte", argv[1]);
  Module removed(std::make_unique<FileDataLoader>(std::move(FileDataLoader::from(argv[1]).get())));
  std::filesystem::remove(argv[1]);
  show("removed", removed.forward(counting({1, 3})));
  Module external("external.pte", "weights.ptd");
  ET_CHECK(external.load() == Error::Ok);
  auto weights =
      std::make_unique<FileDataLoader>(std::move(FileDataLoader::from("other.ptd").get()));
  show("other weights", Module(external.program(), nullptr, nullptr, nullptr, std::move(weights))
                            .forward(counting({1, 3})));
  show("dtype", removed.forward(zeros({1, 3}, ScalarType::Long)));

  const TensorPtr bytes = counting({1, 2, 1, 3});
  const TensorPtr labelled = make_tensor_ptr(bytes, {}, {0, 2, 3, 1});
  if (Module("unplanned_image.pte").forward({labelled, counting({1, 2, 1, 3})}).ok())
    show("changed", bytes);
}
