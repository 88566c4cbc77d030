#!/bin/sh
# Runs the AVX-VNNI and AVX-512 VNNI kernels of a build folder's library in Bochs.
# AVX-VNNI needs Bochs 3, so Debian 13's packages are unpacked into the cache.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
build=$(cd "$1" && pwd)
bochs=${WICK_CACHE:-$HOME/.cache/wick}/bochs

if [ "$(uname -m)" != x86_64 ]; then
  echo "This build has no x86 kernels to emulate."
  exit 0
fi

if [ ! -d "$bochs" ]; then
  "$root/scripts/apt_install.sh" mmdebstrap
  mkdir -p "$(dirname "$bochs")"
  rm -rf "$bochs.part"
  mmdebstrap --quiet --mode=chrootless --variant=extract \
    --include=bochs,bochs-term,bochsbios,vgabios trixie "$bochs.part"
  mv "$bochs.part" "$bochs"
fi
bochs=$(cd "$bochs" && pwd)

mkdir -p "$build/emulator"
cd "$build/emulator"
${CC:-cc} -std=c11 -O2 -Wall -Wextra -Werror -ffp-contract=off -fno-stack-protector \
  -I"$root/include" -I"$root/src" -I"$root/tests/c" \
  "$here/boot.S" "$here/main.c" "$root"/tests/c/kernels/tables/*.c "$build/libwick.a" \
  -nostdlib -static -T "$here/image.ld" -Wl,--gc-sections,--build-id=none -o tables.elf
objcopy -O binary -j .boot tables.elf boot.img
objcopy -O binary -j .text -j .data tables.elf tables.img

# Bochs loads up to four images, each into one of its blocks of 128 KiB.
rm -f part?
split -b 128K -a 1 --numeric-suffixes=1 tables.img part
[ ! -e part5 ] || { echo "$PWD/tables.img is larger than Bochs can load." >&2; exit 1; }

cat >bochsrc <<END
megs: 128
cpu: model=sapphire_rapids, reset_on_triple_fault=0
romimage: file="$bochs/usr/share/bochs/BIOS-bochs-latest"
vgaromimage: file="$bochs/usr/share/bochs/VGABIOS-lgpl-latest"
floppya: 1_44=boot.img, status=inserted
$(for part in part?; do
  number=${part#part}
  printf 'optramimage%d: file=%s, address=%#x\n' "$number" "$part" $((0xE0000 + number * 0x20000))
done)
port_e9_hack: enabled=1
display_library: term
sound: driver=dummy
log: bochs.log
END

# Bochs fails both on a fault and at the end, so only the closing line tells them apart.
libraries=$bochs/usr/lib/x86_64-linux-gnu
echo continue | TERM=dumb LTDL_LIBRARY_PATH=$libraries/bochs/plugins timeout 120 \
  "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$bochs/usr/bin/bochs-bin" \
  -q -f bochsrc >output.txt 2>&1 || true
grep -a '^table' output.txt || true
if ! grep -aq '^tables all passed' output.txt; then
  echo "The emulator did not reach its closing line; see $PWD/output.txt and bochs.log." >&2
  exit 1
fi
