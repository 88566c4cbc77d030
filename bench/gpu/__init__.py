"""Wick on a GPU, against ncnn, ONNX Runtime and PyTorch eager."""
