"""The model pack and the ONNX Runtime sessions that run it."""
