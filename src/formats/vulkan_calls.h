// How a call in a Vulkan blob is written in a .pte file. The blob has the functional overload with
// all its arguments, and None for each that is a dtype.
#ifndef WICK_FORMATS_VULKAN_CALLS_H
#define WICK_FORMATS_VULKAN_CALLS_H

#include "formats/native.h"

typedef enum wick_vulkan_quirk {
  WICK_VULKAN_PLAIN,
  WICK_VULKAN_RENAMES,         // it only gives a constant another id
  WICK_VULKAN_GIVES_ITEM,      // of the element that it selects
  WICK_VULKAN_GIVES_FLOATS,    // which the exporter may take for int8, in all later calls too
  WICK_VULKAN_LISTS_RESULTS,   // in one slot
  WICK_VULKAN_DROPS_INDICES,   // which the operator gives too
  WICK_VULKAN_LOOKS_UP,        // in a table that stays as it is stored
  WICK_VULKAN_CHOOSES_SCALES,  // as float64, with zero points of int64
  WICK_VULKAN_UPDATES_CACHE,   // the second argument, with the first
  WICK_VULKAN_UPDATES_CACHES,  // the fourth and the fifth, with the two before them
  WICK_VULKAN_WRITES_BACK,     // each result to the argument in its place
} wick_vulkan_quirk;

typedef struct wick_vulkan_call {
  wick_native_name name;
  // NULL for the blob's own arguments, or else a letter for each:
  //   a digit  that argument of the blob, or false if an early release lacks it
  //   n  None                               O  0 or false             I  1
  //   s  the first argument's dtype         r  the result's           z  the second result's
  //   c  the result's, or None if that is the first argument's
  //   q  the dtype of quantized values, by their range: the two numbers that the call has first
  const char *arguments;
  wick_vulkan_quirk quirk;
  bool quantizes;  // or the reverse, and so takes integers and scales of any dtype
} wick_vulkan_call;

wick_vulkan_call wick_vulkan_call_of(const char *target);

#endif
