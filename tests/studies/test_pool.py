import os
import socket
import time
from itertools import count, islice
from pathlib import Path

import pytest

from ascend_sim import tune
from ascend_sim.errors import SimError
from ascend_sim.studies import pool as pool_module
from ascend_sim.studies.pool import workers
from ascend_sim.studies.sweep.grid import Sweep
from ascend_sim.studies.sweep.outcome import run_sweep

SMALL = {"m": 48, "n": 200, "k": 256}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(pool_module, "SECONDS_BEFORE_POOL", 0)


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as started:
        yield started.scheduler_address


def test_a_little_work_stays_in_this_process():
    with workers(2) as pool:
        assert list(pool.map(lambda item: (item, os.getpid()), range(5))) == [(item, os.getpid()) for item in range(5)]


def test_processes_keep_the_order_and_take_only_a_few_items_ahead(eager):
    def slower_first(item):
        time.sleep(0.02 * (item % 3 == 0))
        return item, os.getpid()

    endless = count()
    with workers(2) as pool:
        items, processes = zip(*islice(pool.map(slower_first, endless), 30))
    assert items == tuple(range(30))
    assert os.getpid() not in processes
    assert next(endless) <= 30 + 2 * pool_module.AHEAD_PER_WORKER


def test_a_killed_process_is_a_message(eager):
    with pytest.raises(SimError, match="worker process was killed"), workers(2) as pool:
        list(pool.map(os._exit, [1, 1, 1]))


def test_a_search_is_the_same_on_any_workers(eager, cluster):
    found = [tune(SMALL, budget=20, **where) for where in ({"jobs": 1}, {"jobs": 2}, {"scheduler": cluster})]
    assert found[0] == found[1] == found[2]


def test_a_sweep_survives_the_death_of_a_worker(cluster, tmp_path):
    died = str(tmp_path / "died")

    class Dying:
        def map(self, function, items):
            def once(item):
                if item[0] == [9] and not Path(died).exists():
                    Path(died).write_text(str(os.getpid()))
                    os._exit(1)
                return function(item)

            return remote.map(once, items)

    sweep = Sweep(SMALL | {"grid": {"m": "1..24"}})
    with workers(1) as local, workers(scheduler=cluster) as remote:
        assert list(run_sweep(sweep, Dying())) == list(run_sweep(sweep, local))
    assert int(Path(died).read_text()) != os.getpid()


def test_a_scheduler_that_is_not_there_is_a_message(monkeypatch):
    monkeypatch.setattr(pool_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(SimError, match="cannot reach"), workers(scheduler=address):
            pass


def test_a_cluster_that_loses_its_last_worker_is_a_message(monkeypatch):
    from distributed import LocalCluster

    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as small,
        workers(scheduler=small.scheduler_address) as pool,
    ):
        small.scale(0)
        small.sync(small._correct_state)
        monkeypatch.setattr(pool_module, "CONNECT_SECONDS", 0.1)
        with pytest.raises(SimError, match="no workers"):
            list(pool.map(abs, [1]))


def test_no_jobs_is_refused():
    with pytest.raises(SimError, match="jobs: 0"), workers(0):
        pass
