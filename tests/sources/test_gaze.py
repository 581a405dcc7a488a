import pytest

from support.media import development_file
from wearbuddy import WearbuddyError
from wearbuddy.sources.gaze import read_gaze

SIZE = (800, 600)


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y\n0,0.5,0.5\n65,0.25,0.75\n",
        "\ufeffY;X;Time\r\n0,75;0,25;1:05\r\n\r\n0,5;0,5;0\r\n",
        "t,x,y\n65,200,450\n65.01,,\n",
        "t,x,y\n6.500e+01,2.5e-01,7.5e-01\n",
        '{"t": 65, "x": 0.25, "y": 0.75}',
        "gaze_timestamp,confidence,norm_pos_x,norm_pos_y\n900,1,0.5,0.5\n965,1,0.25,0.25\n964.9,0.1,0.9,0.9\n",
        "timestamp [ns],gaze x [px],gaze y [px],worn\n1000000000,1,1,1\n66000000000,400,900,1\n",
    ],
)
def test_each_way_of_saving_gaze_gives_the_same_point(tmp_path, text):
    (tmp_path / "gaze.csv").write_bytes(text.encode())
    track = read_gaze(tmp_path / "gaze.csv")
    assert track.at(65.1, SIZE) == pytest.approx((0.25, 0.75))
    assert track.at(60, SIZE) is None


@pytest.mark.parametrize(
    ("text", "cause"), [("t,x,y\n0,1,1\n1,left,1\n", "line 3: x is 'left'"), ("t,a\n0,1\n", "no usable")]
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "gaze.csv").write_text(text)
    with pytest.raises(WearbuddyError, match=cause):
        read_gaze(tmp_path / "gaze.csv")


@pytest.mark.parametrize("name", ["gaze/neon_window", "gaze/pupil_core_gaze_positions.csv"])
def test_real_eye_trackers_files(name):
    track = read_gaze(development_file(name))
    assert any(track.at(t, SIZE) for t in track.samples[::10, 0])
