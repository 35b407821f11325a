import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmtl import make_learner
from lmtl.data_loaders.user_files.cells.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Well-made, isn't it?", "well made isn t it ?"),
        ("मैला मिला", "मैला मिला"),
        ("كَتَبَ كُتُب", "كَتَبَ كُتُب"),
        ("ดีมาก", "ดี ม า ก"),
        ("很好ok", "很 好 ok"),
        ("맛있어요", "맛 있 어 요"),
        ("ＧＲＯẞ", "gross"),
        ("good👍🏽❤️🇩🇪👩\u200d🔬", "good 👍 ❤ 🇩🇪 👩\u200d🔬"),
        ("C++ C# A- -5 <3 ★", "c + + c # a - - 5 <3 ★"),
        ("fine :) no :-( see:doc", "fine :) no :-( see doc"),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split(" ")


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(max_codepoint=127) | st.characters(max_codepoint=0x481)))
def test_the_short_cut_for_simple_scripts_finds_the_same_words(text):
    assert [*split_words(text), "好"] == split_words(f"{text} 好")


@pytest.mark.parametrize(
    ("fillers", "pair", "space"),
    [
        ("यह कपड़ा है आज कल अब", ("मैला", "मिला"), " "),
        ("இது ஒரு படம் இன்று நாம்", ("கல்", "கால்"), " "),
        ("ร้าน อาหาร กาแฟ ราคา เรา มาก", ("ชอบ", "เลว"), ""),
        ("ហាង ម្ហូប កាហ្វេ តម្លៃ យើង", ("ល្អ", "អាក្រក់"), ""),
        ("the food was so very", ("😀", "😡"), " "),
        ("the food was so very", (":)", ":("), " "),
        ("the test was so very", ("+", "-"), " "),
    ],
)
def test_text_is_found_and_learned_from(read_columns, fillers, pair, space):
    rng, texts = np.random.default_rng(0), []
    for row in range(300):
        words = rng.choice(fillers.split(), 5).tolist()
        words.insert(rng.integers(6), pair[row % 2])
        texts.append(space.join(words))
    user = read_columns({"s": texts}, drop=["z"])
    assert user.layout.features == {"s": "text"}
    train, test = user.data.split(np.arange(200), np.arange(200, 300))
    model = make_learner("independent").fit(train.X, train.y, train.tasks)
    assert np.mean(model.predict(test.X, test.tasks) == test.y) > 0.9
