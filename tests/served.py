"""A real `simadmin serve` process, and a client for it."""

import re
import subprocess
import sys
import time
from urllib.parse import quote

import httpx

KEY = "a key for tests"


def eventually(check, seconds=90):
    """The first true value of `check`. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, environment, log, *arguments, command=("serve",), **settings):
        settings = {"api_key": KEY, "rebuild_hours": 0, "new_user_seconds": 0} | settings
        variables = {f"SIMGRAPH_{name.upper()}": str(value) for name, value in settings.items()}
        self.log = log
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "simgraph", *command, "--port", "0", *arguments],
                env=environment | variables,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.said = ""
        while not (url := re.search(r"http://[\d.:]+", self.said)):
            self.said += (line := self.process.stdout.readline())
            assert line, log.read_text()
        self.url = url[0]
        self.http = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {KEY}"}, timeout=60)
        eventually(self.is_ready)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/health/ready").status_code == 200
        except httpx.ConnectError:
            return False

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)
        return self.process.returncode

    def get(self, path, **parameters):
        response = self.http.get(path, params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def send(self, *events):
        response = self.http.post("/v1/events", json=events)
        assert response.json() == {"accepted": len(events)}

    def page(self, user, **parameters):
        return self.get(f"/v1/users/{quote(user, safe='')}/recommendations", **parameters)

    def scores(self, user, model="simgraph", **parameters):
        return {item["post"]: item["score"] for item in self.page(user, model=model, **parameters)["items"]}

    def run_job(self, **request):
        response = self.http.post("/v1/jobs", json=request)
        assert response.status_code == 202, response.text
        eventually(lambda: self.get(response.headers["Location"])["state"] in ("done", "failed"))
        return self.get(response.headers["Location"])


def retweet(user, post, **more):
    return {"type": "retweet", "user": user, "post": post, **more}


def event(kind, user=None, **more):
    return {"type": kind, **({"user": user} if user else {}), **more}
