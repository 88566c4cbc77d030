"""The first inputs of the fuzzer of pictures and recordings in chats."""

import base64
import io
import itertools
import json
import wave

from PIL import Image

MARKER = b"\n-----\n"
LEVELS = {"image_mean": [0.5, 0.4, 0.3], "image_std": 0.2, "resample": 1}
PROCESSORS = [
    {"size": {"height": 16, "width": 16}, "rescale_factor": 0.01},
    {"size": {"shortest_edge": 19}, "do_center_crop": True, "crop_size": 16},
    {"size": 16, "do_pad": True, "image_processor_type": "LlavaImageProcessor"},
    {"size": {"longest_edge": 20}, "max_image_size": {"longest_edge": 16}},
]
EXTRACTOR = {"feature_size": 8, "sampling_rate": 16000, "n_fft": 64, "hop_length": 16}
TEMPLATE = (
    "{% for m in messages %}{% for p in m.content %}"
    "{{ '<image>' if p.type == 'image' else p.text }}{% endfor %}{% endfor %}"
)


def make(recorded, build):
    Image.new("RGB", (9, 5), "red").save(picture := io.BytesIO(), "PNG")
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(range(256)) * 2)
    files = picture.getvalue(), sound.getvalue()
    image, audio = (base64.b64encode(file).decode() for file in files)
    parts = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
        {"type": "text", "text": "<image>"},
        {"type": "input_audio", "input_audio": {"data": audio}},
        {"type": "image", "base64": image},
    ]
    messages = json.dumps([{"role": "user", "content": parts}])
    # The size's last bit picks the model.
    for processor, template, file, odd in itertools.product(
        PROCESSORS, ("", TEMPLATE), files, ("", " ")
    ):
        config = json.dumps({"image_processor": LEVELS | processor, "feature_extractor": EXTRACTOR})
        yield MARKER.join([*map(str.encode, (config + odd, template, messages)), file])
