"""Tests the installed wheel against torch.matmul. Run it from this folder: python3 test.py"""

import importlib
import os
import unittest

import torch

DEVICE = importlib.import_module("op_extension").DEVICE
OPERATOR = torch.ops.npu.pto_gemm_basic
M, K, N = 512, 2048, 1536
INPUTS = {
    "a": ((M, K), torch.float16),
    "b_dn": ((N, K), torch.float16),
}
OUT_DTYPE = torch.float32


def random(shape, dtype):
    return (torch.rand(shape) * 2 - 1).to(dtype).to(DEVICE)


def arguments(make=random):
    return {name: make(shape, dtype) for name, (shape, dtype) in INPUTS.items()}


def linear(a, b_dn):
    return torch.matmul(a, b_dn.T)


class TestOperator(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(int(os.environ.get("SEED", "0")) % 2**64)

    def compare(self, given):
        exact = {name: tensor.cpu().double() for name, tensor in given.items()}
        want = linear(**exact)
        got = OPERATOR(**given)
        self.assertEqual((got.shape, got.dtype), ((M, N), OUT_DTYPE))
        # Room for summing in fp32, and for one rounding to the output type.
        allowed = 2**-18 * linear(**{name: tensor.abs() for name, tensor in exact.items()})
        allowed += torch.finfo(OUT_DTYPE).eps * want.abs().clamp(min=torch.finfo(OUT_DTYPE).tiny)
        wrong = ~((got.cpu().double() - want).abs() <= allowed)
        self.assertFalse(wrong.any(), f"{int(wrong.sum())} values are wrong, first at {wrong.nonzero()[:1].tolist()}")

    def test_matches_matmul(self):
        self.compare(arguments())

    def test_sliced_views(self):
        """Contiguous, but not at the start of their storage."""
        self.compare(arguments(lambda shape, dtype: random((shape[0] + 3, *shape[1:]), dtype)[3:]))

    def test_strided_views(self):
        self.compare(arguments(lambda shape, dtype: random((*shape, 2), dtype)[..., 1]))

    def test_meta(self):
        got = OPERATOR(**arguments(lambda shape, dtype: torch.empty(shape, dtype=dtype, device="meta")))
        self.assertEqual((got.shape, got.dtype, got.device.type), ((M, N), OUT_DTYPE, "meta"))

    def test_refuses_bad_arguments(self):
        good = arguments()
        for name, tensor in good.items():
            faults = {"dtype": tensor.to(torch.int16), "shape": tensor[1:], "device": tensor.to("meta")}
            for word, bad in faults.items():
                with self.subTest(name=name, fault=word), self.assertRaisesRegex(RuntimeError, f"must .* {word}"):
                    OPERATOR(**{**good, name: bad})


if __name__ == "__main__":
    unittest.main()
