"""Every stage, held to its contract."""

from datetime import timedelta

from support import NOW, read_home, run_of, tokenops_json
from tokenops.pipelines.demo.home import demo_home
from tokenops.pipelines.runner import Run, stages
from tokenops.settings.clock import Window, last_days
from tokenops.transforms.contracts.base import contract_of


def broken(run):
    for name in stages():
        try:
            run.keep(name)
            contract_of(name).validate(run[name].collect())
        except Exception as error:
            yield name, str(error)


def test_every_stage_keeps_its_contract_on_the_demo():
    with demo_home():
        tables, _ = read_home()
        run = Run({name: rows.lazy() for name, rows in tables.items()}, last_days(40))
        assert list(broken(run)) == []


def test_every_stage_keeps_its_contract_with_no_rows():
    assert list(broken(run_of())) == []


def test_a_window_holds_its_start_and_not_its_end_unless_that_is_now():
    since = last_days(7).since
    tick = timedelta(milliseconds=1)
    run = run_of(turns=[{"time": at} for at in (since - tick, since, NOW - tick, NOW)])
    past = run.varied(Window(since, NOW - tick))
    assert past["turns"].collect()["time"].to_list() == [since]
    assert run["turns"].collect()["time"].to_list() == [since, NOW - tick, NOW]


def test_the_graph_lists_each_stage_after_what_it_needs():
    graph = tokenops_json("pipeline")
    known = {*graph["tables"], *graph["inputs"]}
    for stage in graph["stages"]:
        assert set(stage["needs"]) <= known
        assert stage["grain"].startswith("One row")
        known.add(stage["name"])
    assert set(stages()) <= known
