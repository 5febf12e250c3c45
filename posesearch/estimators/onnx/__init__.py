"""The top-down estimator on ONNX Runtime: a detector boxes each person, and a pose network reads each box."""
