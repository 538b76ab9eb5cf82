"""Make up spoken orders to a kitchen assistant, and simulate two recognisers that write them down.

The large one mishears less. But in noise it makes words up, where the small one drops them.
"""

from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).parent / "speech"
RANDOM = np.random.default_rng(7)
AMOUNTS = ["two", "four", "six", "eight", "ten", "fifteen", "thirty", "forty"]
FOODS = ["pears", "leeks", "beets", "eggs", "limes", "plums", "rolls", "carrots"]
ORDERS = [
    "set a timer for {amount} minutes",
    "add {amount} {food} to the list",
    "how long do {food} keep",
    "what can i make with {food} and {other}",
    "remind me to take the {food} out in {amount} minutes",
    "order {amount} {food} and some {other} for the weekend",
    "more {food} please",
]
SOUND_ALIKE = {
    "two": "to",
    "four": "for",
    "eight": "ate",
    "fifteen": "fifty",
    "thirty": "thirteen",
    "forty": "fourteen",
}
SOUND_ALIKE |= {"pears": "pairs", "leeks": "leaks", "beets": "beats", "rolls": "roles", "the": "a", "add": "had"}


def order():
    food, other = RANDOM.choice(FOODS, 2, replace=False)
    return RANDOM.choice(ORDERS).format(amount=RANDOM.choice(AMOUNTS), food=food, other=other)


def heard(text, mishears, drops, invents):
    words = [SOUND_ALIKE.get(word, word) if RANDOM.random() < mishears else word for word in text.split()]
    words = [word for word in words if RANDOM.random() > drops]
    return " ".join([*words, "thank", "you"] if RANDOM.random() < invents else words)


def main():
    texts = [" and then ".join(order() for _ in range(RANDOM.choice([1, 2, 3], p=[0.7, 0.2, 0.1]))) for _ in range(400)]
    is_noisy = RANDOM.random(len(texts)) < 0.3
    clips = pl.DataFrame({"reference": texts, "room": np.where(is_noisy, "noisy", "quiet")}).with_row_index("id")
    FOLDER.mkdir(exist_ok=True)
    clips.write_csv(FOLDER / "references.csv")
    rates = {"small": [(0.3, 0.02, 0), (0.5, 0.1, 0)], "large": [(0.12, 0.01, 0.01), (0.25, 0.02, 0.45)]}
    for name, by_noise in rates.items():
        said = [heard(text, *by_noise[int(noisy)]) for text, noisy in zip(texts, is_noisy, strict=True)]
        clips.select("id", hypothesis=pl.Series(said)).write_csv(FOLDER / f"{name}.csv")


if __name__ == "__main__":
    main()
