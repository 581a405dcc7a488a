"""Keeps a model's thoughts out of its reply, where a server passes them on as if they were part of it."""

_OPENS = "<think>"
_CLOSES = "</think>"


class ThoughtFilter:
    """If the model `may_think`, its template may have opened the thought, so that only the closing tag shows one."""

    def __init__(self, *, may_think: bool) -> None:
        self._may_think = may_think
        self._held = ""
        self._is_replying = False

    def feed(self, piece: str) -> str:
        """What can be passed on, now that `piece` has come."""
        if self._is_replying:
            return piece
        self._held += piece
        if _CLOSES in self._held:
            self._held = self._held.rpartition(_CLOSES)[2]
            self._may_think = False
        text = self._held.lstrip()
        may_open = text.startswith(_OPENS) or _OPENS.startswith(text)
        if may_open or (self._may_think and not text.startswith("{")):
            return ""
        self._is_replying = True
        self._held = ""
        return text

    def rest(self) -> str:
        """What was held back, and turns out to be the reply, since the model has ended without closing a thought."""
        text = self._held.strip()
        return "" if text.startswith(_OPENS) else text
