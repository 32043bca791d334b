"""The name of the CPU's model, which tells whose clocks may be compared."""

import platform
from pathlib import Path

_CPUINFO = Path("/proc/cpuinfo")


def processor_name() -> str:
    """With the family and model, since a virtual machine gives every generation one name."""
    lines = _CPUINFO.read_text().partition("\n\n")[0].splitlines() if _CPUINFO.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    name = facts.get("model name") or platform.processor() or platform.machine()
    numbers = [f"{key} {facts[key]}" for key in ("cpu family", "model") if key in facts]
    return f"{name} ({', '.join(numbers).removeprefix('cpu ')})" if numbers else name
