"""Games as JSON Lines files: write them, read and check them, and turn them into arrays or a Minari dataset."""

from schwimmen_env.records.dataset import Decisions, to_arrays
from schwimmen_env.records.minari_dataset import to_minari
from schwimmen_env.records.reading import CutOffWarning, read_records
from schwimmen_env.records.record import Record
from schwimmen_env.records.writing import RecordWriter

__all__ = ["CutOffWarning", "Decisions", "Record", "RecordWriter", "read_records", "to_arrays", "to_minari"]
