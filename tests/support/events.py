"""Event files written by the real libraries, from synthetic values."""

import struct
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary, SummaryMetadata
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.summary.writer.record_writer import RecordWriter


def value(tag, number, kind="simple"):
    if kind == "simple":
        return Summary.Value(tag=tag, simple_value=number)
    plugin = SummaryMetadata(
        plugin_data=SummaryMetadata.PluginData(plugin_name="text" if kind == "text" else "scalars")
    )
    tensor = {
        "content": lambda: TensorProto(dtype=1, tensor_content=struct.pack("<f", number), tensor_shape={}),
        "float": lambda: TensorProto(dtype=1, float_val=[number]),
        "double": lambda: TensorProto(dtype=2, double_val=[number]),
        "int": lambda: TensorProto(dtype=9, int64_val=[int(number)]),
        "half": lambda: TensorProto(dtype=19, half_val=[int(np.float16(number).view("u2"))]),
        "text": lambda: TensorProto(dtype=7, string_val=[b"abcd"]),
    }[kind]()
    return Summary.Value(tag=tag, tensor=tensor, metadata=plugin)


def write_events(path, events, started=1000.0):
    """`events` holds (step, values). Returns each record's span in the file."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    spans = []
    with open(path, "wb") as stream:
        writer = RecordWriter(stream)
        writer.write(Event(wall_time=started, file_version="brain.Event:2").SerializeToString())
        for index, (step, values) in enumerate(events, start=1):
            start = stream.tell()
            writer.write(Event(wall_time=started + index, step=step, summary=Summary(value=values)).SerializeToString())
            spans.append((start, stream.tell()))
    return spans


def write_curve(folder, steps, values, tag="test/reward", started=1000):
    events = [(step, [value(tag, number)]) for step, number in zip(steps, values, strict=True)]
    write_events(Path(folder, f"events.out.tfevents.{started}.host"), events, started)
