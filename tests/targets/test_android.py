"""The Android library without Android: its API level, its Kotlin, and its CMake file."""

import os
import shutil

import pytest
from cross import HOST_BUILD, ROOT, build_folder, install, run

import jvm
from bench.export import CACHE, cached

PORT = ROOT / "ports" / "android"
JAR = HOST_BUILD / "java" / "wick-executorch.jar"
LIBRARIES = ["jansson", "pcre2", "utf8proc", "libsamplerate", "libsndfile"]


def from_debian(folder, kind, release, *command):
    """Runs apt-get in `folder` on another release of the system's mirror, and installs nothing."""
    about = ["--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    mirror = run("apt-get", "indextargets", *about).split()[0]
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "sources.list").write_text(f"{kind} {mirror} {release} main\n")
    places = {
        "Etc::SourceList": folder / "sources.list",
        "Etc::SourceParts": os.devnull,
        "State::Lists": folder / "lists",
        "State::status": os.devnull,
        "Cache": folder,
    }
    options = [f"-oDir::{name}={place}" for name, place in places.items()]
    run("apt-get", *options, "update")
    run("apt-get", *options, *command, cwd=folder)
    shutil.rmtree(folder / "lists")


@pytest.fixture(scope="module")
def android_jar():
    def write(folder):
        from_debian(folder, "deb", "bullseye", "download", "libandroid-23-java")
        run("dpkg", "-x", *folder.glob("*.deb"), folder)

    folder = cached(CACHE / "targets" / "android-23", write)
    return folder / "usr/share/java/com.android.android-23.jar"


@pytest.fixture(scope="module")
def kotlin():
    """The folder of a Kotlin compiler. Debian's is too old."""
    prefix = CACHE / "targets" / "kotlin-2.3.20"
    if not (prefix / "bin" / "kotlinc").exists():
        if not shutil.which("micromamba"):
            pytest.skip("Kotlin comes from conda-forge, which needs micromamba")
        package = ["-c", "conda-forge", "--no-deps", "kotlin=2.3.20"]
        run("micromamba", "create", "-y", "-p", prefix, *package)
    return prefix / "libexec" / "kotlin"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return jvm.write_files(tmp_path_factory.mktemp("files"))


def compile_for_android(android_jar, folder, *sources, status=0):
    flags = ["-source", "8", "-target", "8", "-encoding", "UTF-8", "-bootclasspath", android_jar]
    return run("javac", *flags, "-d", folder, *sources, status=status)


def test_the_classes_use_only_api_23(android_jar, tmp_path):
    compile_for_android(android_jar, tmp_path, *(PORT / "src/main/java").rglob("*.java"))
    later = tmp_path / "Later.java"
    later.write_text("class Later { long api24 = Math.multiplyExact(2L, 3L); }")
    assert "multiplyExact" in compile_for_android(android_jar, tmp_path, later, status=1)


def test_kotlin_apps(kotlin, android_jar, files, tmp_path):
    kotlinc = [kotlin / "bin" / "kotlinc", "-Werror", "-d", tmp_path, "-cp"]
    run(*kotlinc, jvm.class_path(JAR, android_jar), "-no-jdk", PORT / "src/main/kotlin")
    app = ROOT / "tests/targets/android/KotlinTest.kt"
    run(*kotlinc, jvm.class_path(JAR, tmp_path, *jvm.JUNIT), app)
    jvm.junit(JAR.parent, [JAR, tmp_path, kotlin / "lib/kotlin-stdlib.jar"], files, "KotlinTest")


def test_gradles_cmake_file_on_the_host(files, tmp_path):
    """Debian's source packages hold the pinned archives, whose hashes CMake checks."""

    def write(folder):
        from_debian(folder, "deb-src", "trixie", "source", "--download-only", *LIBRARIES)
        for name in LIBRARIES:
            next(folder.glob(f"{name}_*.orig.tar.gz")).rename(folder / f"{name}.tar.gz")

    install("binutils")
    archives, folder = (
        cached(CACHE / "targets" / "android-archives", write),
        build_folder("android"),
    )
    options = ["-DWICK_STRICT=ON", f"-DWICK_ARCHIVES={archives}"]
    run("cmake", "-S", PORT, "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder)
    library = folder / "wick/java/libexecutorch.so"
    needed = run("readelf", "--dynamic", library)
    assert "libsndfile" in needed and f"{folder}/_deps" in needed
    assert not [name for name in [*LIBRARIES[:4], "png", "jpeg"] if name in needed]
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert [name for name in exported if not name.startswith("Java_")] == []
    jvm.junit(library.parent, [JAR, jvm.compile_tests(JAR, tmp_path)], files, *jvm.NAMES)
