#!/usr/bin/python3
"""Publishes gst-sed's events to MQTT, as binary sensors that Home Assistant discovers.

usage: gst-sed --format jsonl mic | mqtt.py HOST [PORT]
A sensor appears when its sound is first heard. MQTT_USER and MQTT_PASSWORD are read from the environment.
"""

import json
import os
import re
import sys
import zlib

from paho.mqtt.client import Client

ROOT = "gst-sed"
retained: dict[str, str] = {f"{ROOT}/availability": "online"}


def slug(text: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return plain if plain == text else f"{plain}_{zlib.crc32(text.encode()):08x}"


def publish(topic: str, payload: str) -> None:
    if retained.get(topic) != payload:
        retained[topic] = payload
        client.publish(topic, payload, qos=1, retain=True)


def on_connect(*_: object) -> None:
    for topic, payload in list(retained.items()):
        client.publish(topic, payload, qos=1, retain=True)


def announce(stream: str, label: str) -> str:
    """Returns the sensor's state topic."""
    base, sensor = f"{ROOT}/{slug(stream)}", f"{slug(stream)}-{slug(label)}"
    config = {
        "name": label.replace("_", " "),
        "unique_id": f"{ROOT}-{sensor}",
        "device_class": "sound",
        "state_topic": f"{base}/sound/{slug(label)}",
        "availability": [{"topic": f"{ROOT}/availability"}, {"topic": f"{base}/availability"}],
        "availability_mode": "all",
        "device": {"name": stream, "identifiers": [base]},
    }
    publish(f"homeassistant/binary_sensor/{ROOT}/{sensor}/config", json.dumps(config))
    return str(config["state_topic"])


client = Client()
client.on_connect = on_connect
client.will_set(f"{ROOT}/availability", "offline", qos=1, retain=True)
if "MQTT_USER" in os.environ:
    client.username_pw_set(os.environ["MQTT_USER"], os.environ.get("MQTT_PASSWORD"))
client.connect(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1883)
client.loop_start()

for record in map(json.loads, sys.stdin):
    listening = record["type"] != "status" or record["state"] == "listening"
    publish(f"{ROOT}/{slug(record['stream'])}/availability", "online" if listening else "offline")
    if record["type"] != "status":
        publish(announce(record["stream"], record["label"]), "ON" if record["type"] == "onset" else "OFF")

retained[f"{ROOT}/availability"] = "offline"
client.publish(f"{ROOT}/availability", "offline", qos=1, retain=True).wait_for_publish(10)
client.disconnect()
