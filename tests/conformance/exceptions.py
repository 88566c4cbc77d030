"""Where an operator is not held to eager's output, and why. Keys are patterns for Wick's names."""

# No sample reaches these. The value is the test file that does, under tests/.
TESTED_ELSEWHERE = {
    "aten::isin.*Scalar*": "ops/test_ordering.py",
    "aten::view_copy.dtype_out": "ops/shape/test_data_movement.py",
    "et_copy::*": "ops/shape/test_data_movement.py",
    "executorch_prim::et_copy_index.*": "runtime/test_control_flow.py",
    "executorch_prim::*": "conformance/test_scalars.py",
    "dim_order_ops::_empty_dim_order.out": "conformance/test_registry.py",
    "aten::*_window.*": "ops/test_fft.py",
    "aten::fft_*freq.out": "ops/test_fft.py",
    "aten::_neg_view_copy.out": "ops/map/test_elementwise.py",
    "aten::__?shift__.*": "ops/map/test_elementwise.py",
    "aten::bernoulli.Tensor_out": "ops/test_random.py",
    "aten::normal.float_Tensor_out": "ops/test_random.py",
    "aten::poisson.out": "ops/test_random.py",
    "aten::randperm.out": "ops/test_random.py",
    "aten::_native_batch_norm_legit_functional.out": "ops/nn/test_sliding_windows.py",
    "aten::_upsample_bicubic2d_aa.out": "ops/nn/test_sliding_windows.py",
    "aten::_upsample_lanczos2d_aa.out": "ops/nn/test_sliding_windows.py",
    "aten::*avg_pool?d_backward.*": "ops/nn/test_sliding_windows.py",
    "aten::col2im.out": "ops/nn/test_sliding_windows.py",
    "aten::convolution_backward.out": "ops/nn/test_sliding_windows.py",
    "aten::max_pool3d_with_indices_backward.*": "ops/nn/test_sliding_windows.py",
    "aten::_int_mm.out": "ops/quantized/test_quantized_operators.py",
    "cadence::*": "ops/quantized/test_cadence.py",
    "quantized_decomposed::*": "ops/quantized/test_quantized_operators.py",
    "cortex_m::*": "ops/quantized/test_cortex_m.py",
    "llama::*": "ops/test_llm_operators.py",
    "torchao::*": "ops/quantized/test_quantized_operators.py",
    "torchvision::*": "ops/test_vision.py",
    "aten::native_dropout.out": "ops/nn/test_dropout.py",
    "aten::sym_*": "conformance/test_scalars.py",
}

# Only the outputs' shapes and dtypes are compared.
ANY_VALUES = {
    "*empty*": "the elements are not defined",
    "aten::rand*": "Wick draws other random numbers",
    "aten::bernoulli.*": "Wick draws other random numbers",
    "aten::cauchy.*": "Wick draws other random numbers",
    "aten::exponential.*": "Wick draws other random numbers",
    "aten::geometric.*": "Wick draws other random numbers",
    "aten::log_normal.*": "Wick draws other random numbers",
    "aten::multinomial.*": "Wick draws other random numbers",
    "aten::normal.*": "Wick draws other random numbers",
    "aten::uniform.*": "Wick draws other random numbers",
}

# Eager is itself too far from the exact answer, so its float64 result, rounded once, also passes.
EAGER_ROUNDS = {
    "aten::*adaptive_avg_pool3d.out": "eager sums in the half type",
    "aten::_native_batch_norm_legit.out": "eager rounds the statistics to the half type",
    "aten::_trilinear.out": "eager rounds the first product to the half type",
    "aten::add.out": "eager rounds the product with alpha to the half type",
    "aten::sub.out": "eager rounds the product with alpha to the half type",
    "aten::rsub.Tensor_out": "eager rounds the product with alpha to the half type",
    "aten::addbmm.out": "eager rounds to the half type after each matrix",
    "aten::grid_sampler_?d.out": "eager finds the positions in the half type",
    "aten::native_layer_norm.out": "eager leaves a rounding error where a row is its own mean",
    "aten::upsample_bicubic2d.out": "eager rounds the weights to the half type",
    "aten::upsample_linear1d.out": "eager rounds the weights to the half type",
    "aten::upsample_trilinear3d.out": "eager rounds the weights to the half type",
    "aten::_log_softmax.out": "eager rounds the logarithm of the sum to the half type",
    "aten::convolution.out": "eager rounds partial sums, and large terms cancel",
    "aten::histogram.*": "eager rounds each partial sum to the half type",
    "aten::segment_reduce.out": "eager rounds each partial result to the half type",
    "aten::index_reduce.out": "eager rounds each partial result to the half type",
}

