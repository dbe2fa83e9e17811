"""Writes assistant.jsonl: synthetic rows in the MASSIVE layout, from model-written templates."""

import json
import random
import re
from pathlib import Path

VALUES = {
    "time": "six|seven|nine|ten thirty|noon|eight fifteen|five pm|six am|half past seven|midnight",
    "date": "today|tomorrow|monday|tuesday|friday|saturday|sunday|next week|this weekend",
    "place": "lisbon|oslo|nairobi|new york|kyoto|cape town|lima|chicago|mumbai|san diego",
    "sky": "rain|snow|hail|freeze|be windy|be sunny|be foggy",
    "item": "oat milk|eggs|rice|batteries|olive oil|apples|dish soap|coffee|stamps|bread",
    "list": "shopping|grocery|camping|packing|party|hardware",
    "genre": "jazz|blues|hip hop|classical|reggae|folk|heavy metal|soul|techno",
    "room": "kitchen|bedroom|hall|garage|living room|office|bathroom",
    "color": "red|blue|warm white|green|orange|purple",
}

TEMPLATES = {
    "alarm_set": "wake me at {time} on {date}|set an alarm for {time}|wake me up {date} at {time}"
    "|i need an alarm {date} at {time}|get me up by {time}",
    "alarm_remove": "cancel my {time} alarm|delete the alarm for {date}"
    "|do not wake me {date}|remove the alarm at {time} on {date}",
    "alarm_query": "which alarms are set for {date}|do i have an alarm at {time}|list my alarms",
    "weather_query": "will it {sky} in {place} {date}|what is the weather in {place}"
    "|forecast for {date}|is it going to {sky} {date}|how cold is {place} at {time}",
    "lists_add": "put {item} on my {list} list|add {item} to the {list} list|we need more {item}",
    "lists_remove": "take {item} off my {list} list|cross out {item}|delete my {list} list",
    "lists_query": "what is on my {list} list|is {item} on the {list} list|read me my lists",
    "music_play": "play some {genre}|put on {genre} in the {room}|i feel like hearing {genre}",
    "music_stop": "stop the music in the {room}|enough {genre}|pause the song",
    "lights_on": "turn on the {room} lights|it is too dark in the {room}|lights on at {time}",
    "lights_off": "turn off the {room} lights|switch the lamp in the {room} off|lights out",
    "lights_color": "make the {room} lights {color}|set the lamp to {color}"
    "|change the light in the {room} to {color}",
}

OPENINGS = ["", "", "", "please ", "hey ", "ok "]
ENDINGS = ["", "", "", " please", " thanks"]
ROWS_PER_INTENT = 70
PARTITIONS = ["train"] * 5 + ["dev", "test"]


def annotate(template: str, rng: random.Random) -> str:
    def fill(match: re.Match[str]) -> str:
        return f"[{match[1]} : {rng.choice(VALUES[match[1]].split('|'))}]"

    return rng.choice(OPENINGS) + re.sub(r"\{(\w+)\}", fill, template) + rng.choice(ENDINGS)


def main() -> None:
    rng = random.Random(1)
    lines = []
    for intent, templates in TEMPLATES.items():
        annotations: dict[str, None] = {}
        while len(annotations) < ROWS_PER_INTENT:
            annotations[annotate(rng.choice(templates.split("|")), rng)] = None
        for i, annotation in enumerate(annotations):
            row = {
                "partition": PARTITIONS[i % len(PARTITIONS)],
                "scenario": intent.split("_")[0],
                "intent": intent,
                "utt": re.sub(r"\[\w+ : (.*?)\]", r"\1", annotation),
                "annot_utt": annotation,
            }
            lines.append(json.dumps(row) + "\n")
    Path(__file__).with_name("assistant.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
