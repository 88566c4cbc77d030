"""Texts to encode, fixed and drawn."""

import functools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SPACES = "\t\n\v\f\r\x1c\x1f \x85\xa0\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
TEXTS = [
    "",
    " ",
    "The lighthouse keeper's log isn't what they'd hoped; WE'LL see, I'M sure it'\u017f fine.",
    "  two before, three   within, one after ",
    "Der Fluß fließt südwärts. Où êtes-vous allés? ¿Qué año? Zażółć gęślą jaźń. İstanbul",
    "Маяк стоит на скале. Ο φάρος λάμπει τη νύχτα. Փարոսը վառվում է։ შუქურა ანათებს",  # noqa: RUF001
    "المنارة تضيء في الليل ٣٤٥ והמגדלור מאיר בלילה",
    "दीपस्तंभ रात में चमकता है ४२। கலங்கரை விளக்கம் ประภาคารส่องแสงตอนกลางคืน ብርሃን",
    "灯塔在夜里发光。灯台はひかり、カタカナとﾊﾝｶｸ。등대가 밤에 빛난다",
    "Ngọn hải đăng e\u0302\u0323 a\u0301\u0316\u0327 \u1100\u1161\u11a8 \uac00\u11a7 \u0915\u093c",
    "\ufb01ne \u2460 \xbd \u2167 \u212b \u2126 \uff21\uff22 \ufdfa x\xb2 \u0958 \u2adc \u0344",
    "😀😀 👩‍👩‍👧‍👦 🇳🇿 👍🏽 ❤️ 1️⃣ \U0010fffd\ue000\ufffd",
    "def f(x):\n\tif x >= 10_000:\r\n        return {'a': [1, 2.5e-3]}  # ok\n\n\n",
    'int main(void){printf("%d\\n",1234567890);}/*<0x41>*/ https://example.org/a?b=c&d#e',
    "nul\0in\0\0side \x01\x7f \u2581marked\u2581\u2581 \u0120\u010a camelCaseXMLHttp",
    "".join(f"a{space}b{space}{space}1 {space}." for space in SPACES),
    "a" * 700
    + " " * 700
    + "\n" * 300
    + "é" * 400
    + " \n" * 200
    + "1" * 300
    + "!" * 300
    + "A" * 300,
]
CORPUS = [line for text in TEXTS[:-1] for line in text.replace("\0", "").split("\n") if line] * 3

QUICK = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@functools.cache
def all_characters():
    """Without the planes that are empty or private, and with a sample of the ideographs."""
    codes = [*range(0x3500), *range(0x4D00, 0x4E10), *range(0x9F00, 0xAD00), *range(0xD700, 0xD800)]
    codes += [*range(0xF8F0, 0x20100), *range(0x20100, 0x34000, 31), *range(0xE0000, 0xE0200)]
    return "".join(map(chr, codes))


def texts(*names):
    """Mixes any characters with the names, and with what patterns and normalisers react to."""
    common = [
        *SPACES,
        *"aAsz_1'.<|\u2581é\u0301\u0323灯😀",
        "  ",
        "\r\n",
        "'ll",
        "the",
        " the",
        "123",
    ]
    parts = [st.sampled_from(common), st.sampled_from(all_characters())]
    if names:
        parts.append(st.sampled_from([*names, *(name[:-1] for name in names)]))
    return st.lists(st.one_of(parts), max_size=24).map("".join)


def on_all_texts(check, names=()):
    for text in [*TEXTS, *(f"{name} a{name}\n{name}{name} b " for name in names)]:
        check(text)
    QUICK(given(texts(*names))(check))()
