"""Greedy choice among the tokens that keep a reply inside a JSON schema."""

import ctypes
import json
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp.llama_grammar import json_schema_to_gbnf

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.errors import ModelError
from wearbuddy_models.prompt import Schema

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    def __init__(self, vocabulary: Any, schema: Schema) -> None:
        try:
            rules = json_schema_to_gbnf(json.dumps(schema), list(schema.get("properties", ())))
        except (AssertionError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The JSON schema is not supported: {error}") from error
        self._sampler = llama_cpp.llama_sampler_init_grammar(vocabulary, rules.encode(), b"root")
        if not self._sampler:
            raise ModelError("llama.cpp cannot turn the JSON schema into a grammar.")

    def close(self) -> None:
        llama_cpp.llama_sampler_free(self._sampler)

    def choose(self, logits: Floats) -> int:
        # Testing the whole vocabulary is slow, and the favourite usually fits.
        token = self._best_allowed(logits, np.array([logits.argmax()]))
        if token is None:
            token = self._best_allowed(logits, np.arange(len(logits)))
        if token is None:
            raise ModelError("No token of the model fits the JSON schema.")
        llama_cpp.llama_sampler_accept(self._sampler, token)
        return token

    def _best_allowed(self, logits: Floats, tokens: Array) -> int | None:
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = tokens
        candidates["logit"] = logits[tokens]
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array = llama_cpp.llama_token_data_array(data, len(candidates), -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.pointer(array))
        best = candidates[candidates["logit"].argmax()]
        return int(best["id"]) if np.isfinite(best["logit"]) else None
