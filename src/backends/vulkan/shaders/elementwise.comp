// A driver goes through all that a shader might call, so the common programs do without libm.
#version 450
#extension GL_GOOGLE_include_directive : require
#define LIBM 0
#include "elementwise.glsl"
