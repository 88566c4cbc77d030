"""The search example and the tokenizers' manual, against transformers with mean pooling."""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from bench import export
from manual import BUILD, ROOT, blocks, run_python

MODEL, FOLDER = "sentence-transformers/all-MiniLM-L6-v2", ROOT / "examples/search"
QUERY = "Where can I get a coffee?"
SENTENCES = [
    "The CAFÉ on the corner serves espresso.",
    "灯塔在夜里发光。",
    "Tea",
    *(f"Platform {n} is closed until {n % 12 + 1} o'clock." for n in range(29)),
    "A text beyond the model's length is cut. " * 40,
]
PROGRAMS = {"python": [sys.executable, FOLDER / "search.py"], "c": [BUILD / "examples/search"]}


@pytest.fixture(scope="module")
def minilm():
    script = FOLDER / "export.py"
    folder = export.CACHE / "program" / export.recipe_hash(script.read_text()) / "minilm"
    return export.cached(folder, lambda x: subprocess.run([sys.executable, script, x], check=True))


@pytest.fixture(scope="module")
def embed():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModel.from_pretrained(MODEL).requires_grad_(False)

    def mean_pooled(*texts):
        inputs = tokenizer(*texts, truncation=True, max_length=256, return_tensors="pt")
        return torch.nn.functional.normalize(model(**inputs)[0].mean(1))[0].numpy()

    return mean_pooled


def read_ranking(printed):
    return {text: float(score) for score, text in re.findall(r"(?m)^ ?(\S+)  (.*)$", printed)}


def search(language, minilm, *texts):
    command = [*PROGRAMS[language], minilm / "minilm.pte", minilm, *texts]
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    return read_ranking(subprocess.check_output(command, env=environment, encoding="utf-8"))


@pytest.mark.parametrize("language", PROGRAMS)
def test_the_scores_are_those_of_transformers(minilm, embed, language):
    found, query = search(language, minilm, QUERY, *SENTENCES), embed(QUERY)
    assert found == pytest.approx({x: embed(x) @ query for x in SENTENCES}, abs=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert next(iter(found)) == SENTENCES[0]


def test_the_readme_shows_the_real_ranking(minilm):
    command = blocks("examples/search/README.md", "sh")[1].replace("\\\n", "")
    shown = read_ranking((FOLDER / "README.md").read_text().split("\n\n```\n")[1].split("```")[0])
    assert search("c", minilm, *shlex.split(command)[-4:]) == pytest.approx(shown, abs=1e-5)


@pytest.mark.parametrize("texts", [[QUERY], [QUERY, SENTENCES[0]]])
def test_the_program_gives_an_embedding(cli, minilm, embed, texts):
    (found,) = cli.outputs(minilm / "minilm.pte", *(f"--text={text}" for text in texts))
    np.testing.assert_allclose(found[0], embed(*texts), atol=1e-5)


def test_the_manual_in_python(minilm, embed):
    found = run_python("docs/tokenizers.md", minilm)
    assert (found["ids"], found["text"]) == ([101, 7592, 1010, 2088, 102], "hello, world")
    np.testing.assert_allclose(found["embeddings"][0], embed("A cat"), atol=1e-5)


def test_the_manual_in_c(minilm, tmp_path):
    source = f"""#include <stdio.h>
    #include <string.h>
    #include <wick/llm.h>
    {blocks("docs/tokenizers.md", "c")[0]}
    int main(void) {{
      wick_tokenizer *tokenizer;
      return wick_tokenizer_load(&(wick_source){{.path = "."}}, &tokenizer, NULL) ||
             round_trip(tokenizer, "Hello, world", NULL);
    }}"""
    (tmp_path / "main.c").write_text(source)
    flags = [f"-I{ROOT}/include", f"-L{BUILD}/src/llm", f"-Wl,-rpath,{BUILD}/src/llm", "-lwick_llm"]
    subprocess.run(["cc", "-Wall", "-Werror", "main.c", *flags], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out", cwd=minilm) == b"128 ids: hello, world\n"
