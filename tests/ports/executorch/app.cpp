// An ExecuTorch app, which must print the same when built against Wick. It runs in the folder of
// app_models.py.
#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/extension/data_loader/mmap_data_loader.h>
#include <executorch/runtime/platform/runtime.h>

#include <fstream>
#include <set>

#include "transcript.h"

using executorch::aten::BFloat16;
using executorch::aten::Half;
using executorch::aten::TensorShapeDynamism;

constexpr int32_t kLong = 2048;

static void makers() {
  float floats[] = {1, 2, 3, 4, 5, 6};
  int64_t longs[] = {7, 8};
  show("blob", from_blob(floats, {2, 3}), from_blob(longs, {2}, ScalarType::Long));
  show("deduced", from_blob(longs, {2}), make_tensor_ptr({1, 2}, longs));
  show("strided", from_blob(floats, {2, 3}, {1, 2}), make_tensor_ptr({2, 3}, floats, {1, 0}, {}));
  show("built", for_blob(floats, {1, 2, 3, 1}).dim_order({0, 2, 3, 1}).make_tensor_ptr());
  show("lists", make_tensor_ptr({2, 1}, {1.5F, 2.5F}), make_tensor_ptr({1, 2, 3}),
       make_tensor_ptr(2.5));
  show("converted", make_tensor_ptr(std::vector<int>{1, 2049}, ScalarType::Half));
  show("bytes", make_tensor_ptr({2}, std::vector<uint8_t>{1, 0, 0, 1}, ScalarType::Short));
  const TensorPtr source = counting({2, 3});
  show("filled", full({2}, 7, ScalarType::Char), ones_like(source), zeros({0, 2}),
       scalar_tensor(3));
  show("views", make_tensor_ptr(source, {3, 2}), clone_tensor_ptr(source, ScalarType::BFloat16));
  show("accessor", make_tensor_accessor<float, 2>(*source).get()[1][2],
       make_tensor_accessor<float, 1>(*source).error());
  TensorPtr resized = counting({2, 3}),
            fixed = zeros({2}, ScalarType::Float, TensorShapeDynamism::STATIC);
  show("resized", resize_tensor_ptr(resized, {3, 1}), resized);
  show("not resized", resize_tensor_ptr(resized, {7, 1}), resize_tensor_ptr(resized, {3}),
       resize_tensor_ptr(fixed, {1}));
  int deleted = 0;
  TensorPtr view =
      make_tensor_ptr(for_blob(floats, {6}).deleter([&](void *) { deleted++; }).make_tensor_ptr());
  show("kept by a view", deleted);
  view.reset();
  show("deleted", deleted);
  const TensorPtr drawn = randint(3, 6, {1000});
  const auto *first = drawn->const_data_ptr<int32_t>();
  const std::set<int32_t> seen(first, first + 1000);
  show("drawn", seen.size(), *seen.begin(), *seen.rbegin());
}

// Each value, each tie between two, and the floats on both sides of that tie.
template <typename T>
static void sixteen_bits(const char *label) {
  uint64_t hash = 0;
  for (uint32_t bits = 0; bits <= 0xFFFF; bits++) {
    const float value = T(bits, T::from_bits()), next = T(bits + 1, T::from_bits());
    if (std::isnan(value)) continue;
    const float tie = std::isinf(next) ? value * (1 + 0x1p-12F) : value + (next - value) / 2;
    for (const float x :
         {value, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, tie * 2), value * 3}) {
      hash = hash * 1000003 + (std::isnan(x) ? 0 : T(x).x);
    }
  }
  using Limits = std::numeric_limits<T>;
  show(label, hash, Limits::min().x, Limits::max().x, Limits::lowest().x, Limits::epsilon().x,
       Limits::infinity().x, Limits::digits, std::isnan(static_cast<float>(T(NAN))));
  T sum = T(0.1F) * T(3.0F) + 1;
  sum /= T(7.0F);
  show("arithmetic", sum.x, (-sum).x, sum * 0.1F, sum < 1, sizeof(sum + 1), sizeof(sum + 1.0));
}

static void metadata() {
  Module module("methods.pte");
  show("before", module.is_loaded());
  const auto names = module.method_names();
  for (const std::string &name : std::set<std::string>(names->begin(), names->end())) {
    show("method", name, module.method_meta(name)->num_inputs(),
         module.method_meta(name)->num_outputs(), module.is_method_loaded(name));
  }
  show("constants", module.get("length"), module.execute("ends"), module.get("scale"),
       module.get("is_tiny"), module.get("title"));
  for (const char *file : {"linear.pte", "unplanned.pte", "channels_last.pte"}) {
    Module other(file);
    const auto meta = other.method_meta("forward");
    for (const auto &info : {meta->input_tensor_meta(0).get(), meta->output_tensor_meta(0).get()}) {
      put_all(info.sizes());
      put_all(info.dim_order());
      show(file, info.nbytes(), info.is_memory_planned(), meta->uses_backend("XnnpackBackend"),
           meta->input_tag(9).error());
    }
  }
}

