// Reads as much of an x86-64 instruction as it takes to know how many bytes it touches.
#include "raw_access.h"

namespace coc::sim
{

namespace
{

struct Encoding
{
    /// 0 for opcodes of one byte, 1 after 0F, 2 after 0F 38 and 3 after 0F 3A.
    int map = 0;
    uint8_t opcode = 0;
    /// 66, F3 or F2, which choose among the forms of a vector instruction.
    uint8_t prefix = 0;
    bool wide = false;
    bool masked = false;
    uint32_t vectorBytes = 16;

    uint32_t IntegerBytes() const { return wide ? 8 : prefix == 0x66 ? 2 : 4; }
    uint32_t FloatBytes() const { return prefix == 0xf3 ? 4 : prefix == 0xf2 ? 8 : vectorBytes; }
    bool IsOneOf(std::initializer_list<uint8_t> opcodes) const
    {
        return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
    }
};

Encoding ReadEncoding(const uint8_t *code)
{
    constexpr uint8_t LOCK = 0xf0, VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62, PREFIXES[] = {0, 0x66, 0xf3, 0xf2};
    Encoding encoding;
    for (; *code == 0x66 || *code == 0xf2 || *code == 0xf3 || *code == LOCK; ++code)
    {
        if (*code != LOCK && encoding.prefix != 0x66) encoding.prefix = *code;
    }
    if (*code == VEX2) return {1, code[2], PREFIXES[code[1] & 3], false, false, 16u << (code[1] >> 2 & 1)};
    if (*code == VEX3)
    {
        return {code[1] & 31, code[3], PREFIXES[code[2] & 3], code[2] >= 0x80, false, 16u << (code[2] >> 2 & 1)};
    }
    if (*code == EVEX)
    {
        bool masked = code[3] & 0x17;
        return {code[1] & 7, code[4], PREFIXES[code[2] & 3], code[2] >= 0x80, masked, 16u << (code[3] >> 5 & 3)};
    }
    if ((*code & 0xf0) == 0x40) encoding.wide = *code++ & 8;
    if (*code == 0x0f)
    {
        ++code;
        encoding.map = *code == 0x38 ? 2 : *code == 0x3a ? 3 : 1;
        code += encoding.map > 1;
    }
    encoding.opcode = *code;
    return encoding;
}

MemoryOperand OfOneByteOpcode(const Encoding &e)
{
    constexpr uint8_t MOVSXD = 0x63;
    bool isX87 = (e.opcode & 0xf8) == 0xd8;
    if (isX87 || e.IsOneOf({0xa6, 0xa7})) return {};
    uint32_t bytes = e.opcode == MOVSXD ? 4 : e.opcode & 1 ? e.IntegerBytes() : 1;
    return {bytes, true, e.IsOneOf({0x88, 0x89, 0xc6, 0xc7, 0xa4, 0xa5, 0xaa, 0xab}), e.IsOneOf({0xa4, 0xa5})};
}

MemoryOperand OfTwoByteOpcode(const Encoding &e)
{
    // Widening loads, then integer arithmetic and conditional moves.
    if (e.IsOneOf({0xb6, 0xbe})) return {1, true};
    if (e.IsOneOf({0xb7, 0xbf})) return {2, true};
    if (e.IsOneOf({0xaf, 0xb1, 0xc1, 0xb8, 0xbc, 0xbd}) || (e.opcode & 0xf0) == 0x40) return {e.IntegerBytes(), true};
    // An integer on its way into or out of a vector register.
    if (e.opcode == 0x2a) return {e.wide ? 8u : 4u, true};
    if (e.opcode == 0xc4) return {2};
    if (e.IsOneOf({0x6e, 0x7e})) return {e.wide || e.prefix == 0xf3 ? 8u : 4u, false, true};
    // Halves of vector registers, whole ones, and floating-point operands.
    if (e.IsOneOf({0x12, 0x13, 0x16, 0x17, 0xd6})) return {8, false, true};
    if (e.IsOneOf({0x28, 0x29, 0x2b, 0x6f, 0x7f, 0xe7})) return {e.vectorBytes, false, true};
    if (e.IsOneOf({0x2e, 0x2f})) return {e.prefix == 0x66 ? 8u : 4u};
    bool isFloat = e.IsOneOf({0x10, 0x11, 0x2c, 0x2d, 0xc2}) || (e.opcode >= 0x51 && e.opcode <= 0x5f);
    return {isFloat ? e.FloatBytes() : 0, false, true};
}

}  // namespace

MemoryOperand DecodeOperand(const uint8_t *code)
{
    constexpr uint8_t PEXTRW = 0x15;
    Encoding encoding = ReadEncoding(code);
    if (encoding.masked) return {};
    if (encoding.map == 0) return OfOneByteOpcode(encoding);
    if (encoding.map == 1) return OfTwoByteOpcode(encoding);
    return {encoding.map == 3 && encoding.opcode == PEXTRW ? 2u : 0u, false, true};
}

}  // namespace coc::sim