# Eager overflows on the way to these elements, and they are left out. Wick gives the true value.
EAGER_OVERFLOWS = {
    # abs(-128) wraps, and the divisor comes out negative.
    "aten::gcd.out": lambda self, other: (self == -128) | (other == -128),
    # Zero times a power that is infinite in float32 gives NaN.
    "aten::ldexp.out": lambda self, other: (self == 0) & (other.real.double() >= 128),
    # NaN, where the limit is 0.
    "aten::polygamma.out": lambda n, self: (self.double() == float("inf")) & (n >= 2),
}

# Float32 sums of large products that cancel, where the order of the sum decides the last digits.
# PyTorch's relative tolerance is taken of the sum of the terms' sizes, around the exact answer.
TERMS_CANCEL = ["aten::convolution.out"]

# The second output holds indices, and PyTorch does not say which of equal elements it picks.
# Any that hold the right values pass.
ANY_OF_TIES = ["aten::topk.values", "aten::sort.values", "aten::kthvalue.*", "aten::mode.*"]

# The other outputs serve only the backward pass. Eager leaves them zero or empty on some of its
# paths, but a file declares them whole.
FIRST_OUTPUT_ONLY = ["aten::_embedding_bag*"]

# Eager leaves an output empty that was not asked for, but a file declares it whole.
EMPTY_UNLESS_ASKED = ["aten::unique_consecutive.out"]

# These count in their input's memory, which a file always has dense and row-major.
READS_MEMORY = ["aten::as_strided*", "aten::resize.out"]

# Complex numbers must be taken by these, which FFTs need. Others may refuse them.
TAKES_COMPLEX = [
    "aten::_fft_*",
    "aten::view_as_real*",
    "aten::_conj_physical*",
    "aten::angle*",
    "aten::complex.*",
    "aten::polar.*",
    "aten::view_as_complex*",
]

# Calls that PyTorch takes and Wick refuses, by a pattern for the message.
REFUSED = {
    "*adaptive_avg_pool?d*the size is -1*": "eager makes a tensor with a size of -1",
}

# Calls that PyTorch refuses and Wick takes, by a pattern for PyTorch's message.
ACCEPTED = {
    '*"slow_conv*" not implemented*': "PyTorch takes small integers only in plain convolutions",
    "*not implemented for '*Half'*": "PyTorch lacks the kernel, and Wick computes in float32",
    "*not implemented for '*BFloat16'*": "PyTorch lacks the kernel, and Wick computes in float32",
}

# The rest is for test_embedded.py, which puts NaN, infinities and extremes among the inputs.

# These may cast floats to integers, which is undefined for NaN and the infinities.
CASTS = ["*_to_copy*", "*_to_dim_order_copy*", "aten::copy*", "aten::sum.*"]

# Eager ends the process when it divides the lowest integer by -1.
EAGER_TRAPS = ["aten::div.*mode*", "*floor_divide*", "*fmod*", "*remainder*", "*gcd*", "*lcm*"]

# Eager makes NaN of an infinite input where the true result is infinite, so they get no such input.
EAGER_LOSES_INFINITY = {
    "aten::gelu.out": "eager's float32 kernel does so for the positive one",
    "aten::native_group_norm.*": "eager multiplies the input and the mean by the weight apart",
    "aten::var_mean.*": "eager's running mean subtracts the infinity from itself",
}
