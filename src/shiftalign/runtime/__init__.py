"""Two ways to run a network that is written once: ONNX Runtime on CPUs, torch elsewhere."""
