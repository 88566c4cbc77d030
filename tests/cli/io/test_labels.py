from pathlib import Path

import numpy as np
import pytest

NAMES = "ant\nbig bee\ncafé\ndog"


@pytest.fixture
def words(cli, model):
    np.save("x.npy", np.log(np.float32([[4, 1, 3, 2]])))
    return ["run", model, "x.npy", "--method=rows"]


@pytest.mark.parametrize(
    "text",
    [
        NAMES,
        NAMES + "\n",
        NAMES + "\n\n \n",
        "\ufeff" + NAMES.replace("\n", "\r\n") + "\r\n\r\n",
        NAMES.replace("\n", "\r"),
        NAMES.replace(" ", "\t").replace("\n", " \n "),
    ],
)
def test_label_files_as_editors_save_them(cli, words, text):
    Path("labels").write_bytes(text.encode())
    assert cli.prints(*words, "--labels", "labels").split("\n")[2:] == [
        "  class       score  softmax  label",
        "      0      1.3863   40.00%  ant",
        "      2      1.0986   30.00%  café",
        "      3     0.69315   20.00%  dog",
        "      1           0   10.00%  big bee",
        "",
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a\nb\nc\n", "labels has 3 labels, but output 0 has 4 classes"),
        (b"a\nb\n\nc\nd\n", "labels has 5 labels, but output 0 has 4 classes"),
        (b"\n", "labels has 0 labels"),
        (b"", "labels is empty"),
        (NAMES.encode("utf-16"), "labels is UTF-16 or is not text; save it as UTF-8"),
    ],
)
def test_labels_that_do_not_fit(cli, words, contents, message):
    Path("labels").write_bytes(contents)
    assert cli.refuses(*words, "--labels=labels", "--output=out").startswith(message)
    assert not Path("out").exists()


def test_labels_are_safe_for_a_terminal(cli, words):
    Path("labels").write_bytes(b"\x1b[2J\xff\nb\nc\nd")
    assert cli.prints(*words, "--labels=labels", "--top=1").endswith("%  ?[2J?\n")


def test_each_row_is_ranked_with_nan_first_and_ties_in_order(cli, words):
    np.save("x.npy", np.float32([[1, 5, 5, 0], [9, 1, 2, np.nan]]))
    lines = cli.prints(*words, "--top", 2).splitlines()[2:]
    assert [line.split()[0] for line in lines] == [
        "row",
        "class",
        "1",
        "2",
        "row",
        "class",
        "3",
        "0",
    ]


def test_five_classes_by_default(cli, digits):
    printed = cli.prints("run", *digits, "--labels", digits[0].with_name("labels.txt"))
    assert printed.count("%") == 5


def test_an_output_without_classes(cli, model):
    assert "output 0 is int 7" in cli.refuses("run", model, "--method=count", "--top=1")
