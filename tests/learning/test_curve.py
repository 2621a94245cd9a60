import errno
import os

from cubist_agents.learning import TrainConfig
from cubist_agents.learning.training import Point, save_curve


def test_a_curve_that_is_open_elsewhere_costs_only_a_warning(tmp_path, monkeypatch, caplog):
    def as_on_windows(draft, target, replace=os.replace):
        if target.name == "curve.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, target)

    curve = [Point(0.5, 100, 8, 0.5, 0.2, 0.8)]
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", as_on_windows)
        save_curve(tmp_path, TrainConfig(), curve)
    assert "curve.csv was not updated" in caplog.text
    assert [path.name for path in tmp_path.iterdir()] == ["curve.png"]
    curve.append(Point(1.0, 200, 8, 0.75, 0.4, 0.9))
    save_curve(tmp_path, TrainConfig(), curve)
    assert len((tmp_path / "curve.csv").read_text().splitlines()) == 3
