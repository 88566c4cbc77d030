// Trains a classifier of tests/support/trainees.py, and prints its loss at each step.
// Usage: train FOLDER IMAGES LABELS SAVED
#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/extension/flat_tensor/serialize/serialize.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/extension/training/module/training_module.h>
#include <executorch/extension/training/optimizer/sgd.h>

#include <fstream>
#include <iostream>
#include <sstream>

using namespace executorch::extension;
using namespace executorch::extension::training;
using namespace executorch::extension::training::optimizer;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::runtime::Error;
using Tensors = std::map<std::string_view, Tensor>;
using Batches = std::vector<std::pair<TensorPtr, TensorPtr>>;

static std::unique_ptr<FileDataLoader> loader(const std::string &path) {
  return std::make_unique<FileDataLoader>(std::move(FileDataLoader::from(path.c_str()).get()));
}

static TrainingModule open(const std::string &folder, const char *file) {
  return TrainingModule(loader(folder + file), nullptr, nullptr, nullptr,
                        loader(folder + "/weights.ptd"));
}

static std::string contents(const std::string &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// Biases have options of their own.
static SGD descend(const Tensors &parameters) {
  Tensors weights, biases;
  for (const auto &each : parameters) (each.second.dim() > 1 ? weights : biases).insert(each);
  std::vector<SGDParamGroup> groups = {weights};
  groups.emplace_back(biases, std::make_unique<SGDOptions>(0.2, 0.5, 0.25));
  return SGD(groups, SGDOptions(0.1, 0.9, 0, 0.01, true));
}

static Batches read(std::ifstream images, std::ifstream labels) {
  const auto fill = [](std::ifstream &file, const TensorPtr &tensor) {
    return !!file.read(tensor->mutable_data_ptr<char>(),
                       static_cast<std::streamsize>(tensor->nbytes()));
  };
  for (Batches batches;;) {
    const TensorPtr x = zeros({4, 1, 8, 8}), y = zeros({4}, ScalarType::Long);
    if (!fill(images, x) || !fill(labels, y)) return batches;
    batches.emplace_back(x, y);
  }
}

// The test writes the manual's block to this file.
#if __has_include("manual.inc")
static Error follow_manual(std::unique_ptr<FileDataLoader> program_loader,
                           std::unique_ptr<FileDataLoader> weights_loader, const Batches &batches){
#include "manual.inc"
}
#else
Error follow_manual(std::unique_ptr<FileDataLoader>, std::unique_ptr<FileDataLoader>,
                    const Batches &);
#endif

static void train(TrainingModule &module, const Batches &batches) {
  SGD descent = descend(module.named_parameters("forward").get());
  ET_CHECK(module.named_gradients("forward").error() == Error::InvalidArgument);
  Tensors gradients;
  for (const auto &[x, y] : batches) {
    ET_CHECK(module.execute_forward_backward("forward", {y, x}).error() != Error::Ok);
    const auto results = module.execute_forward_backward("forward", {x, y});
    ET_CHECK(results->size() == 2);
    // They are taken once, and outlast the runs of other methods.
    if (gradients.empty()) gradients = module.named_gradients("forward").get();
    ET_CHECK(module.execute("__et_training_fqn_forward")->size() == gradients.size());
    ET_CHECK(descent.step(gradients) == Error::Ok);
    std::cout << std::hexfloat << results->front().toTensor().const_data_ptr<float>()[0] << '\n';
  }
}

static void save(TrainingModule &module, const std::string &path) {
  const auto attributes = module.named_attributes("forward");
  const std::map<std::string, Tensor> tensors(attributes->begin(), attributes->end());
  ET_CHECK(flat_tensor::save_ptd(path, tensors, 16) == Error::Ok);
  std::ostringstream stream;
  ET_CHECK(flat_tensor::save_ptd(stream, tensors, 16) == Error::Ok);
  ET_CHECK(flat_tensor::save_ptd(path, tensors, 24) == Error::InvalidArgument);
  ET_CHECK(flat_tensor::save_ptd(path + ".missing/file", tensors, 16) == Error::AccessFailed);
  ET_CHECK(flat_tensor::save_ptd(".", tensors, 16) == Error::AccessFailed);
  ET_CHECK(stream.str() == contents(path));
  std::ofstream closed;
  closed.exceptions(std::ios::badbit);
  ET_CHECK(flat_tensor::save_ptd(closed, tensors, 16) == Error::AccessFailed);
}

static float last_weight(TrainingModule &module) {
  return module.named_parameters("forward")->rbegin()->second.const_data_ptr<float>()[0];
}

static void refuse(const std::string &folder) {
  const TensorPtr two = ones({2}), three = ones({3}), whole = ones({2}, ScalarType::Int);
  ET_CHECK(SGD(Tensors{{"w", *two}}, SGDOptions(1)).step({{"w", *three}}) ==
           Error::InvalidArgument);
  ET_CHECK(SGD(Tensors{{"w", *two}}, SGDOptions(-1)).step({{"w", *two}}) == Error::InvalidArgument);
  ET_CHECK(SGD(Tensors{{"w", *whole}}, SGDOptions(1)).step({}) == Error::InvalidArgument);
  ET_CHECK(two->const_data_ptr<float>()[0] == 1);
  TrainingModule plain = open(folder, "/inference.pte");
  ET_CHECK(plain.execute_forward_backward("forward", {}).error() == Error::InvalidArgument);
  ET_CHECK(plain.named_parameters("backward").error() == Error::InvalidArgument);
  ET_CHECK(plain.named_attributes("forward")->count("layers.3.weight") == 1);
}

int main(int count, char **arguments) {
  ET_CHECK(count == 5);
  const std::string folder = arguments[1];
  TrainingModule module = open(folder, "/training.pte");
  const float untrained = last_weight(module);
  const Batches batches = read(std::ifstream(arguments[2], std::ios::binary),
                               std::ifstream(arguments[3], std::ios::binary));
  train(module, batches);
  save(module, arguments[4]);
  ET_CHECK(last_weight(module) != untrained);
  ET_CHECK(module.unload_method("forward") && last_weight(module) == untrained);
  refuse(folder);
  ET_CHECK(follow_manual(loader(folder + "/training.pte"), loader(folder + "/weights.ptd"),
                         batches) == Error::Ok);
}
