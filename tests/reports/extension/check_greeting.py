import greeting


def test_initial():
    assert greeting.initial("world") == "w"
