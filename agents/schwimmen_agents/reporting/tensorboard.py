"""Scalars for TensorBoard, as bytes. Its own writers use a thread, where a full disk would raise out of our reach."""

import io
import time
from collections.abc import Mapping

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def events_name() -> str:
    """A name for a new log. TensorBoard reads a folder's logs in the order of their names."""
    return f"events.out.tfevents.{time.time():.6f}"


def event(steps: int, scalars: Mapping[str, float]) -> bytes:
    """What to append to a log."""
    values = [Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()]
    record = Event(wall_time=time.time(), step=steps, summary=Summary(value=values))
    RecordWriter(stream := io.BytesIO()).write(record.SerializeToString())
    return stream.getvalue()
