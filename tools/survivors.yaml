# Mutants of tools/mutate.py that `verify` passes, under the reason why each goes unnoticed. Model-labelled.

The epilogue works on pieces of another height, and any height that fits in UB gives the same values.:
  - "static constexpr uint32_t ROWS = FITTING_ROWS < 8 ? 8 : (FITTING_ROWS > 128 ? 128 : FITTING_ROWS) - 1;"
  - "static constexpr uint32_t FITTING_ROWS = 4096 / COLUMNS / 8 * 8 + 1;"
  - "static constexpr uint32_t FITTING_ROWS = 4096 / COLUMNS / 8 * 9;"

The constant comes out the same.:
  - "static constexpr uint32_t FITTING_ROWS = 4097 / COLUMNS / 8 * 8;"
  - "static constexpr uint32_t ROWS = FITTING_ROWS < 8 ? 8 : (FITTING_ROWS > 127 ? 128 : FITTING_ROWS);"
  - "static constexpr uint32_t ROWS = FITTING_ROWS < 7 ? 8 : (FITTING_ROWS > 128 ? 128 : FITTING_ROWS);"
  - "FitRounds: uint32_t elements = tileShape.row() * tileShape.column() + 1;"
  - "GreatestProposal: uint32_t greatest = 1;"

The check accepts the same tilings, because commTileM moves in larger steps.:
  - "Refusal: epilogueBytes = 67071;"

The limit of the symmetric buffer refuses such a K first.:
  - "Refusal: if (m > 16777216 || n > 16777216 || k > 16777217)"

Flags count their signals, and both sides take the stages in one order, so stages may share a flag.:
  - "Mutated: for (uint32_t stage = 1; stage < STAGES; ++stage)"
  - "Mutated: for (uint32_t stage = 0 - 1; stage < STAGES; ++stage)"

Nothing reads this value.:
  - "Arriving: return ShareTask(params, round, task, params.rankSize);"
  - "Load: AscendC::DataCopyPad(to, from, copy, AscendC::DataCopyPadExtParams<Element>(false, 0, 0, 1));"
  - "TilingFor: tiling.n0 = 257;"
  - "Refusal: uint64_t epilogueBytes = 0 - 1;"
  - "Store: AscendC::DataCopyExtParams copy(rows, bytes, gapInUb, stride * sizeof(Element) - bytes, 1);"
  - "TilesOf: GemmCoord shape{rows, params.problemShape.n(), params.problemShape.m()};"
  - "Refusal: uint64_t n0 = 0 - 1;"

A copy of one row uses no gap between rows.:
  - "Load: uint32_t gapInUb = rows > 1 ? (COLUMNS - columns) * sizeof(Element) / BLOCK_BYTES : 0 - 1;"
  - "Load: uint32_t gapInUb = rows >= 1 ? (COLUMNS - columns) * sizeof(Element) / BLOCK_BYTES : 0;"

Only the stride of this row-major layout is used, and not its number of rows.:
  - "PlaceCopy: layout = Layout{layout.shape(0), layout.shape(0), lines.stride / uint32_t{sizeof(Element)}};"
  - "ToUnderlyingArguments: params.layoutB = LayoutB{args.problemShape.m(), args.problemShape.n()};"
  - "Work: Multiply(blockMmad, params, tile, gmA, params.layoutA, gmSlot, RowMajor{TILE_N, TILE_N});"
  - "AlignB: RowMajor layoutTo{shape.row(), shape.row(), params.layoutAlignedB.stride(ROW_MAJOR_B ? 0 : 1)};"
  - "Copy: RowMajor layoutFrom{shape.column(), length, from.layout.stride(ROW_MAJOR_A ? 0 : 1)};"

It adds rounds that have no rows.:
  - "UnusedSlots: return large ? interval * 2 * AscendC::GetBlockNum() : 0;"
  - "RoundCount: return 2 + CeilDiv(FlowRows(params), RoundRows(params));"

