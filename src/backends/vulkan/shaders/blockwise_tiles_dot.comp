// blockwise_tiles.glsl with integer dot products.
#version 450
#extension GL_GOOGLE_include_directive : require
#define DOTS 1
#include "blockwise_tiles.glsl"
