"""Make up steps of recipes with their entities, and simulate two taggers, in CoNLL's format.

The word list seldom misses an entity or mistakes its type, but it cuts names of several words short.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "recipes"
RANDOM = np.random.default_rng(5)
ENTITIES = {
    "FOOD": [
        "leeks",
        "red lentils",
        "smoked sea salt",
        "eggs",
        "extra virgin olive oil",
        "rice",
        "Parmesan",
        "Dijon mustard",
    ],
    "AMOUNT": ["two cups", "a pinch", "half a litre", "three", "200 g"],
    "TIME": ["ten minutes", "half an hour", "overnight"],
    "TOOL": ["whisk", "cast iron pan", "sieve", "Dutch oven"],
}
STEPS = [
    "Add AMOUNT of FOOD to the TOOL .",
    "Soak the FOOD for TIME .",
    "Stir in the FOOD , and then the FOOD .",
    "Mix AMOUNT of FOOD with AMOUNT of FOOD .",
    "Leave it to cool , and serve .",
    "Fry the FOOD for TIME , turning once .",
]
CHANCES = {  # of a wrong boundary, a wrong type and a miss for each entity; and of a spurious one for any other word
    "word_list": (0.3, 0.01, 0.02, 0.002),
    "neural": (0.04, 0.05, 0.07, 0.006),
}


def tags_of(kind, length):
    return [f"B-{kind}", *[f"I-{kind}"] * (length - 1)]


def guess(kind, length, chances):
    boundary, wrong_type, miss, spurious = chances
    if kind is None:
        return ["B-FOOD" if RANDOM.random() < spurious else "O"]
    if RANDOM.random() < miss:
        return ["O"] * length
    if RANDOM.random() < wrong_type:
        kind = RANDOM.choice([other for other in ENTITIES if other != kind])
    if length > 1 and RANDOM.random() < boundary:
        return [*tags_of(kind, length - 1), "O"]
    return tags_of(kind, length)


def main():
    FOLDER.mkdir(exist_ok=True)
    files = {name: [] for name in ("gold", *CHANCES)}
    for _ in range(500):
        for word in RANDOM.choice(STEPS).split():
            kind = word if word in ENTITIES else None
            tokens = RANDOM.choice(ENTITIES[kind]).split() if kind else [word]
            tags = {"gold": tags_of(kind, len(tokens)) if kind else ["O"]}
            tags |= {name: guess(kind, len(tokens), chances) for name, chances in CHANCES.items()}
            for name, lines in files.items():
                lines += map(" ".join, zip(tokens, tags[name], strict=True))
        for lines in files.values():
            lines.append("")
    for name, lines in files.items():
        (FOLDER / f"{name}.conll").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
