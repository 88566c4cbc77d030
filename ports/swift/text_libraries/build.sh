#!/bin/sh
# On a Mac with Xcode and CMake, builds the libraries that ExecuTorchLLM needs, for iOS, its
# simulator and macOS. Package.swift then takes them in place of the system's.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build() { # SDK, system, architectures, oldest version
  cmake -S "$here" -B "$work/$1" -DCMAKE_BUILD_TYPE=Release -DCMAKE_OSX_SYSROOT="$1" \
    -DCMAKE_SYSTEM_NAME="$2" -DCMAKE_OSX_ARCHITECTURES="$3" -DCMAKE_OSX_DEPLOYMENT_TARGET="$4"
  cmake --build "$work/$1" --parallel
  xcrun libtool -static -o "$work/$1/libtext.a" "$work/$1"/lib/*.a
}

build iphoneos iOS arm64 15
build iphonesimulator iOS "arm64;x86_64" 15
build macosx Darwin "arm64;x86_64" 12

set --
for sdk in iphoneos iphonesimulator macosx; do
  set -- "$@" -library "$work/$sdk/libtext.a" -headers "$work/$sdk/include"
done
xcodebuild -create-xcframework "$@" -output "$work/CTextLibraries.xcframework"
rm -rf "$here/CTextLibraries.xcframework"
mv "$work/CTextLibraries.xcframework" "$here"
