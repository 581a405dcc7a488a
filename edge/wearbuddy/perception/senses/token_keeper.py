"""The sense that keeps each keyframe's visual tokens, so that no later question waits for the tower."""

from wearbuddy.perception.perception import Encoders
from wearbuddy.perception.senses.keyframe_sense import KeyframeSense
from wearbuddy.store.tables import Tables
from wearbuddy.store.token_rows import NewTokens, pack
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture


class TokenKeeper(KeyframeSense):
    name = "keeping tokens"
    cost = 0.8
    row = NewTokens

    def __init__(self, store: Tables, tower: Encoders, identity: str, quota_gb: float) -> None:
        super().__init__(store, store.tokens, identity, quota_gb)
        self._tower = tower

    def packed(self, picture: Picture, cancel: Cancellation) -> bytes:
        return pack(self._tower.visual_tokens(picture, cancel))
