"""Keeps our libraries from phoning home."""

import os

# Set before the libraries load: onnxruntime reports its first event on import.
_SWITCHES = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "ORT_DISABLE_TELEMETRY": "1",
}


def switch_off_telemetry() -> None:
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
