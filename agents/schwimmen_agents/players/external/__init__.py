"""Players that users bring: SB3 models, ONNX files, language models and their own modules."""
