"""SFT, single-turn GRPO and multi-turn GRPO for vision-language models. Needs the `train` extra."""

from importlib.util import find_spec

from cog_tool.errors import InputError
from cog_tool.hub import hub_client

if not all(map(find_spec, ("torch", "transformers", "trl", "peft", "matplotlib"))):
    raise InputError("training and local checkpoints need the train extra: pip install '.[train]'")
hub_client()  # Before TRL and Transformers load: both would report their use.
