// Prints a row of the table: the best time of wick_session_run, and what Module::forward adds.
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <wick/wick.h>

#include <chrono>

using namespace executorch::extension;

template <typename Call>
static double microseconds(const Call &call) {
  constexpr int kCalls = 20;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; i++) ET_CHECK(call());
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         kCalls;
}

int main(int, char **argv) {
  Module module(argv[1]);
  const TensorPtr tensor = ones({module.method_meta("forward")->input_tensor_meta(0)->sizes()[0]});
  const wick_model *model = module.program()->model();
  wick_session *session = nullptr;
  ET_CHECK(wick_session_open(model, nullptr, &session, nullptr) == WICK_OK);
  wick_value input = wick_model_method(model, 0)->inputs[0];
  input.data = tensor->mutable_data_ptr();
  double plain = 1e9, bound = 1e9;
  for (int round = 0; round < 500; round++) {
    plain = std::min(plain, microseconds([&] {
                       return wick_session_run(session, nullptr, &input, 1, nullptr, 0, nullptr) ==
                                  WICK_OK &&
                              wick_session_output(session, 0);
                     }));
    bound = std::min(bound, microseconds([&] { return module.forward(tensor).ok(); }));
  }
  std::printf("| %zd | %.2f | %.2f |\n", tensor->numel(), plain, bound - plain);
  wick_session_close(session);
}
