"""What the saved notebook keeps of a panel: three more outputs, which are hidden while the widget lives.

The picture is an output of its own, and the words use only the tags that survive a sanitised export.
"""

import base64
import uuid
from typing import Any

import ipywidgets as widgets
from IPython.display import display, update_display

from ..results.report import preformatted_html
from .frames import Frame
from .kernel import is_voila

_WIDTH = 960
_STALE = (
    "The page was reloaded, so a saved notebook will keep this panel as it was before. Run the cell again to record "
    "what you see now, or use Save result."
)


class Record:
    def __init__(self, placeholder: str) -> None:
        self._id = f"ppc-record-{uuid.uuid4().hex}"
        self._displayed, self._version = False, 0
        self.origin = ""  # The cell that repeats the run.
        self.guard = widgets.HTML()  # It belongs in the panel.
        self.update(None, placeholder)

    @property
    def panel_class(self) -> str:
        return f"{self._id}-panel"

    def _guard_html(self) -> str:
        """Hides the record beside a live panel, and warns if the page holds an older one than the kernel.

        A reloaded page has forgotten which outputs may be updated, and tells the kernel nothing of that.
        """
        live = f"body:has(.{self.panel_class}:not(.jupyter-widgets-disconnected))"
        output = f".jp-OutputArea-child:has(> * > .{self._id})"
        hidden = ", ".join(
            f"{live} {item}" for item in (f".{self._id}", output, f"{output} + :has(+ * > * > .{self._id})")
        )
        older = f".jp-OutputArea:has(.{self._id}:not(.{self._id}-{self._version})) .{self._id}-stale"
        style = f"{hidden}, .{self._id}-stale {{ display: none; }}"
        if not is_voila():
            style += f" {older} {{ display: block; }}"
        return f'<style>{style}</style><div class="{self._id}-stale">{preformatted_html(_STALE)}</div>'

    def update(self, frame: Frame | None, log: str) -> None:
        self._version += 1
        origin = f"Made by:\n{self.origin}" if self.origin else ""
        words, rest, picture = preformatted_html(log), preformatted_html(origin), {"text/plain": ""}
        if frame is not None:
            words, rest = words + frame.report.reading_html(), frame.report.table_html() + rest
            picture["image/png"] = base64.b64encode(frame.png).decode()
        text = "\n".join(filter(None, (log, str(frame.report) if frame else "", origin)))
        classes = f"{self._id} {self._id}-{self._version}"
        self._bundles = [
            {"text/plain": text, "text/html": f'<div class="{classes}">{words}</div>'},
            picture,
            {"text/plain": "", "text/html": f'<div class="{classes}">{rest}</div>'},
        ]
        if self._displayed:
            self._send(update_display)
        self.guard.value = self._guard_html()

    def _send(self, show: Any) -> None:
        metadata = {"image/png": {"width": _WIDTH}}
        for part, bundle in enumerate(self._bundles):
            show(bundle, raw=True, display_id=f"{self._id}-{part}", metadata=metadata)

    def display(self) -> None:
        version = self._version
        self._send(display)
        self._displayed = True
        if self._version != version:  # The run ended in that very moment.
            self._send(update_display)
