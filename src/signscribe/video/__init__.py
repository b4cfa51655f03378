"""Decoding and encoding of video through PyAV."""

from signscribe.video.decoding import Video, VideoInfo
from signscribe.video.encoding import encode_video
from signscribe.video.sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, frame_files

__all__ = ["IMAGE_SUFFIXES", "VIDEO_SUFFIXES", "Video", "VideoInfo", "encode_video", "frame_files"]
