"""Write the made-up spam filters that the guides use into the current folder. It needs only Python."""

import csv
import math
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

RANDOM = random.Random(1)
SKILLS = {"live": 2.2, "candidate": 3.0, "broken": 1.2}
DAYS = 45
MESSAGES_A_DAY = 400
DAYS_UNTIL_LABELLED = 3


def new_message(number):
    label = "spam" if RANDOM.random() < 0.2 else "ham"
    return {"id": number, "label": label, "country": RANDOM.choice(["DE", "FR", "UK"])}


def chance_of_spam(message, skill):
    """Give what a filter with that skill says of a message."""
    evidence = RANDOM.gauss(skill / 2 if message["label"] == "spam" else -skill / 2, 1)
    return round(1 / (1 + 4 * math.exp(-skill * evidence)), 4)


def write(name, rows):
    with Path(name).open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)


def write_test_set():
    messages = [new_message(number) for number in range(2000)]
    write("labels.csv", messages)
    for name, skill in SKILLS.items():
        write(f"{name}.csv", [{"id": message["id"], "p_spam": chance_of_spam(message, skill)} for message in messages])


def write_traffic():
    """Log the days up to yesterday. Twelve days ago, the live filter began to fail in France."""
    today = datetime.now(UTC).date()
    log = []
    labels = []
    for number in range(DAYS * MESSAGES_A_DAY):
        days_ago = DAYS - number // MESSAGES_A_DAY
        message = new_message(number)
        skill = 0.6 if days_ago <= 12 and message["country"] == "FR" else 3.0
        day = today - timedelta(days=days_ago)
        log.append({"id": number, "day": day, "country": message["country"], "p_spam": chance_of_spam(message, skill)})
        if days_ago > DAYS_UNTIL_LABELLED:
            labels.append({"id": number, "label": message["label"]})
    write("traffic.csv", log)
    write("traffic-labels.csv", labels)


def write_last_week():
    """List the seven days before today, for playing past nights."""
    today = datetime.now(UTC).date()
    Path("last-week.txt").write_text("".join(f"{today - timedelta(days=ago)}\n" for ago in range(7, 0, -1)))


if __name__ == "__main__":
    write_test_set()
    write_traffic()
    write_last_week()
