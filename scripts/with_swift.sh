#!/bin/sh
# Runs a command, such as `swift build`, where there is a Swift toolchain. Debian 12 has none that
# is new enough, so Debian 13's is unpacked into the cache, and is /usr for this command alone.
set -eu

if command -v swiftc >/dev/null; then
  exec "$@"
fi

root=${WICK_CACHE:-$HOME/.cache/wick}/swift
if [ ! -d "$root" ]; then
  "$(dirname "$0")/apt_install.sh" mmdebstrap >&2
  mkdir -p "$(dirname "$root")"
  rm -rf "$root.part"
  mmdebstrap --quiet --mode=chrootless --variant=extract \
    --include=swiftlang,swiftlang-dev,libc6-dev,libstdc++-14-dev,dash,coreutils,git,pkgconf \
    --include=libjansson-dev,libpcre2-dev,libutf8proc-dev trixie "$root.part" >&2
  mv "$root.part" "$root"
fi

exec unshare --map-root-user --mount \
  sh -c 'mount --bind "$0/usr" /usr && PATH=/usr/libexec/swift/bin:/usr/bin exec "$@"' "$root" "$@"
