"""The message by which Home Assistant discovers the robot."""

import re
from collections.abc import Sequence

from daemon.common.answers import Plain
from daemon.config.model import Config
from daemon.core.modes import MODES


def _identifier(config: Config) -> str:
    return "otp_" + re.sub(r"[^a-zA-Z0-9-]", lambda match: f"_{ord(match[0]):x}_", config.name)


def discovery_topic(config: Config) -> str:
    return f"{config.home_assistant.prefix}/device/{_identifier(config)}/config"


def discovery(config: Config, actions: Sequence[str]) -> Plain:
    root = f"otp/{config.name}"

    def shown(platform: str, name: str, template: str, **more: object) -> Plain:
        reading = {"state_topic": f"{root}/status", "value_template": "{{ " + template + " }}"}
        return {"platform": platform, "name": name, **reading, **more}

    components = {
        "mode": shown(
            "select", "Mode", "value_json.mode", command_topic=f"{root}/cmd/mode", options=list(MODES), qos=1
        ),
        **{
            verb: {
                "platform": "button",
                "name": verb.title(),
                "command_topic": f"{root}/cmd/{verb}",
                "payload_press": "{}",
                "qos": int(verb == "stop"),  # the broker keeps a stop for a robot that is away
            }
            for verb in ("reward", "punish", "stop", "release", "resume")
        },
        "cue": shown("sensor", "Cue", "value_json.cue"),
        "learned": shown(
            "sensor",
            "Cues learned",
            "value_json.cues | selectattr('learned') | list | count if value_json.cues is not none else None",
        ),
        "success": shown(
            "sensor",
            "Task success",
            "(100 * value_json.soda.success_rate) | round if value_json.soda and value_json.soda.success_rate is number"
            " else None",
            unit_of_measurement="%",
        ),
        "return": shown(
            "sensor",
            "Mean return",
            "value_json.soda.mean_return | round(1) if value_json.soda and value_json.soda.mean_return is number"
            " else None",
        ),
        "problem": shown(
            "binary_sensor",
            "Problem",
            "'OFF' if value_json.healthy else 'ON'",
            device_class="problem",
            entity_category="diagnostic",
            json_attributes_topic=f"{root}/status",
            json_attributes_template="{{ value_json.health | tojson }}",
        ),
        "action": {
            "platform": "event",
            "name": "Action",
            "state_topic": f"{root}/performed",
            "event_types": list(actions),
        },
    }
    # Home Assistant disables what is unavailable, and Stop must work while the robot is away.
    components["stop"]["availability_template"] = "{{ 'online' }}"
    return {
        "device": {"identifiers": [_identifier(config)], "name": config.name, "model": "otp"},
        "origin": {"name": "otp"},
        "availability_topic": f"{root}/availability",
        "components": {key: {**part, "unique_id": f"{_identifier(config)}_{key}"} for key, part in components.items()},
    }
