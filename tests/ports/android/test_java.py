"""ExecuTorch's Java classes on the JVM. The tests themselves are JUnit's, in java/."""

import pytest

import jvm


@pytest.fixture(scope="module")
def built(build_folder, tmp_path_factory):
    jar = build_folder / "java" / "wick-executorch.jar"
    classes = jvm.compile_tests(jar, tmp_path_factory.mktemp("classes"))
    return jar.parent, [jar, classes], jvm.write_files(tmp_path_factory.mktemp("files"))


@pytest.mark.parametrize("name", jvm.NAMES)
def test_junit(built, name):
    jvm.junit(*built, name)
