"""Which broker and machines a command follows."""

from pathlib import Path

from pydantic import ValidationError

from edge.config.settings import MqttSettings
from edge.errors import UsageError
from edge.mqtt.topics import is_level
from edge.subscriber.subscription import Subscription


def choose_subscription(
    config_path: Path | None, url: str | None, prefix: str | None, machines: list[str], every: bool
) -> Subscription:
    if config_path and (url or prefix):
        raise UsageError(
            "--config names the broker and prefix itself: leave out --url and --prefix"
        )
    for machine in machines:
        if not is_level(machine):
            raise UsageError(f"--machine {machine!r} is not a machine's name: leave out +, # and /")
    if config_path:
        from edge.config import load_config

        config = load_config(config_path)
        name = config.machine.name
        return Subscription(config.mqtt, [] if every else machines or [name, f"{name}-replay"])
    given = {key: value for key, value in (("url", url), ("prefix", prefix)) if value is not None}
    try:
        return Subscription(MqttSettings.model_validate(given), [] if every else machines)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        login = ", in a configuration given with --config" if "login" in cause else ""
        raise UsageError(f"--{problem['loc'][0]} {cause}{login}") from None
