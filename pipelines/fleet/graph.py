"""Stages run on many lakes, as one Dask graph, and their sums.

Lakes are taken in groups. Each group claims its ids, each bucket of ids names the copies that lose,
each group sums what is left one lake at a time, and a tree adds the groups up.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import getitem
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import polars as pl
from dask.task_spec import DataNode, Task, TaskRef
from distributed import as_completed

from ...settings.clock import Window
from ...settings.errors import TokenOpsError
from ...transforms.partial_sums import added
from ..extract import OnProgress
from ..frames import id_column
from ..runner import Run
from .cluster import cluster_at
from .copies import Claims, claims_of, dealt, losers, not_among
from .lakes import LeftOut, Member, Store, Unusable, matching, opened, surveyed

GROUP_BYTES = 64 << 20  # of Parquet files: about two million turns
GROUPS_A_THREAD = 4
FAN_IN = 8
COUNTED = ("turns", "decisions")  # rows of other tables are only evidence about these

Frames = dict[str, pl.DataFrame]
Group = list[tuple[int, Member]]  # each lake with its number


class Job(NamedTuple):
    """All that a worker needs, so that it consults no config, rates or clock of its own."""

    tables: Sequence[str]
    window: Window  # what is read
    period: Window  # what is counted
    given: Mapping[str, Any]
    work: Callable[[Run, pl.Series], Frames]  # of one lake, and the ids that others count


class Sums(NamedTuple):
    frames: Frames
    lakes: int
    copies: int  # of turns that another lake counts
    left_out: list[LeftOut]


def summed(
    pattern: str, scheduler: str | None, job: Job, on_progress: OnProgress | None = None
) -> Sums:
    store, roots = matching(pattern)
    with cluster_at(scheduler) as client:
        how = {"tables": job.tables, "window": job.window, "pure": False}
        found = client.gather(client.map(surveyed, [store] * len(roots), roots, **how))
        left_out = [each for each in found if isinstance(each, LeftOut)]
        lakes = [each for each in found if isinstance(each, Member)]
        while lakes:
            groups = _grouped(lakes, sum(client.nthreads().values()))
            sums = _computed(client, *_graph(store, groups, job), on_progress)
            left_out += sums.left_out
            if sums.lakes and not (sums.left_out and sums.copies):
                return sums._replace(left_out=sorted(left_out))
            # A lake that failed late may have won turns, which must now go to their copies.
            failed = {each.lake for each in sums.left_out}
            lakes = [each for each in lakes if each.root not in failed]
    named = (f"\n  {lake}: {reason}" for lake, reason in sorted(left_out))
    raise TokenOpsError(f"No lake that matches can be read.{''.join(named)}")


def _grouped(lakes: Sequence[Member], threads: int) -> list[Group]:
    sizes = [1 + sum(part.size for part in lake.parts) for lake in lakes]
    most = min(GROUP_BYTES, sum(sizes) / max(threads, 1) / GROUPS_A_THREAD)
    groups: list[Group] = []
    held = most
    for number, (lake, size) in enumerate(zip(lakes, sizes, strict=True)):
        if held + size > most:
            groups.append([])
            held = 0
        groups[-1].append((number, lake))
        held += size
    return groups


def _graph(store: Store, groups: Sequence[Group], job: Job) -> tuple[dict[Any, Any], list[Any]]:
    """The tasks, and the keys to wait for: a mark of each step done, and last the total."""
    run, graph, count = uuid4().hex, dict[Any, Any](), len(groups)

    def task(function: Callable[..., Any], *arguments: Any) -> TaskRef:
        key = (f"{function.__name__.strip('_')}-{run}", len(graph))
        graph[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def pieces(results: Sequence[TaskRef], index: int) -> Iterator[TaskRef]:
        return (task(getitem, each, index) for each in results)

    graph[run] = DataNode(run, job)
    shared, group_of = TaskRef(run), [index for index, group in enumerate(groups) for _ in group]
    claims = [task(_claims, store, group, shared, count) for group in groups]
    lost = [task(losers, group_of, *pieces(claims, index)) for index in range(count)]
    sums = [
        task(_sums, store, group, shared, task(getitem, claimed, count), *pieces(lost, index))
        for index, (group, claimed) in enumerate(zip(groups, claims, strict=True))
    ]
    marks = [task(len, each) for each in (*claims, *sums)]
    while len(sums) > 1:
        sums = [task(_total, *sums[at : at + FAN_IN]) for at in range(0, len(sums), FAN_IN)]
    return graph, [each.key for each in (*marks, *sums)]


def _computed(
    client: Any, graph: dict[Any, Any], keys: list[Any], on_progress: OnProgress | None
) -> Sums:
    futures = client.get(graph, keys, sync=False)
    if on_progress:
        for done, _ in enumerate(as_completed(futures, loop=client.loop), 1):
            on_progress(done, len(futures))
    return futures[-1].result()


def _claims(store: Store, group: Group, job: Job, buckets: int) -> list[Any]:
    """The claims for each bucket, and after them the lakes that could make none."""
    names = [name for name in job.tables if name in COUNTED]
    claims: list[pl.DataFrame] = []
    left_out: list[LeftOut] = []
    for number, lake in group:
        try:
            with opened(store, lake, names) as tables:
                run = Run(tables, job.period, **job.given)
                claims += [claims_of(run[name], id_column(name), number, buckets) for name in names]
        except Unusable as error:
            left_out.append(LeftOut(lake.root, str(error)))
    return [*dealt(claims, buckets), left_out]


def _sums(store: Store, group: Group, job: Job, failed: list[LeftOut], *lost: Claims) -> Sums:
    copies, parts = np.concatenate(lost), [Sums({}, 0, 0, failed)]
    for number, lake in group:
        if all(lake.root != each.lake for each in failed):
            ids = pl.Series(copies["id"][copies["lake"] == number])
            parts.append(_of_lake(store, lake, job, ids))
    return _total(*parts)


def _of_lake(store: Store, lake: Member, job: Job, lost: pl.Series) -> Sums:
    try:
        with opened(store, lake, job.tables) as tables:
            run = Run(tables, job.window, **job.given)
            copies = run.varied(job.period)["turns"].filter(~not_among(lost, "turn_id"))
            return Sums(job.work(run, lost), 1, copies.select(pl.len()).collect().item(), [])
    except Unusable as error:
        return Sums({}, 0, 0, [LeftOut(lake.root, str(error))])


def _total(*parts: Sums) -> Sums:
    made = [each.frames for each in parts if each.lakes]
    names = made[0] if made else {}
    return Sums(
        {name: added(name, [each[name] for each in made]) for name in names},
        sum(each.lakes for each in parts),
        sum(each.copies for each in parts),
        [lake for each in parts for lake in each.left_out],
    )
