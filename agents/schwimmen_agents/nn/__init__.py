"""The network, its compiled twin for inference, and weight files."""
