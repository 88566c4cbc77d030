"""Pictures and recordings in a chat, against transformers' processors and models."""

import base64
import functools
import io
import json
import os
import pty
import shutil
import subprocess
import wave

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import chat_models
import multimodal_models
import wick
from manual import BUILD, blocks, run_python, run_shell

VISION = ["llava", "gemma3", "idefics3"]
NEW = {"max_tokens": 6, "logprobs": 3}


def picture(width, height, seed=0):
    """Flat patches with sharp edges, and noise."""
    random = np.random.default_rng(seed)
    patches = Image.fromarray(random.integers(256, size=(3, 4, 3), dtype=np.uint8))
    pixels = np.array(patches.resize((width, height), Image.Resampling.NEAREST))
    return Image.fromarray(pixels ^ random.integers(16, size=pixels.shape, dtype=np.uint8))


def encoded(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def says(role, *items):
    parts = [
        {"type": "text", "text": x} if isinstance(x, str) else {"type": "image", "image": x}
        for x in items
    ]
    return {"role": role, "content": parts}


def open_llm(name, folder=None, **options):
    path = multimodal_models.model_path(name)
    return wick.LLM(path, folder or path.parent, threads=1, **options)


@functools.cache
def eager(name):
    folder = multimodal_models.checkpoint(name)
    return transformers.AutoModelForPreTraining.from_pretrained(folder).eval()


def assert_follows(name, answer, llm, ids, **features):
    """The prompt has these ids, and each new token the log-probabilities of eager."""
    answer.read()
    assert llm.tokens[: answer.prompt_tokens] == ids
    with torch.no_grad():
        logits = eager(name)(input_ids=torch.tensor([llm.tokens]), **features).logits[0]
    rows = logits[len(ids) - 1 : -1]
    best = rows.gather(1, torch.tensor([[top.token for top in x.top] for x in answer.logprobs]))
    got = torch.tensor([[top.logprob for top in x.top] for x in answer.logprobs])
    # Differences, since Wick leaves out of the sum what it never draws.
    torch.testing.assert_close(got - got[:, :1], best - best[:, :1], atol=1e-4, rtol=0)


def check(name, llm, messages, folder=None, answer=None):
    folder = folder or multimodal_models.checkpoint(name)
    processor = transformers.AutoProcessor.from_pretrained(folder, backend="pil")
    inputs = processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
    ids = inputs["input_ids"][0].tolist()
    answer = answer or llm.chat(messages, **NEW)
    assert_follows(name, answer, llm, ids, pixel_values=inputs["pixel_values"])
    return answer


@pytest.mark.parametrize("size", [(32, 32), (101, 47), (40, 131), (7, 5), (300, 299)])
@pytest.mark.parametrize("name", VISION)
def test_a_picture_gives_transformers_prompt_and_logits(name, size):
    check(name, open_llm(name), [says("user", picture(*size), "What is this?")])


@pytest.mark.parametrize("name", VISION)
def test_turns_with_several_pictures_reuse_the_cache(name):
    llm = open_llm(name)
    messages = [says("system", "Look."), says("user", "A", picture(50, 40), "B", picture(9, 30, 1))]
    first = check(name, llm, messages)
    messages += [says("assistant", "Two."), says("user", picture(33, 33, 2), "And this?")]
    assert check(name, llm, messages).reused_tokens >= first.prompt_tokens - 1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("idefics3", {"do_image_splitting": False}),
        ("idefics3", {"size": {"longest_edge": 20}}),
        ("llava", {"image_processor_type": "LlavaImageProcessor", "do_pad": True}),
        ("llava", {"resample": 2, "do_normalize": False}),
        ("gemma3", {"image_mean": [0.1, 0.2, 0.3], "rescale_factor": 0.01}),
    ],
)
def test_the_processors_config_is_followed(tmp_path, name, settings):
    folder = with_settings(name, tmp_path, settings)
    check(name, open_llm(name, folder), [says("user", picture(75, 40), "?")], folder)


