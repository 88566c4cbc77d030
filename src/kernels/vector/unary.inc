// The functions of wick_unary, on one vector.
WICK_INLINE vf PER_ISA(apply_unary)(wick_unary function, vf x) {
  vf relu6 = vf_clamp(vf_add(x, vf_set(3)), vf_set(0), vf_set(6));
  switch (function) {
    case WICK_UNARY_GELU: return vf_gelu(x);
    case WICK_UNARY_GELU_TANH: {  // (1 + tanh u) / 2 is sigmoid(2u)
      vf slope =
          vf_fma(vf_mul(x, x), vf_set(2 * 0.797884561f * 0.044715f), vf_set(2 * 0.797884561f));
      return vf_mul(x, vf_sigmoid(vf_mul(x, slope)));
    }
    case WICK_UNARY_HARDSIGMOID: return vf_mul(relu6, vf_set(1.0f / 6));
    case WICK_UNARY_HARDSWISH: return vf_mul(x, vf_mul(relu6, vf_set(1.0f / 6)));
    case WICK_UNARY_SIGMOID: return vf_sigmoid(x);
    case WICK_UNARY_SILU: return vf_mul(x, vf_sigmoid(x));
    case WICK_UNARY_TANH: return vf_tanh(x);
    case WICK_UNARY_EXP: return vf_exp(x);
    case WICK_UNARY_ABS: return vf_abs(x);
    case WICK_UNARY_ERF: return vf_erf(x);
    case WICK_UNARY_NEG: return vf_mul(x, vf_set(-1));
    case WICK_UNARY_RECIPROCAL: return vf_div(vf_set(1), x);
    case WICK_UNARY_RSQRT: return vf_div(vf_set(1), vf_sqrt(x));
    case WICK_UNARY_SQRT: return vf_sqrt(x);
    case WICK_UNARY_SQUARE: return vf_mul(x, x);
    case WICK_UNARY_COS: return vf_sine(x, true);
    case WICK_UNARY_ELU: {  // e^x - 1 by way of tanh, which does not cancel near zero
      vf t = vf_tanh(vf_mul(x, vf_set(0.5f)));
      return vf_if_less(x, vf_set(0), vf_div(vf_add(t, t), vf_sub(vf_set(1), t)), x);
    }
    case WICK_UNARY_LOG: return vf_log(x);
    case WICK_UNARY_SIN: return vf_sine(x, false);
    default: return x;
  }
}