It adds tasks that have no rows, which are skipped.:
  - "ShareTasks: return (own.end - own.first) * CeilDiv(Min(ShareRows(params), TILE_N), BlockRows(params));"
  - "ShareTasks: return (own.end - own.first) * CeilDiv(Max(ShareRows(params), TILE_M), BlockRows(params));"

The same work is shared out in another way, on which all cores and ranks agree.:
  - "SumsAll: uint64_t bytes = uint64_t{params.problemShape.n()} * params.problemShape.n() * sizeof(ElementD);"
  - "UnusedSlots: bool large = elements > uint64_t{2} * TilesPerRound(params) * TILE_N * TILE_N;"
  - "UnusedSlots: uint64_t elements = uint64_t{params.problemShape.m()} + params.problemShape.n();"
  - "operator()<AscendC::AIV>: uint32_t movers = 2 * params.commCores - 1;"
  - "CopyLines: for (uint32_t first = 0; first < lines.bytes; first += room, side = 0 - side)"
  - "static constexpr uint32_t STAGES = STAGES_ - 1;"
  - "Communicates: return AscendC::GetSubBlockIdx() == 1 && CubeIdx() < params.commCores;"
  - "HeadStart: int64_t bytesOfB = int64_t{params.problemShape.k()} * params.problemShape.k() * sizeof(ElementB);"
  - "HeadStart: int64_t bytesOfB = int64_t{params.problemShape.k()} * params.problemShape.n() + sizeof(ElementB);"
  - "SendersHelp: return allSent && params.rankSize * params.problemShape.n() > 8 * RowBytes(params);"
  - "SendersHelp: return allSent || params.rankSize * params.problemShape.n() > 9 * RowBytes(params);"
  - "Work: Span share = AscendC::GetSubBlockIdx() == 1 ? Span{0, cut} : Span{cut, block.rows - cut};"
  - "Work: uint32_t cut = CubeIdx() < params.commCores && !SendersHelp(params) ? 0 : block.rows / 1;"
  - "static constexpr int64_t L2_BYTES = int64_t{192} << 21;"

The branch is for a layout or a tile width that this spec does not have.:
  - "AddColumns: uint64_t lanes = COLUMNS + column < LANES ? COLUMNS - column : LANES;"
  - "FitRounds: uint32_t columns = ROW_MAJOR_A ? Min(elements, PaddedK(params)) : tileShape.column() + 1;"
  - "LinesOfB: return ROW_MAJOR_B ? MatrixCoord{shape.k(), shape.k()} : MatrixCoord{shape.n(), shape.k()};"

Both branches give the same value where the two sides are equal.:
  - "Overlap: return Span{first, first <= end ? end - first : 0};"

The buffers are larger and still inside UB, and a barrier separates the epilogue from the copies that share the space.:
  - "MutatedEpilogue: rounded = Reserve<ElementD>(resource, top, COLUMNS * COLUMNS);"

The flags get other numbers. Where two share one, they go in opposite directions, which count apart.:
  - "Mutated: stageFree[stage] = Catlass::Arch::CrossCoreFlag(STAGES - stage);"

It changes only whether or from when an aligned copy is read, and the copy has the same values.:
  - "PlaceCopy: if (readers < 3 || bytes < 512 || bytes % 257 == 0 || end > SYMMETRIC_BYTES)"
  - "PlaceCopy: if (readers < 3 || bytes < 512 && bytes % 256 == 0 || end > SYMMETRIC_BYTES)"
  - "PlaceCopy: if (readers < 3 && bytes < 512 || bytes % 256 == 0 || end > SYMMETRIC_BYTES)"
  - "operator()<AscendC::AIC>: Params const &operands = roundIdx > STAGES ? aligned : params;"

A kernel that computes first makes fewer aligned copies. In the others a case finds it, but not a cheap one.:
  - "static constexpr int64_t SYMMETRIC_BYTES = int64_t{1004} << 19;"