static void loading() {
  const TensorPtr x = counting({2, 3});
  using Mode = Module::LoadMode;
  for (const Mode mode : {Mode::File, Mode::Mmap, Mode::MmapUseMlock,
                          Mode::MmapUseMlockIgnoreErrors, Mode::MmapUseMadvise}) {
    show("linear", Module("linear.pte", mode).forward(x));
    show("external", Module("external.pte", "weights.ptd", mode).forward(x));
  }
  std::ifstream file("external.pte", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto weights = [] {
    return std::make_unique<FileDataLoader>(std::move(FileDataLoader::from("weights.ptd").get()));
  };
  Module buffered(std::make_unique<BufferDataLoader>(bytes.data(), bytes.size()), nullptr, nullptr,
                  nullptr, weights());
  show("buffered", buffered.forward(x));
  Module mapped(
      std::make_unique<MmapDataLoader>(std::move(MmapDataLoader::from("linear.pte").get())));
  const Tensor y = mapped.get("forward", counting({4, 3}))->toTensor();
  show("four rows", y);
  show("one row", mapped.forward(counting({1, 3})).error(), y);
}

static void errors() {
  show("files", Module("absent.pte").load(), Module("damaged.pte").load(),
       Module("external.pte").load_forward() != Error::Ok);
  show("operator", Module("lacking.pte", "weights.ptd").load_forward());
  Module module("linear.pte");
  show("method", module.execute("absent").error(), module.unload_method("absent"));
  show("unset", module.forward().error());
  show("dtype", module.forward(zeros({2, 3}, ScalarType::Int)).error());
  show("shape", module.forward(zeros({5, 3})).error(), module.forward(zeros({3})).error());
  show("kind", module.forward(1.0).error(), module.set_input(EValue(), 0));
  show("count", module.set_inputs({}), module.forward({zeros({2, 3}), zeros({2, 3})}).error());
  show("outputs", module.set_output(zeros({4, 2})), module.get_output(1).error());
  show("afterwards", module.forward(counting({1, 3})));
}

static void lifetimes() {
  Module module("methods.pte");
  const EValue encoded = *module.get("encode", counting({kLong}));
  for (const float step : {1.0F, 2.0F, 3.0F})
    show("decoded", module.execute("decode", {encoded, full({1}, step)}), encoded);
  EValue fed = encoded;
  for (int step = 0; step < 3; step++) fed = *module.get("encode", fed);
  show("fed back", fed, encoded);

  TensorPtr once = counting({kLong});
  show("set once", module.set_input("decode", once, 0), module.set_input("decode", ones({1}), 1));
  std::fill_n(once->mutable_data_ptr<float>(), kLong, -1.0F);
  once.reset();
  show("kept", module.execute("decode"));
  show("kept scalar", module.execute("pick", {counting({3}), make_tensor_ptr({int64_t{2}})}).ok(),
       module.get_outputs("decode"));

  // Samplers work in place.
  for (int run = 0; run < 2; run++) {
    const TensorPtr x = counting({3});
    const auto outputs = module.execute("twice", x);
    for (const EValue &output : *outputs) output.toTensor().mutable_data_ptr<float>()[0] += 50;
    show("written", outputs, x);
  }
}

static void state() {
  const TensorPtr x = make_tensor_ptr({1.0F, 2.0F});
  for (const bool shares : {false, true}) {
    Module module("methods.pte", Module::LoadMode::File, nullptr, nullptr, nullptr, shares);
    for (const char *name : {"count", "tally", "count"}) show(name, module.execute(name, x));
    show("unloaded", module.unload_method("count"), module.is_method_loaded("tally"));
    for (const char *name : {"count", "tally"}) show(name, module.execute(name, x));
    show("another module", Module(module.program()).execute("count", x));
  }
}

static void own_memory() {
  Module module("unplanned.pte");
  const TensorPtr total = zeros({2}), x = ones({2}), y = zeros({2});
  show("set", module.set_inputs({total, x}), module.set_output(zeros({1}), 1));
  show("set", module.set_output(y, 1));
  for (int run = 0; run < 2; run++) {
    const auto outputs = module.forward();
    show("accumulated", outputs, total, y,
         outputs->at(1).toTensor().const_data_ptr() == y->const_data_ptr());
    x->mutable_data_ptr<float>()[1] = 10;
  }
}

static void layouts() {
  Module module("channels_last.pte");
  const TensorPtr plain = counting({1, 2, 2, 3});
  const auto outputs = module.forward(make_tensor_ptr(plain, {}, {0, 2, 3, 1}));
  show("labelled", outputs, make_tensor_ptr(outputs->at(0).toTensor()));
  show("unlabelled", module.forward(plain));
}

void kernels(const char *file);

int main(int /*count*/, char **arguments) {
  torch::executor::runtime_init();
  makers();
  sixteen_bits<exec_aten::Half>("half");
  sixteen_bits<torch::executor::BFloat16>("bfloat16");
  metadata();
  loading();
  errors();
  lifetimes();
  state();
  own_memory();
  layouts();
  kernels(arguments[1]);
}
