"""The panel's style sheet, and small helpers for widgets."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

STYLE = """<style>
.ppc-panel { max-width: 980px; }
.ppc-panel .widget-html-content { min-width: 0; line-height: 1.45; }
.ppc-panel .ppc-row { flex-wrap: wrap; align-items: center; }
.ppc-panel .ppc-picture { width: 100%; max-width: 960px; height: auto; margin: 4px 0; border-radius: 3px; }
.ppc-panel .widget-tab-contents { display: none; }
.ppc-panel :is(.lm-TabBar, .p-TabBar) { min-height: 0 !important; overflow: visible !important; }
.ppc-panel :is(.lm-TabBar-content, .p-TabBar-content) { flex-wrap: wrap; border-bottom: 1px solid #8888; }
.ppc-panel :is(.lm-TabBar-tab, .p-TabBar-tab) { flex: 0 0 auto !important; cursor: pointer; }
.ppc-panel .ppc-label { width: 80px; margin-right: 8px; justify-content: flex-end; }
.ppc-panel .ppc-reading { border-left: 4px solid #0072B2; padding-left: 8px; margin: 4px 0; }
.ppc-panel .ppc-alert { border-color: #D55E00; }
.ppc-panel .ppc-finding { align-items: center; }
.ppc-panel .ppc-finding button { flex: none; }
.ppc-panel .widget-dropdown select { appearance: auto; background-image: none; }
[data-jp-theme-light="false"] .ppc-panel { color-scheme: dark; }
.ppc-panel.jupyter-widgets-disconnected { display: none; }
</style>"""
# The notebook takes plain keys for its own shortcuts, so that "x" in a dropdown cuts the cell, unless the focused
# element has this mark. Widgets cannot set attributes and scripts do not run in their HTML, but a handler does.
STYLE += """<img alt="" src="data:," onerror="
window.addEventListener('keydown', window.ppcKeepKeys ??= ({target, ctrlKey, metaKey, shiftKey}) =>
    target.closest?.('.ppc-panel') &&
    target.toggleAttribute('data-lm-suppress-shortcuts', !(ctrlKey || metaKey || shiftKey)), true)">"""


def button(text: str, tooltip: str, action: Callable[[], Any], **traits: Any) -> widgets.Button:
    made = widgets.Button(description=text, tooltip=tooltip, layout={"width": "auto", "min_width": "72px"}, **traits)
    made.on_click(lambda _: action())
    return made


def row(*children: widgets.Widget) -> widgets.HBox:
    """Side by side, wrapping in a narrow window."""
    return widgets.HBox(children).add_class("ppc-row")


def picture() -> widgets.Image:
    return widgets.Image(format="png", layout={"display": "none"}).add_class("ppc-picture")


def show(widget: widgets.Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def close_parts(widget: widgets.Widget) -> None:
    """Close all that a widget holds. Its layout and style are widgets too, and would stay for ever."""
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None and part.comm is not None:
            part.close()
            close_parts(part)
