"""Rows and pictures that wait in temporary files are those that would wait in memory."""

import multiprocessing
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import simulate
from scenarios.channels.sight.shots import Spool
from scenarios.vehicles.running.pile import Pile
from tests.support import constant, scenario

MOST_IN_MEMORY = "collect_base.spool._MOST_BYTES_IN_MEMORY"
TYPES = {
    "own": np.dtype(("f4", (3,))),
    "gear": np.dtype("i1"),
    "patch": np.dtype(("f8", (2, 2))),
    "shot": np.dtype("O"),
}


def numbered(first, stop):
    rows = np.arange(first, stop)
    return {
        name: np.add.outer(rows, np.arange(np.prod(kind.shape)).reshape(kind.shape)).astype(kind.base)
        for name, kind in TYPES.items()
    }


@given(st.lists(st.integers(1, 6), max_size=20), st.integers(1, 2000), st.integers(1, 5), st.integers(0, 20))
def test_a_pile_and_its_snapshots_give_back_their_own_rows_in_order(counts, most_bytes, most_loose, joined_at):
    with mock.patch(MOST_IN_MEMORY, most_bytes), mock.patch("scenarios.vehicles.running.pile._MOST_LOOSE", most_loose):
        pile, rows = Pile(TYPES, "own"), 0
        saved = {0: pile.snapshot()}
        for number, count in enumerate(counts):
            pile.add(numbered(rows, rows + count))
            if number == joined_at:
                pile.whole()
            np.testing.assert_equal(pile.last, numbered(rows, rows + count))
            saved[rows := rows + count] = pile.snapshot()
        for rows, each in saved.items():
            for twin in (pickle.loads(pickle.dumps(each)), each):
                np.testing.assert_equal(twin.whole(), numbered(0, rows))


def test_an_episode_has_the_same_rows_from_files(monkeypatch):
    keys = "hmmwv", "terrain=bumpy", "sensors=survey", "channels=[powertrain,terrain]"
    drive = scenario(duration_s=5.0, warmup_s=0.5, throttle=constant(0.7))
    in_memory = simulate(*keys, scenario=drive).table
    monkeypatch.setattr(MOST_IN_MEMORY, 300_000)
    assert in_memory.nbytes > 2 * 300_000
    assert simulate(*keys, scenario=drive).table.equals(in_memory)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_process_does_not_write_over_its_parents_pictures():
    context, spool = multiprocessing.get_context("fork"), Spool()
    parent_has_added = context.Event()
    child = context.Process(target=lambda: parent_has_added.wait(60) and spool.add(b"the child's"))
    child.start()
    piece = spool.add(b"the parent's")
    parent_has_added.set()
    child.join()
    assert (child.exitcode, bytes(piece)) == (0, b"the parent's")