def with_settings(name, folder, settings, **outer):
    folder = shutil.copytree(multimodal_models.checkpoint(name), folder / "copy")
    config = json.loads((folder / "processor_config.json").read_text())
    config["image_processor"] |= settings
    (folder / "processor_config.json").write_text(json.dumps(config | outer))
    return folder


def logprobs(llm, message):
    answer = llm.chat([message] if isinstance(message, dict) else message, **NEW)
    answer.read()
    return pytest.approx([each.logprob for each in answer.logprobs], abs=1e-4)


def test_another_picture_with_the_same_text_is_not_answered_from_the_cache():
    llm = open_llm("llava")
    for seed in (0, 1, 0):
        check("llava", llm, [says("user", picture(40, 40), picture(40, 40, seed), "Same?")])


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L"])
def test_what_is_transparent_lies_on_white(mode):
    image = picture(50, 40)
    image.putalpha(picture(50, 40, 1).convert("L"))
    llm, image = open_llm("idefics3"), Image.open(io.BytesIO(encoded(image.convert(mode))))
    folder = multimodal_models.checkpoint("idefics3")
    processor = transformers.AutoProcessor.from_pretrained(folder, backend="pil")
    text = processor.apply_chat_template([says("user", image, "?")], add_generation_prompt=True)
    pixels = processor(text=text, images=[image], return_tensors="pt")["pixel_values"]
    for given in [image, encoded(image), *([np.asarray(image)] if mode in ("RGBA", "L") else [])]:
        answer = llm.chat([says("user", given, "?")], **NEW)
        answer.read()
        ids = llm.tokens[: answer.prompt_tokens]
        assert_follows("idefics3", answer, llm, ids, pixel_values=pixels)


def test_files_may_be_larger_than_a_text(tmp_path):
    llm, file = open_llm("llava"), encoded(picture(40, 40))
    wanted = logprobs(llm, says("user", file, "?")).expected
    assert logprobs(llm, says("user", file.ljust(2**25), "?")) == wanted
    llm.save(tmp_path / "chat")
    (other := open_llm("llava")).restore(tmp_path / "chat")
    assert other.tokens == llm.tokens
    with pytest.raises(wick.Error, match="image 1: it has more than 64 MiB"):
        llm.chat([says("user", file.ljust(2**26 + 1))])


def test_every_way_to_give_a_picture(tmp_path):
    llm, image = open_llm("llava"), picture(60, 45)
    wanted, file = logprobs(llm, says("user", image, "?")).expected, encoded(image)
    (tmp_path / "a.png").write_bytes(file)
    url = "data:image/png;base64," + base64.b64encode(file).decode()
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was turned
    for part in [
        *({"type": "image", "image": x} for x in (file, np.asarray(image), io.BytesIO(file), url)),
        {"type": "image", "path": tmp_path / "a.png"},
        {"type": "image", "url": str(tmp_path / "a.png")},
        {"type": "image", "base64": base64.encodebytes(file).decode().rstrip("=\n")},
        {"type": "image_url", "image_url": {"url": url, "detail": "auto"}},
        {"type": "image", "image": encoded(image.convert("RGBA"))},
        {"type": "image", "image": encoded(image.rotate(90, expand=True), exif=exif)},
    ]:
        content = [part, {"type": "text", "text": "?"}]
        assert logprobs(llm, {"role": "user", "content": content}) == wanted


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"type": "image_url", "image_url": {"url": __file__}}, "no path is opened"),
        ({"type": "image", "url": "http://127.0.0.1:9/a.png"}, "no URL fetched"),
        ({"type": "image"}, "must be in the part itself"),
        ({"type": "image", "base64": "a*b="}, "image 2: it is not valid base64"),
        ({"type": "image", "image": b"GIF89a" + bytes(20)}, "image 2 is not a PNG or JPEG file"),
        (
            {"type": "image", "image": encoded(picture(40, 40))[:200]},
            "image 2 is a damaged PNG file",
        ),
        ({"type": "image", "image": picture(900, 2)}, "over 200 times as long"),
        ({"type": "image", "image": np.zeros((4, 4))}, r"must be uint8 \[height, width, 3\]"),
        ({"type": "image", "path": "missing.png"}, "content part 1: .*missing.png"),
        ({"type": "audio", "audio": np.zeros(9)}, "not supported, only text and images"),
    ],
)
def test_a_bad_part_is_refused_and_the_chat_goes_on(part, words):
    llm, messages = open_llm("llava"), [says("user", picture(40, 40), "?")]
    check("llava", llm, messages)
    tokens = llm.tokens
    with pytest.raises(wick.Error, match=words):
        llm.chat({"role": "user", "content": [part]})
    assert llm.tokens == tokens
    assert check("llava", llm, messages).reused_tokens > 16


