"""The makers' files to ONNX. Only the fetching process imports this, since onnx is large."""
