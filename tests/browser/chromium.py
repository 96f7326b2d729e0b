"""Drives headless Chromium through its DevTools pipe, with real mouse and key events."""

import fcntl
import json
import os
import select
import signal
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
]


class Chromium:
    """One tab. `events` collects all that the browser reports of it."""

    def __init__(self, program: str, folder: Path) -> None:
        its_input, self.output = os.pipe()
        self.input, its_output = os.pipe()
        # The pipe must become descriptors 3 and 4, so its ends first move out of the way.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
        self.pid = os.posix_spawn(
            program,
            [program, *FLAGS, f"--user-data-dir={folder / 'profile'}"]
            + (["--no-sandbox"] if os.geteuid() == 0 else []),
            {**os.environ, "HOME": str(folder)},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, ends[0], 3),
                (os.POSIX_SPAWN_DUP2, ends[1], 4),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setpgroup=0,
        )
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            ready = select.select([self.input], [], [], PATIENCE_SECONDS)[0]
            more = os.read(self.input, 1 << 20) if ready else b""
            if not more:
                raise RuntimeError("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: object) -> Any:
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        os.write(self.output, json.dumps(request).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def reported(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.reported("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def locate(self, element: str) -> dict[str, float]:
        """Scrolls to the element that an expression gives, and returns its rectangle."""
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box: dict[str, float] = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        return box

    def move(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def drag(self, x: float, y: float, to_x: float) -> None:
        for kind, at in (("mousePressed", x), ("mouseMoved", to_x), ("mouseReleased", to_x)):
            self.call("Input.dispatchMouseEvent", type=kind, x=at, y=y, button="left", clickCount=1)

    def click(self, element: str) -> None:
        box = self.locate(element)
        x = box["x"] + box["width"] / 2
        self.drag(x, box["y"] + box["height"] / 2, x)

    def press(self, key: str) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
