"""The transport that the stepper, Practice and Present share: it delivers their code and data."""

from kmeans_lab.widgets.bundler import bundle_modules
from kmeans_lab.widgets.channel import Channel
from kmeans_lab.widgets.channel_widget import RELOAD_ADVICE, ChannelView, ChannelWidget

__all__ = ["RELOAD_ADVICE", "Channel", "ChannelView", "ChannelWidget", "bundle_modules"]
