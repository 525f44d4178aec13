"""Show how a run is going: a bar on a terminal, and plain lines in a log."""

import shutil
import sys
import time

from tqdm import tqdm

_LINE_EVERY_S = 10.0


def speed_text(simulated_s: float, elapsed_s: float) -> str:
    factor = simulated_s / elapsed_s
    return f"{factor:.{1 if factor >= 1 else 2}f}x real time"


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

    def beat(self, under_way_s: float, under_way_episodes: float) -> None:
        """The arguments are what unfinished episodes add: their seconds, and the sum of their shares of the plan."""
        now_s, done = time.monotonic(), self._done + under_way_episodes
        elapsed_s, simulated_s = now_s - self._started_s, self._simulated_s + under_way_s
        eta = tqdm.format_interval((self._episodes / done - 1) * elapsed_s) if done else "unknown"
        text = (
            f"{self._done:,}/{self._episodes:,} episodes, {simulated_s:,.1f} s simulated, "
            f"{speed_text(simulated_s, elapsed_s)}, ETA {eta}"
        )
        self._bar.n = done
        if not self._bar.disable:
            self._bar.set_description_str(text)
        elif now_s - self._last_line_s >= _LINE_EVERY_S or self._done == self._episodes:
            self._last_line_s = now_s
            self.say(text)

    def say(self, line: str) -> None:
        self._bar.write(line, file=sys.stderr)

    def close(self) -> None:
        self._bar.close()
