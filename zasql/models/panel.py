"""From what a user names to the models that answer."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from zasql.core.errors import InputError
from zasql.core.progress import Progress
from zasql.core.settings import Settings
from zasql.models.embedded import EmbeddedEndpoint, is_embedded
from zasql.models.model import ChatModel

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

ModelChoice: TypeAlias = "str | os.PathLike[str] | BaseChatModel | ChatModel"


def as_choices(
    model: "ModelChoice | Sequence[ModelChoice] | None", settings: Settings
) -> Sequence[ModelChoice]:
    """The models that an argument names, or else those of the settings."""
    if model is None:
        return settings.model
    return model if isinstance(model, Sequence) and not isinstance(model, str) else [model]


def open_panel(
    models: Sequence[ModelChoice], settings: Settings, progress: Progress
) -> tuple[ChatModel, ...]:
    """One `ChatModel` for each choice, or the embedded default for none. Nothing starts yet."""
    if not models:
        return (_embedded(None, settings, progress),)
    return tuple(_open(model, settings, progress) for model in models)


def _open(model: ModelChoice, settings: Settings, progress: Progress) -> ChatModel:
    if isinstance(model, ChatModel):
        return model
    if isinstance(model, str | os.PathLike):
        return _named(os.fspath(model).strip(), settings, progress)

    from langchain_core.language_models import BaseChatModel

    from zasql.models.served.supplied import SuppliedEndpoint

    if not isinstance(model, BaseChatModel):
        raise InputError(
            f"A model is a name or a LangChain chat model, not a {type(model).__name__}."
        )
    endpoint = SuppliedEndpoint(model, settings.request_seconds)
    return ChatModel(endpoint, settings, origin=endpoint.origin)


def _named(name: str, settings: Settings, progress: Progress) -> ChatModel:
    if not name:
        raise InputError("The model's name is empty.")
    if is_embedded(name):
        return _embedded(name, settings, progress)

    from zasql.models.served.hosted import HostedEndpoint

    endpoint = HostedEndpoint(name, settings.request_seconds)
    return ChatModel(endpoint, settings, origin=endpoint.origin)


def _embedded(spec: str | None, settings: Settings, progress: Progress) -> ChatModel:
    endpoint = EmbeddedEndpoint(
        spec,
        prompt_cache=settings.home / "cache" / "prompts",
        progress=progress,
        threads=settings.threads,
    )
    if spec:
        return ChatModel(endpoint, settings, origin=spec)
    return ChatModel(endpoint, settings, before_start=partial(_mention_unused_key, progress))


def _mention_unused_key(progress: Progress) -> None:
    if os.environ.get("OPENAI_API_KEY"):
        progress.notice(
            "OPENAI_API_KEY is set but no model is named, so a model on this machine answers. "
            "To use the key, pass --model NAME or set ZASQL_MODEL."
        )
