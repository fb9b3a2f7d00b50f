"""Reading, storing and running pretrained sentence encoders, on ONNX Runtime."""
