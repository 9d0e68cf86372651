"""Tells a real Ascend C or SHMEM name that the simulator does not declare from a mistake in the user's code."""

import re

_ASCEND_C = """
AbsSub Acos Acosh AddDeqRelu AddRelu AddReluCast AdjustSoftMaxRes Ands AntiQuantize Arange AscendAntiQuant AscendDequant
AscendQuant Asin Asinh Atan Atanh AtomicCas AtomicExch AtomicMax AtomicMin BatchNorm BilinearInterpolation BitwiseAnd
BitwiseNot BitwiseOr BitwiseXor BroadCast BroadCastVecToMM Broadcast CastDeq CastDequant Ceil CheckLocalMemoryIA
CheckLocalMemoryIAParam Clamp ClampMax ClampMin ClearSpr Conv2D Conv2dParams Cos Cosh CountBitsCntSameAsSignBit
CountLeadingZero CumSum DataCachePreload DataCopyEnhancedParams DataCopyMVType DataFormat DeInterleave
DeepNorm Dequantize DestroyWithoutPipeAll Digamma Divs DropOut DumpAccChkPoint ErfConfig Erfc ExpSub FasterGelu
FasterGeluV2 Floor Fma Fmod Frac FusedMulAddRelu GatherMaskMode GatherMaskParams GatherRepeatParams Gatherb GeGLU Gemm
GemmTiling GetAccVal GetArchVersion GetBaseAddr GetBitCount GetBufHandle GetCmpMask GetICachePreloadStatus
GetLength GetMrgSortResult GetProgramCounter GetReduceMaxMinCount GetReduceRepeatMaxMinSpr GetReduceRepeatSumSpr
GetRuntimeUBSize GetSFFValue GetSaturationFlag GetShapeInfo GetSpr GetSsbufBaseAddr GetStoreAtomicConfig
GetSysWorkSpacePtr GetUserTag GetUserWorkspace GroupBarrier GroupNorm Hccl Hypot IBSet IBWait ICachePreLoad
InitBufHandle InitBufPool InitDetermineComputeWorkspace InitSocState InitSpmBuffer InitStartBufHandle Interleave
IsFinite IsInf IsNan LayerNorm LayerNormGrad LayerNormGradBeta Lgamma ListTensorDesc LoadData2dTransposeParamsV2
LoadData3DParamsV1 LoadDataRepeatParam LoadDataRepeatParamWithStride LoadDataUnzip LoadDataWithStride LoadImageToLocal
LoadImageToLocalParams LoadUnzipIndex LocalMemAllocator Log Log10 Log2 LogSoftMax LogicalAnd LogicalAnds LogicalNot
LogicalOr LogicalOrs LogicalXor LoopModeParams MakeTensorTrait MarkStamp Matmul MatmulImpl MatmulType Mean
MetricsProfStart MetricsProfStop MrgSort4 MrgSort4Info MulAddRelu MulCast Mull MulsCast MultiCopyLoopInfo
MultiCopyParams Nd2NzParamsV2 NdDmaConfig NdDmaDci Neg Nop Normalize NotifyNextBlock NumericLimits Nz2NdParamsFull Ors
Pad PhiloxRandom PopStackBuffer Power Prelu Print PrintTimeStamp ProposalConcat ProposalExtract Quantize ReGlu
ReadSpmBuffer ReduceAll ReduceAny ReduceDataBlock ReduceMean ReducePairElem ReduceProd ReduceRepeat ReduceXorSum
ResetCtrlSpr ResetLoopModePara Rint RmsNorm Round RpSort16 ScalarCast ScalarCountLeadingZero ScalarGetCountOfValue
ScalarGetSFFValue Scatter SetAddrWithOffset SetAippFunctions SetAtomicType SetCmpMask SetFixPipeAddr
SetFixPipeClipRelu SetHF32TransMode SetLoadDataBoundary SetLoadDataPaddingValue SetLoadDataRepeat
SetLoadDataRepeatWithStride SetLoopModePara SetNextTaskStart SetSaturationFlag SetShapeInfo SetStoreAtomicConfig
SetUserTag ShapeInfo Sign SimpleSoftMax Sin SinCos Sinh SliceInfo SoftMax SoftMaxShapeInfo SoftMaxTiling SoftmaxFlash
SoftmaxFlashV2 SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront SubRelu SubReluCast Subs Sum SwiGLU Swish TBufPool TQueSync
Tan TanhConfig TopK TransData TransposeParamsExt TransposeType Trap Trunc Truncate UnPad VdeqInfo
VectorPadding WaitPreBlock WaitPreTaskEnd WelfordFinalize WelfordUpdate Where WriteSpmBuffer Xor
"""
"""From the Ascend C API reference: what its basic and high-level APIs have, and the simulator's headers do not."""

_SHMEM = re.compile(
    r"""(acl)?shmemx?_ ((u?int\d+|half|bfloat16|float|double|char)_)? ((mte|roce|sdma|udma)_)?
    ( p | g | i?(put|get)(mem|\d+)?(_signal)?(_nbi)? | quiet | barrier(_vec)? | sync(_all)? | handle_wait
    | atomic_(fetch_)?(add|and|inc|or|xor) | atomic_(fetch|set|swap|compare_swap)
    | (wait|wait_until|test)(_all|_any|_some)?(_vector)?
    | team_(destroy|my_pe|n_pes|split_2d|split_strided|translate_pe)
    | set_(mte|rdma|sdma)_config | set_log_level | get_uniqueid | init_status | global_exit
    )(_on_stream)?""",
    re.VERBOSE,
)
_MISSING = re.compile(
    r"(use of undeclared identifier|unknown type name|no (member|template|type) named) '(?P<name>\w+)'"
    r"( in (namespace )?'(?P<scope>[^']*)')?"
)
_HEADER = re.compile(r"'((lib|adv_api|basic_api|c_api|simt_api)/[\w/]+\.h)' file not found")
_REGISTER_API = ("AscendC::MicroAPI", "AscendC::Reg")


def first_error(compiler_output: str) -> str:
    """Later errors may only follow from it."""
    return next((line for line in compiler_output.splitlines() if "error: " in line), "")


def undeclared_api(compiler_output: str) -> str | None:
    """The API that the first error is about, if it is a real one."""
    error = first_error(compiler_output)
    if header := _HEADER.search(error):
        return header[1]
    if not (missing := _MISSING.search(error)):
        return None
    name, scope = missing["name"], missing["scope"]
    if f"::{name}'?" in error:  # It is declared, and the user left out its namespace.
        return None
    if scope in _REGISTER_API:
        return f"MicroAPI::{name}"
    in_ascend_c = scope is None or re.match(r"AscendC\b|(Local|Global)Tensor<|T(Pipe|Que|Buf)\b", scope)
    return name if (in_ascend_c and name in _ASCEND_C.split()) or _SHMEM.fullmatch(name) else None
