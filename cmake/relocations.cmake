include(CheckCSourceCompiles)

# The operators' descriptors are thousands of pointers. Their relocations take 24 bytes each as a
# list, and a bit each when packed, which glibc reads from 2.36 on. A wheel may meet an older one.
function(wick_pack_relocations target)
  set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:-z,pack-relative-relocs LINKER:--fatal-warnings)
  check_c_source_compiles("
    #include <features.h>
    #if !__GLIBC_PREREQ(2, 36)
    #error
    #endif
    int main(void) { return 0; }" WICK_PACKS_RELOCATIONS)
  if(WICK_PACKS_RELOCATIONS AND NOT SKBUILD)
    target_link_options(${target} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endfunction()
