// blockwise_tiles.glsl in floats.
#version 450
#extension GL_GOOGLE_include_directive : require
#define DOTS 0
#include "blockwise_tiles.glsl"
