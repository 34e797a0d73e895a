"""The number of anywidget models that a reloaded page has to restore."""

from types import SimpleNamespace

import ipywidgets

from kmeans_lab.widgets import Channel, ChannelWidget, channel_widget


def test_model_opens_only_when_a_container_refers_to_it():
    widget = ChannelWidget(Channel(""))
    assert widget.comm is None
    box = ipywidgets.VBox([widget])
    assert box.get_state()["children"] == [f"IPY_MODEL_{widget.comm.comm_id}"]


def test_running_a_cell_again_closes_only_the_views_of_its_previous_run(monkeypatch):
    widget = ChannelWidget(Channel(""))

    def display_in_cell(cell_id, request_id):
        request = {"metadata": {"cellId": cell_id}, "header": {"msg_id": request_id}}
        shell = SimpleNamespace(parent_header=request)
        monkeypatch.setattr(channel_widget, "get_ipython", lambda: shell)
        view = widget._create_output_view()
        view.display_output("")
        return view

    views = [display_in_cell(*ids) for ids in ("a1", "a1", "b2", "a3", "a3")]
    assert [view.comm is not None for view in views] == [False, False, True, True, True]
    widget.close()
    assert all(model.comm is None for model in (*views, widget._channel))
