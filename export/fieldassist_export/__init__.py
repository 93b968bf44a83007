"""Training, export to ONNX and the parity gate: the only home of torch."""
