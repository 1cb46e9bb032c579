"""Open-Meteo's two APIs and DuckDuckGo's page of results. Every figure here is made up."""

import html
import threading
from urllib.parse import parse_qsl, urlsplit

from standins import StandIn

PLACE = {"name": "Colombo", "country": "Sri Lanka", "latitude": 6.93, "longitude": 79.85}
NOW = {"temperature_2m": 29.4, "precipitation": 0.0, "wind_speed_10m": 11.2}


class WebStandIn(StandIn):
    def __init__(self):
        self.asked = []  # Each request's path and parameters.
        self.places, self.now = [PLACE], NOW
        self.pages = [("LangGraph", "https://graphs.example/news", "Version 7.25 is out.")]
        self.instead = None  # A whole response, to give to every request.
        self.closing = threading.Event()

    def answer(self, method, path, headers, body):
        url = urlsplit(path)
        self.asked.append((url.path, dict(parse_qsl(url.query or body))))
        if self.instead:
            return self.instead
        if url.path == "/v1/search":  # With no match, it leaves `results` out.
            return 200, {"results": self.places} if self.places else {"generationtime_ms": 0.4}, {}
        if url.path == "/v1/forecast":
            return 200, {"current": self.now}, {}
        results = [
            f'<div class="links_main result__body"><h2>{html.escape(title)}</h2>'
            f'<a href="{address}">{html.escape(text)}</a></div>'
            for title, address, text in self.pages
        ]
        return 200, f"<html><body>{''.join(results)}</body></html>", {}

    def drip(self):
        """A body that never ends, and never pauses for long enough to time a read out."""
        while not self.closing.wait(0.05):
            yield " "

    def __exit__(self, *exception):
        self.closing.set()
        super().__exit__(*exception)