@pytest.mark.parametrize(
    ("settings", "outer", "words"),
    [
        ({"crop_size": {"height": 30, "width": 30}}, {}, "30x30, but the encoder takes 32x32"),
        ({"image_std": 0}, {}, "image_std is 0"),
        ({"do_pan_and_scan": True}, {}, "do_pan_and_scan is not supported"),
        ({}, {"processor_class": "PixtralProcessor"}, "PixtralProcessor are not supported"),
    ],
)
def test_a_config_that_cannot_be_followed_stops_only_pictures(tmp_path, settings, outer, words):
    llm = open_llm("llava", with_settings("llava", tmp_path, settings, **outer))
    with pytest.raises(wick.Error, match=words):
        llm.chat(says("user", picture(40, 40)))
    assert len(llm.chat("Hello", max_tokens=2).read()) > 0


def test_placeholders_come_only_from_pictures():
    llm = open_llm("llava")
    placeholder = eager("llava").config.image_token_id
    message = says("user", "<image>", picture(40, 40), "<image>")
    llm.chat(message, max_tokens=4, logit_bias={placeholder: 100}).read()
    assert llm.tokens.count(placeholder) == 16
    with pytest.raises(wick.Error, match="stands for an image or audio"):
        llm.generate(llm.tokens)
    with pytest.raises(wick.Error, match="more tokens than the 1024"):
        llm.chat(says("user", *[picture(8, 8)] * 70))


def test_a_saved_chat_holds_its_pictures(tmp_path):
    llm, other = open_llm("gemma3"), open_llm("gemma3")
    llm.chat(says("user", picture(40, 40), "One"), max_tokens=3).read()
    first_turn = len(llm.tokens)
    llm.chat(says("user", picture(40, 40, 1), "Two"), max_tokens=3).read()
    llm.save(tmp_path / "chat")
    other.chat(says("user", picture(40, 40, 2), "One"), max_tokens=3).read()
    other.restore(tmp_path / "chat")

    def goes_on(each):
        answer = each.chat("Three", **NEW)
        answer.read()
        return [x.logprob for x in answer.logprobs]

    for position in (len(llm.tokens), first_turn, first_turn - 12):
        llm.rewind(position)
        other.rewind(position)
        assert goes_on(other) == pytest.approx(goes_on(llm), abs=1e-4)
    with pytest.raises(wick.Error, match="cannot be saved once it is rewound into a prompt"):
        llm.save(tmp_path / "chat")


@pytest.mark.parametrize("name", VISION)
def test_guessing_changes_no_token(name):
    message = says("user", picture(40, 40), "abcabcabc")
    options = {"max_tokens": 60, "logit_bias": {97: 9, 98: 9}, "ignore_end": True}
    answers = [open_llm(name, speculate=on).chat(message, **options) for on in (True, False)]
    assert answers[0].read() == answers[1].read()


def tone(seconds):
    time = np.arange(int(seconds * 16000)) / 16000
    return np.round(np.sin(time * (900 + 40 * time)) * (time % 1 < 0.6) * 8000) / 32768


def wav(samples):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes((samples * 32768).astype("<i2").tobytes())
    return file.getvalue()


