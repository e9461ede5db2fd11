from edge.setup.progress import progress


def test_a_pipe_gets_each_line_once(capsys, monkeypatch):
    monkeypatch.setattr("edge.setup.progress.PIPE_EVERY_S", 0)
    with progress() as show:
        for x in ["waiting"] * 100 + ["heard"] * 100:
            show([f"x {x}", "y waiting"])
    assert capsys.readouterr().err.splitlines() == ["x waiting", "y waiting", "x heard"]
