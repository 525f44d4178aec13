"""Show how a run is going: a bar on a terminal, and plain lines in a log."""

import shutil
import sys
import time

from tqdm import tqdm

_LINE_EVERY_S = 10.0


class RunProgress:
    def __init__(self, episodes: int) -> None:
        self._episodes, self._done, self._simulated_s = episodes, 0, 0.0
        self._started_s = self._last_line_s = time.monotonic()
        layout = "{percentage:3.0f}%|{bar}| {desc}"
        columns, lines = shutil.get_terminal_size()  # tqdm draws nothing on a terminal that states no size
        self._bar = tqdm(total=episodes, bar_format=layout, ncols=columns - 1, nrows=lines, leave=False, disable=None)

    def finish_episode(self, simulated_s: float) -> None:
        self._done += 1
        self._simulated_s += simulated_s
        self._bar.update()

    def beat(self, under_way_s: float) -> None:
        now_s = time.monotonic()
        elapsed_s, simulated_s = now_s - self._started_s, self._simulated_s + under_way_s
        eta = "unknown"
        if self._simulated_s:
            expected_s = self._simulated_s / self._done * self._episodes
            eta = tqdm.format_interval(max(expected_s / simulated_s - 1, 0) * elapsed_s)
        text = f"{self._done:,}/{self._episodes:,} episodes, {simulated_s / elapsed_s:.1f}x real time, ETA {eta}"
        if not self._bar.disable:
            self._bar.set_description_str(text)
        elif now_s - self._last_line_s >= _LINE_EVERY_S or self._done == self._episodes:
            self._last_line_s = now_s
            self.say(text)

    def say(self, line: str) -> None:
        self._bar.write(line, file=sys.stderr)

    def close(self) -> None:
        self._bar.close()
