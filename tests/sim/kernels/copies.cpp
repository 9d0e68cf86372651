// usage: program ub|l1 COLUMNS PIECE_ROWS PIECE_COLUMNS REPEATS
// All cores of one kind read a matrix of 12,288 rows of half, in pieces. Each quarter of it is read REPEATS times.

#include "scenario.h"
#include "tiling/platform/platform_ascendc.h"

constexpr uint32_t ROWS = 12288, QUARTERS = 4;

struct Reading
{
    half *matrix;
    bool toL1;
    uint32_t columns, pieceRows, pieceColumns, repeats;
};

__aicore__ void ReadPiece(const Reading &reading, uint64_t row, uint32_t column)
{
    const uint32_t columns = min(reading.pieceColumns, reading.columns - column), rows = reading.pieceRows;
    auto from = Global(reading.matrix + row * reading.columns + column);
    if (reading.toL1)
    {
        return DataCopy(LocalTensor<half>(TPosition::A1, 0, TILE), from,
                        Nd2NzParams(1, rows, columns, 0, reading.columns, rows, 1, 0));
    }
    DataCopyPad(Ub(), from, DataCopyExtParams(rows, columns * 2, (reading.columns - columns) * 2, 0, 0),
                DataCopyPadExtParams<half>{});
}

__global__ __aicore__ void Read(Reading reading)
{
    if ((g_coreType == AIC) != reading.toL1) return;
    const uint32_t share = ROWS / QUARTERS / (GetBlockNum() * GetSubBlockNum());
    for (uint32_t pass = 0; pass < QUARTERS * reading.repeats; ++pass)
    {
        const uint32_t first = pass / reading.repeats * ROWS / QUARTERS + GetBlockIdx() * share;
        for (uint32_t row = first; row < first + share; row += reading.pieceRows)
        {
            for (uint32_t column = 0; column < reading.columns; column += reading.pieceColumns)
            {
                ReadPiece(reading, row, column);
            }
        }
    }
}

int main(int, char **argv)
{
    auto number = [&](int index) { return uint32_t(atoi(argv[index])); };
    void *matrix = nullptr;
    aclrtMalloc(&matrix, uint64_t{ROWS} * number(2) * sizeof(half), ACL_MEM_MALLOC_HUGE_FIRST);
    Reading reading{
        static_cast<half *>(matrix), strcmp(argv[1], "l1") == 0, number(2), number(3), number(4), number(5)};
    Read<<<platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic(), nullptr, nullptr>>>(reading);
    return aclrtSynchronizeStream(nullptr);
}
