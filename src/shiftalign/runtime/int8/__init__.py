"""Our own machine code for int8 linear layers on x86, which gives ONNX Runtime's results sooner."""
