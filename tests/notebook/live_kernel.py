"""A real kernel, spoken to as a front end does, with a mirror of its widgets."""

import ast
import os
import queue
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

import psutil
from jupyter_client.manager import start_new_kernel

LINE_FIT = """
import os, time, emcee, numpy as np
%load_ext ppc_widgets
np.random.seed(0)
x = np.linspace(0, 1, 60)
yerr = np.ones(60)
y = 2 * x + 1 + np.random.randn(60)
log_prob = lambda theta, data=y: -0.5 * np.sum((data - theta[0] * x - theta[1]) ** 2)
sampler = emcee.EnsembleSampler(12, 2, log_prob)
sampler.run_mcmc([2, 1] + 0.1 * np.random.randn(12, 2), 400);
"""
LINE = "Normal(theta[0] * x + theta[1], yerr)"


@dataclass
class Execution:
    outputs: list = field(default_factory=list)  # Of (message type, content).
    widgets: list = field(default_factory=list)  # The ids of those that it opened.
    returned: bool = False

    @property
    def text(self):
        streams = [content["text"] for kind, content in self.outputs if kind == "stream"]
        errors = ["\n".join(content["traceback"]) for kind, content in self.outputs if kind == "error"]
        return "".join(streams + errors)


class LiveKernel:
    def __init__(self, folder, is_colab=False, **variables):
        self._is_colab = is_colab
        self.manager, self._client = start_new_kernel(cwd=str(folder), env=os.environ | variables)
        self.process = psutil.Process(self.manager.provisioner.pid)
        self.widgets, self.records = {}, {}
        self.frame_times = []
        self._executions = defaultdict(Execution)

    def close(self):
        self._client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def send(self, code, cell=None, headless=False):
        content = {
            "code": code,
            "silent": False,
            "store_history": True,
            "allow_stdin": not headless,
            "stop_on_error": False,
        }
        metadata = {"colab": {"cell_id": cell}} if self._is_colab else {"cellId": cell} if cell else {}
        message = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(message)
        return self._executions[message["header"]["msg_id"]]

    def run(self, code, **options):
        execution = self.send(code, **options)
        self.wait_for(lambda: execution.returned)
        return execution

    def value(self, expression):
        return ast.literal_eval(self.run(f"print(repr({expression}))").text)

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out; the widgets say: {self.panel_text()[-1500:]}"
            try:
                self._receive(self._client.get_iopub_msg(timeout=0.02))
            except queue.Empty:
                continue

    def listen(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end, seconds + 10)

    def _receive(self, message):
        kind, content = message["msg_type"], message["content"]
        execution = self._executions[message["parent_header"].get("msg_id")]
        if kind == "status":
            execution.returned |= content["execution_state"] == "idle"
        elif kind == "comm_open":
            self.widgets[content["comm_id"]] = content["data"]["state"]
            execution.widgets.append(content["comm_id"])
        elif kind == "comm_close":
            self.widgets.pop(content["comm_id"], None)
        elif kind == "comm_msg" and content["comm_id"] in self.widgets:
            self.widgets[content["comm_id"]].update(content["data"].get("state", {}))
            if message["buffers"]:
                self.widgets[content["comm_id"]]["png"] = bytes(message["buffers"][0])
                self.frame_times.append(time.perf_counter())
        elif kind != "execute_input":
            execution.outputs.append((kind, content))
            if display_id := content.get("transient", {}).get("display_id"):
                self.records[display_id] = content["data"]

    def _widgets_of(self, execution):
        """Those that it opened, and all that they have come to hold."""
        keys = dict.fromkeys(key for key in execution.widgets if key in self.widgets)
        for key in (found := list(keys)):
            children = [child.removeprefix("IPY_MODEL_") for child in self.widgets[key].get("children", ())]
            found += [child for child in children if child in self.widgets and child not in keys]
            keys |= dict.fromkeys(found)
        return list(keys)

    def panel_text(self, execution=None):
        states = [self.widgets[key] for key in (self._widgets_of(execution) if execution else self.widgets)]
        text = "\n".join(state["value"] for state in states if isinstance(state.get("value"), str))
        return re.sub(r"<style>.*?</style>", "", text, flags=re.S)

    def wait_for_text(self, execution, text):
        self.wait_for(lambda: text in self.panel_text(execution))
        return self.panel_text(execution)

    def _find(self, execution, **traits):
        return next(key for key in self._widgets_of(execution) if traits.items() <= self.widgets[key].items())

    def _tell(self, key, data):
        self._client.shell_channel.send(self._client.session.msg("comm_msg", {"comm_id": key, "data": data}))

    def click(self, execution, description):
        self._tell(self._find(execution, description=description), {"method": "custom", "content": {"event": "click"}})

    def change(self, execution, state, **traits):
        self._tell(self._find(execution, **traits), {"method": "update", "state": state, "buffer_paths": []})

    def record(self, execution):
        """All that the saved notebook would keep of a panel."""
        shown = [
            content["transient"]["display_id"]
            for kind, content in execution.outputs
            if kind == "display_data" and content.get("transient")
        ]
        parts = [self.records[key] for key in shown]
        return {kind: "".join(part.get(kind, "") for part in parts) for part in parts for kind in part}

    def state(self, execution, **traits):
        return self.widgets[self._find(execution, **traits)]

    def choose(self, execution, description, label):
        index = self.state(execution, description=description)["_options_labels"].index(label)
        self.change(execution, {"index": index}, description=description)

    def helpers(self):
        return [child for child in self.process.children(recursive=True) if child.status() != psutil.STATUS_ZOMBIE]
