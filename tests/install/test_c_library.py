"""The C library as users install it and link it, by the commands of the manual."""

import platform
import re
import shutil
from pathlib import Path

import pytest
from new_user import FIXTURES, INPUT, MODEL, NewUser, assert_answer

from harness import isas
from manual import ROOT, blocks

PAGE = "docs/c-api.md"
INSTALL, LINK, AMALGAMATE = blocks(PAGE, "sh")
FIND, FETCH = blocks(PAGE, "cmake")
FIRST, NO_HEAP, PRINT_STEP, ONE_OPERATOR = blocks(PAGE, "c")
STRICT = "-Wall -Wextra -Wpedantic -Werror"
VECTOR_CODE = {"x86_64": "%ymm", "aarch64": "fmla"}  # as objdump shows it


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return NewUser(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def source(user):
    return user.clone()


@pytest.fixture(scope="module")
def prefix(user, source):
    """It is moved afterwards, so nothing may depend on where it was put."""
    user.types(INSTALL, source, PREFIX=user.home / "before")
    return (user.home / "before").rename(user.home / "prefix")


def symbols(user, arguments):
    return set(user.types(f"nm --defined-only --format=just-symbols {arguments}").split())


def assert_first_runs(user, program, **variables):
    assert_answer(user.types(f"{program} {MODEL}", stdin=INPUT.tobytes(), **variables))


def test_only_the_public_files_are_installed(prefix):
    files = (file for file in prefix.rglob("*") if "wick-executorch" not in file.parts)
    names = {file.name.split(".so.")[0] for file in files if file.is_file()}
    libraries = {
        f"lib{name}{end}"
        for name in ("wick", "wick_llm", "wick_vulkan")
        for end in ("", ".a", ".so")
    }
    parts = ("config", "config-version", "targets", "targets-release")
    packages = {
        "wick.pc",
        "wick-llm.pc",
        "wick-vulkan.pc",
        *(f"wick-{part}.cmake" for part in parts),
    }
    assert names - libraries - packages == {
        "wick",
        "wick-executor-runner",
        "wick.h",
        "op.h",
        "llm.h",
        "speech.h",
        "train.h",
        "vulkan.h",
        "LICENSE",
        "libwick_executorch.a",
        "wick-executorch.pc",
    }
    assert names > libraries | packages


def test_the_program_reads_a_digit(user, prefix):
    command = f"{prefix}/bin/wick run digits.pte seven.png --labels labels.txt --top 1"
    assert "seven" in user.types(command, ROOT / "examples/digits")


@pytest.mark.parametrize("compiler", [f"cc -std=c11 {STRICT}", f"c++ -std=c++11 {STRICT}"])
@pytest.mark.parametrize("command", LINK.splitlines())
def test_the_first_program_links(user, prefix, tmp_path, command, compiler):
    (tmp_path / "first.c").write_text(FIRST)
    places = {"PREFIX": prefix, "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    user.types(compiler + command.removeprefix("cc"), tmp_path, **places)
    is_shared = "[libwick.so.0]" in user.types("readelf --dynamic first", tmp_path)
    assert is_shared == ("libwick.a" not in command)
    assert_first_runs(user, tmp_path / "first", LD_LIBRARY_PATH=prefix / "lib")


def cmake_project(folder, language, lines):
    name = "first.c" if language == "C" else "first.cpp"
    (folder / name).write_text(FIRST)
    start = f"cmake_minimum_required(VERSION 3.18)\nproject(app {language})\n"
    (folder / "CMakeLists.txt").write_text(f"{start}add_executable(first {name})\n{lines}")


@pytest.mark.parametrize("language", ["C", "CXX"])
@pytest.mark.parametrize(
    "target", ["wick", "shared", "llm", "llm_shared", "vulkan", "vulkan_shared"]
)
def test_find_package(user, prefix, tmp_path, language, target):
    cmake_project(tmp_path, language, FIND.replace("wick::wick", f"wick::{target}"))
    user.types(f"cmake -B out -DCMAKE_PREFIX_PATH={prefix} && cmake --build out", tmp_path)
    assert_first_runs(user, tmp_path / "out/first")


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_fetch_content(user, source, tmp_path, language):
    cmake_project(tmp_path, language, FETCH.replace("${WICK_URL}", f"file://{source}"))
    user.types("cmake -B out -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", tmp_path)
    assert re.search(
        r" -O3 .*kernels/gemm/f32\.c", (tmp_path / "out/compile_commands.json").read_text()
    )
    # What was fetched is built from two folders below it, as ccache has seen it before.
    top = (tmp_path / "out/_deps/wick-src").rename(user.home / language)
    options = f"-G Ninja -DCMAKE_BUILD_TYPE=Release -DFETCHCONTENT_SOURCE_DIR_WICK={top}"
    user.types(f"cmake -S {tmp_path} -B build/app {options}\nninja -C build/app first", top)
    assert_first_runs(user, top / "build/app/first")


@pytest.mark.parametrize("tool", ["cmake", "sh"])
def test_an_executorch_app_builds(user, prefix, tmp_path, tool):
    (app,), (lines,) = (blocks("docs/executorch-cpp.md", kind) for kind in ("cpp", tool))
    (tmp_path / "app.cpp").write_text(app)
    if tool == "cmake":
        start = "cmake_minimum_required(VERSION 3.18)\nproject(app CXX)\n"
        (tmp_path / "CMakeLists.txt").write_text(f"{start}add_executable(app app.cpp)\n{lines}")
        lines = f"cmake . -DCMAKE_PREFIX_PATH={prefix} && cmake --build .\n"
    places = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    commands = f"{lines}./app {ROOT}/examples/digits/digits.pte"
    assert user.types(commands, tmp_path, **places).endswith("10 scores\n")


def test_the_library_needs_no_cpp_compiler(user, source, tmp_path):
    printed = user.types(f"cmake -S {source} -B {tmp_path}", CXX="false")
    assert "without ExecuTorch's C++ API" in printed


# The last is the manual's line, which needs none of the libraries for images and audio.
@pytest.mark.parametrize(
    ("flags", "more"),
    [
        ("--libs", ""),
        ("--libs --static", ""),
        ("--libs", " -ljansson -lpcre2-8 -lutf8proc -lm -pthread"),
    ],
)
def test_a_chat_links_by_pkg_config(user, prefix, tmp_path, flags, more):
    link = f"$(pkg-config --cflags {flags} wick-llm){more}"
    if "static" in flags or more:
        link = f"$(echo {link} | sed s/-lwick_llm/-l:libwick_llm.a/)"
    places = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    text = FIXTURES / "text"
    commands = f"cc {ROOT}/examples/chat.c {link} -o chat\n./chat {text}/attention.pte {text}"
    assert user.types(commands, tmp_path, b"Hi\n", **places).strip()


def run_fragment(user, prefix, folder, before, fragment, after, functions=""):
    names = ("stdatomic", "stdbool", "stdio", "wick/op")
    includes = "".join(f"#include <{name}.h>\n" for name in names)
    main = f"int main(void) {{\nwick_error error = {{0}};\n{before}\n{fragment}\n{after}\n"
    (folder / "fragment.c").write_text(
        f'{includes}{functions}{main}printf("%s", error.message);\n}}'
    )
    link = f"{prefix}/lib/libwick.a -lm -pthread"
    return user.types(f"cc fragment.c -I{prefix}/include {link} && ./a.out", folder)


def test_the_fragment_that_profiles(user, prefix, tmp_path):
    before = f"""wick_source source = {{"{MODEL}"}}; wick_model *model; wick_session *session;
        static float zeros[1 << 16];
        wick_model_load(&source, NULL, &model, &error);
        wick_session_open(model, NULL, &session, &error);
        wick_value input = wick_model_method(model, 0)->inputs[0];
        input.data = zeros;"""
    start = "wick_session_profile(session, print_step, stdout);"
    after = "wick_session_run(session, NULL, &input, 1, NULL, 0, &error);"
    assert "wick::linear: " in run_fragment(
        user, prefix, tmp_path, before, start, after, PRINT_STEP
    )


@pytest.mark.parametrize("driver", ["", "nothing.json"])
def test_the_fragment_for_a_gpu(user, prefix, tmp_path, driver):
    (fragment,) = blocks("docs/gpu.md", "c")
    program = FIRST.replace("wick/wick.h", "wick/vulkan.h").replace(
        "  if (wick_model_load(&source, NULL, &model, &error) ||",
        f"{fragment}\n  if (!model || !options.gpu != {int(bool(driver))} ||",
    )
    (tmp_path / "gpu.c").write_text(program)
    places = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    user.types("cc gpu.c -o gpu $(pkg-config --cflags --libs wick-vulkan)", tmp_path, **places)
    assert_first_runs(
        user, tmp_path / "gpu", **places, **({"VK_ICD_FILENAMES": driver} if driver else {})
    )


def test_the_fragment_without_a_heap(user, prefix, tmp_path):
    before = f"""static char model_memory[1 << 22], session_memory[1 << 22];
        wick_source source = {{"{MODEL}"}}; wick_model *model; wick_session *session;"""
    after = """printf("%d", (char *)model - model_memory < model_bytes &&
        (size_t)((char *)session - session_memory) < session_bytes);"""
    assert run_fragment(user, prefix, tmp_path, before, NO_HEAP, after) == "1"


def test_the_fragment_that_limits_and_cancels(user, prefix, tmp_path):
    (fragment,) = blocks("docs/safety.md", "c")
    is_set = "int is_set(void *flag) { return *(atomic_bool *)flag; }"
    before = f'wick_source source = {{"{MODEL}"}}; wick_model *model; wick_session *session;'
    after = """wick_value x = wick_model_method(model, 0)->inputs[0];
        x.data = (float[4096]){0};
        stop = true;
        printf("%d", wick_session_run(session, NULL, &x, 1, NULL, 0, NULL) == WICK_CANCELLED);"""
    assert run_fragment(user, prefix, tmp_path, before, fragment, after, is_set) == "1"


def test_the_fragment_that_calls_one_operator(user, prefix, tmp_path):
    after = 'for (int i = 0; i < 6; i++) printf("%g ", sum[i]);'
    assert run_fragment(user, prefix, tmp_path, "", ONE_OPERATOR, after) == "11 22 33 14 25 36 "


@pytest.mark.parametrize(
    ("library", "headers"),
    [
        ("wick", "wick op train"),
        ("wick_vulkan", "wick op train vulkan"),
        ("wick_llm", "wick op train vulkan llm speech"),
    ],
)
def test_a_shared_library_exports_exactly_the_public_names(user, prefix, library, headers):
    """A name leaves the list in no release."""
    listed = set(Path(__file__).with_name("public_names.txt").read_text().split())
    text = "".join((prefix / f"include/wick/{name}.h").read_text() for name in headers.split())
    declared = set(re.findall(r"^WICK_API [^(]*\b(\w+)\(", text, re.MULTILINE))
    declared.remove("wick_operators")  # which a user's library defines
    assert symbols(user, f"--dynamic {prefix}/lib/lib{library}.so") == declared
    assert declared == listed if library == "wick_llm" else declared < listed
    assert f"[lib{library}.so.0]" in user.types(f"readelf --dynamic {prefix}/lib/lib{library}.so")


def test_the_core_is_small_and_needs_only_the_c_library(user, prefix, tmp_path):
    user.types(f"strip -o core.so {prefix}/lib/libwick.so", tmp_path)
    assert (tmp_path / "core.so").stat().st_size < 3_000_000
    needed = re.findall(r"NEEDED.*\[(\w+)", user.types("readelf --dynamic core.so", tmp_path))
    assert set(needed) <= {"libc", "libm", "libpthread"}


def test_the_static_library_keeps_to_its_prefix_and_has_no_constructors(user, prefix):
    names = symbols(user, f"--extern-only {prefix}/lib/libwick.a")
    assert {name for name in names if not name.startswith("wick_")} == set()
    assert ".init_array" not in user.types(f"readelf --sections --wide {prefix}/lib/libwick.a")


def test_the_amalgamation_gives_the_librarys_bits(user, source, prefix, tmp_path):
    make, compile_, link = AMALGAMATE.splitlines()
    user.types(make, source)
    shutil.copytree(source / "build/amalgamation", source / "app")
    (source / "app/first.c").write_text(FIRST.replace("<wick/wick.h>", '"wick.h"'))
    launcher = "$CMAKE_C_COMPILER_LAUNCHER"
    user.types(f"{launcher} {compile_} -Wall -Wextra -Werror\n{link}", source / "app")
    (tmp_path / "first.c").write_text(FIRST)
    user.types(LINK.splitlines()[-1], tmp_path, PREFIX=prefix)

    def outputs(folder):
        models = ("cnn", "cnn_xnnpack", "attention", "static_int8", "static_int8_xnnpack")
        commands = [
            f"WICK_CPU={cpu} ./first {FIXTURES}/{model}.pte < {MODEL.with_suffix('.f32')}"
            for cpu in isas()
            for model in models
        ]
        return user.types("\n".join(commands), folder)

    def operators(program):
        return set(re.findall(rb"[a-z_]{4}::[\w.]+\0", program.read_bytes()))

    assert outputs(source / "app") == outputs(tmp_path)
    assert operators(source / "app/first") == operators(tmp_path / "first")
    vector = VECTOR_CODE[platform.machine()]
    assert vector in user.types(f"objdump -d wick.o | sed -n '/{vector}/p'", source / "app")