@pytest.mark.parametrize("seconds", [0.3, 30, 41])
def test_a_recording_gives_voxtrals_logits(seconds):
    folder, samples = multimodal_models.checkpoint("voxtral"), tone(seconds)
    features = transformers.WhisperFeatureExtractor.from_pretrained(folder)(
        samples,
        sampling_rate=16000,
        padding=True,
        truncation=False,
        pad_to_multiple_of=480000,
        return_tensors="pt",
    )["input_features"]
    features = features.reshape(128, -1, 3000).transpose(0, 1)
    text = "[BEGIN_AUDIO]" + "[AUDIO]" * 375 * len(features) + "Who?"
    theirs = chat_models.reference(folder)
    ids = [theirs.bos_token_id, *chat_models.wanted(theirs, chat_models.talk(text))]
    data = base64.b64encode(wav(samples)).decode()
    for part in (
        {"type": "audio", "audio": samples},
        {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}},
    ):
        llm = open_llm("voxtral")
        answer = llm.chat(
            {"role": "user", "content": [part, {"type": "text", "text": "Who?"}]}, **NEW
        )
        assert_follows("voxtral", answer, llm, ids, input_features=features)


def test_samples_may_be_pcm_of_several_channels():
    def hears(samples, **more):
        return {"role": "user", "content": [{"type": "audio", "audio": samples, **more}]}

    llm, samples = open_llm("voxtral"), tone(1)
    pcm = (np.stack([2 * samples, 0 * samples], 1) * 32768).astype(np.int16)
    assert logprobs(llm, hears(samples)).expected == logprobs(llm, hears(pcm))
    with pytest.raises(wick.Error, match="content part 1: sampling_rate is 0"):
        llm.chat(hears(samples, sampling_rate=0))


def test_a_file_that_is_named_at_a_terminal(tmp_path):
    picture(50, 40).save(path := tmp_path / "my photo.png")
    command = [BUILD / "cli/wick", "chat", multimodal_models.model_path("llava"), "--max-tokens=9"]
    wanted = subprocess.run([*command, "--image", path], input=b"One\n", capture_output=True)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"/image '{path}' \n/image missing\nOne\n\x04".encode())
    done = subprocess.run(command, stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert done.stdout == wanted.stdout != b""
    assert b"cannot open missing" in done.stderr


@pytest.mark.parametrize(("name", "kind"), [("llava", "image"), ("voxtral", "audio")])
def test_the_command_gives_its_files_to_the_first_message(tmp_path, name, kind):
    (path := tmp_path / "file").write_bytes(
        encoded(picture(50, 40), "JPEG") if kind == "image" else wav(tone(1))
    )
    letters = dict.fromkeys(range(97, 123), 30)
    llm, options = open_llm(name), {"max_tokens": 12, "logit_bias": letters}
    content = [{"type": kind, "path": path}, {"type": "text", "text": "One"}]
    first = llm.chat([says("system", "Hi"), {"role": "user", "content": content}], **options).read()
    second = llm.chat("Two", **options).read()
    command = [BUILD / "cli/wick", "chat", multimodal_models.model_path(name), "--system=Hi"]
    command += ["--max-tokens=12", *(f"--logit-bias={letter}=30" for letter in letters)]
    done = subprocess.run([*command, f"--{kind}", path], input=b"One\nTwo\n", capture_output=True)
    assert done.stdout.decode().split() == [first, second], done.stderr
    done = subprocess.run([*command, f"--{kind}=missing"], input=b"", capture_output=True)
    assert (done.returncode, b"missing" in done.stderr) == (1, True)


def test_the_manual(tmp_path):
    folder = shutil.copytree(multimodal_models.model_path("idefics3").parent, tmp_path / "model")
    picture(80, 60).save(folder / "photo.jpg")
    assert run_shell(blocks("docs/multimodal.md", "sh")[0], folder).strip()
    llm = run_python("docs/multimodal.md", folder)["llm"]
    assert llm.tokens.count(eager("idefics3").config.image_token_id) == (3 * 3 + 1) * 4
