"""Simulate eight weeks of card payments, train two fraud models on the weeks before, and log what they say.

From 16 February, most fraud in the app comes from new devices. Only the challenger looks at the device.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

FOLDER = Path(__file__).parent / "payments"
FIRST_DAY = datetime(2026, 1, 4, tzinfo=UTC)
NEW_TRICK = datetime(2026, 2, 16, tzinfo=UTC)
TONIGHT = datetime(2026, 3, 1, tzinfo=UTC)
FEATURES = {"champion": ["amount", "distance"], "challenger": ["amount", "device"]}
RANDOM = np.random.default_rng(31)


def payments_on(day):
    count = RANDOM.poisson(520 if day.weekday() < 5 else 380)
    channel = RANDOM.choice(["web", "app", "shop"], count, p=[0.4, 0.35, 0.25])
    is_fraud = RANDOM.random(count) < 0.12
    is_new_trick = is_fraud & (channel == "app") & (day >= NEW_TRICK) & (RANDOM.random(count) < 0.9)
    boldness = 1 + RANDOM.normal(0, 0.04)
    return pl.DataFrame(
        {
            "scored_at": [
                day + timedelta(seconds=int(second)) for second in np.sort(RANDOM.integers(86_400, size=count))
            ],
            "channel": channel,
            "region": RANDOM.choice(["north", "south", "east", "west"], count),
            "amount": RANDOM.normal(2.0 * boldness * is_fraud),
            "distance": RANDOM.normal(np.where(is_new_trick, -0.8, 2.6 * boldness * is_fraud)),
            "device": RANDOM.normal(np.where(is_new_trick, 2.6, 2.1 * boldness * is_fraud)),
            "label": np.where(is_fraud, "fraud", "genuine"),
        }
    )


def payments_between(first, end):
    return pl.concat(payments_on(first + timedelta(days=day)) for day in range((end - first).days))


def main():
    training = payments_between(FIRST_DAY - timedelta(days=28), FIRST_DAY)
    live = payments_between(FIRST_DAY, TONIGHT).with_row_index("id")
    logs = []
    for name, features in FEATURES.items():
        model = LogisticRegression().fit(training[features].to_numpy(), training["label"] == "fraud")
        score = model.predict_proba(live[features].to_numpy())[:, 1].round(3)
        logs.append(live.select("id", "scored_at", "channel", "region", model=pl.lit(name), p_fraud=score))
    hours_to_label = pl.Series(RANDOM.integers(12, 72, len(live)))
    labels = live.filter(pl.col("scored_at") + pl.duration(hours=hours_to_label) < TONIGHT).select("id", "label")
    FOLDER.mkdir(exist_ok=True)
    pl.concat(logs).write_parquet(FOLDER / "log.parquet", compression_level=19)
    labels.write_parquet(FOLDER / "labels.parquet", compression_level=19)


if __name__ == "__main__":
    main()
