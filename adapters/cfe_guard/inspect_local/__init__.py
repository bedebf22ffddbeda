"""Registers the local judge as an Inspect model provider. It guards nothing."""

from inspect_ai.model import ModelAPI, modelapi


@modelapi("cfe_guard")
def _local_api() -> type[ModelAPI]:
    from cfe_guard.inspect_local._provider import LocalAPI  # imports torch

    return LocalAPI
