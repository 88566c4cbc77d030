// As elementwise.comp, with the operations of libm_operations.def.
#version 450
#extension GL_GOOGLE_include_directive : require
#define LIBM 1
#include "elementwise.glsl"
