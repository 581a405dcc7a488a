"""What a browser gets before it has the token."""

from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse

PAGE = Path(__file__).with_name("page")
# A browser fetches an app's icons and manifest without its cookie.
OPEN_FILES = tuple(
    f"/page/{name}" for name in ("style.css", "icon.svg", "icon-192.png", "icon-512.png", "manifest.json")
)
_REFUSED = "That is not this device's key. It may have been changed."


def sign_in_page(*, was_refused: bool) -> HTMLResponse:
    page = Template((PAGE / "sign-in.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(refusal=_REFUSED if was_refused else ""), 401, {"www-authenticate": "Bearer"})


def token_in(pasted: str) -> str:
    """The wearer may paste the token alone, or the whole link."""
    return pasted.rpartition("token=")[2].strip()
