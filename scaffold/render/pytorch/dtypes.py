"""How PyTorch spells each element type."""

from typing import NamedTuple


class TorchType(NamedTuple):
    cpp: str
    python: str


TORCH_TYPES = {
    "fp16": TorchType("at::kHalf", "torch.float16"),
    "bf16": TorchType("at::kBFloat16", "torch.bfloat16"),
    "int8": TorchType("at::kChar", "torch.int8"),
    "int4": TorchType("at::kChar", "torch.int8"),
    "fp32": TorchType("at::kFloat", "torch.float32"),
    "int32": TorchType("at::kInt", "torch.int32"),
}
