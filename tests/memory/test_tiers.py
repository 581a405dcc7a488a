from contextlib import closing

import pytest

from support.media import scene
from wearbuddy.memory.entries import Span
from wearbuddy.runtime.pipeline import Pipeline
from wearbuddy_models.arrays import unit


@pytest.fixture
def pipeline(tiny_settings):
    """200 s: scenes of 20 s each, and a one-frame glimpse of something else at 20, 100 and 190 s."""
    with closing(Pipeline(tiny_settings.model_copy(update={"eps": 0.002}))) as pipeline:
        pipeline.begin("test")
        for t in range(200):
            pipeline.observe(t, scene(t if t in (20, 100, 190) else t // 20))
        pipeline.settle()
        yield pipeline


def search(pipeline, t, span=None):
    query = unit(pipeline.store.vectors(pipeline.store.frames(Span())[t].id)[0])
    return pipeline.tiers.search(query, [], pipeline.now, span or Span())


@pytest.mark.parametrize(("t", "tier"), [(20, "low-active"), (100, "semi-active"), (190, "active")])
def test_a_glimpse_is_found_in_every_tier(pipeline, t, tier):
    best = search(pipeline, t)[0]
    assert (best.frame.t, best.tier) == (t, tier)


def test_the_clustered_window_is_the_120_s_behind_the_last_30(pipeline):
    record = pipeline.rings.clusters.newest()
    labels = {
        pipeline.store.frame(int(id_)).t: label
        for id_, label in zip(record["frames"], record["labels"], strict=True)
        if id_
    }
    assert sorted(labels) == list(range(50, 170))
    assert labels[100] == -1
    assert labels[60] == labels[79] != labels[80]


def test_only_the_top_clusters_are_opened(pipeline):
    found = [sighting.frame for sighting in search(pipeline, 85) if sighting.tier == "semi-active"]
    scenes = {frame.t // 20 for frame in found if not frame.keyframe and frame.t != 100}
    assert len(scenes) == 3
    assert 85 // 20 in scenes


def test_a_span_bounds_the_search(pipeline):
    start = pipeline.now.wall - pipeline.now.t
    assert {sighting.frame.t for sighting in search(pipeline, 100, Span(start + 10, start + 12))} == {10, 11, 12}


def test_summaries_overlap_by_five_seconds(pipeline):
    spans = [(summary.start_t, summary.end_t) for summary in pipeline.store.summaries(Span())]
    assert spans == [(start, start + 30) for start in range(0, 170, 25)]
