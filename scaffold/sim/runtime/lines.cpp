// Reads DWARF 4 line tables, which is what the toolchain asks the compiler for. No symboliser need be installed.
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

#include "sites.h"

namespace coc::sim
{

namespace
{

struct Cursor
{
    const char *at;

    template <class T>
    T Fixed()
    {
        T value;
        memcpy(&value, at, sizeof value);
        at += sizeof value;
        return value;
    }

    int64_t Leb128(bool isSigned = false)
    {
        uint64_t value = 0;
        for (int shift = 0;;)
        {
            uint8_t byte = Fixed<uint8_t>();
            value |= uint64_t(byte & 127) << shift;
            shift += 7;
            if (!(byte & 128)) return isSigned && (byte & 64) && shift < 64 ? value | ~uint64_t(0) << shift : value;
        }
    }

    std::string_view Text()
    {
        std::string_view text = at;
        at += text.size() + 1;
        return text;
    }
};

/// Without the `.` and `..` that #include lines put into it.
std::string Normalised(const std::string &path)
{
    std::string result;
    for (size_t begin = 0, end; begin < path.size(); begin = end + 1)
    {
        end = std::min(path.find('/', begin), path.size());
        std::string part = path.substr(begin, end - begin);
        size_t last = result.rfind('/');
        if (part == ".." && last != std::string::npos && result.substr(last) != "/..")
        {
            result.erase(last);
        }
        else if (!part.empty() && part != ".")
        {
            result += "/" + part;
        }
    }
    return path[0] == '/' || result.empty() ? result : result.substr(1);
}

/// The line program of one translation unit.
class LineProgram
{
   public:
    LineProgram(Cursor cursor, const char *end) : end_(end)
    {
        uint32_t headerBytes = cursor.Fixed<uint32_t>();
        program_ = cursor.at + headerBytes;
        step_ = cursor.Fixed<uint8_t>();
        cursor.at += 2;
        lineBase_ = cursor.Fixed<int8_t>();
        lineRange_ = cursor.Fixed<uint8_t>();
        firstSpecial_ = cursor.Fixed<uint8_t>();
        operandCounts_ = cursor.at - 1;
        names_ = cursor.at + firstSpecial_ - 1;
    }

    Frame Find(uint64_t target) const
    {
        Row row, previous;
        for (Cursor cursor{program_}; cursor.at < end_;)
        {
            Effect effect = Execute(cursor, row);
            if (effect == NOTHING) continue;
            if (previous.live && previous.address <= target && target < row.address)
            {
                return {FileName(previous.file), uint32_t(previous.line)};
            }
            if (effect == LAST_ROW) row = {};
            previous = row;
        }
        return {};
    }

   private:
    struct Row
    {
        uint64_t address = 0;
        int64_t file = 1;
        int64_t line = 1;
        /// The linker leaves the rows of discarded functions behind, at address 0.
        bool live = false;
    };

    enum Effect
    {
        NOTHING,
        ROW,
        LAST_ROW
    };

    enum Opcode
    {
        EXTENDED = 0,
        COPY = 1,
        ADVANCE_PC = 2,
        ADVANCE_LINE = 3,
        SET_FILE = 4,
        CONST_ADD_PC = 8,
        FIXED_ADVANCE_PC = 9,
        EXTENDED_END_SEQUENCE = 1,
        EXTENDED_SET_ADDRESS = 2
    };

    Effect Execute(Cursor &cursor, Row &row) const
    {
        int opcode = cursor.Fixed<uint8_t>();
        if (opcode >= firstSpecial_)
        {
            row.address += (opcode - firstSpecial_) / lineRange_ * step_;
            row.line += lineBase_ + (opcode - firstSpecial_) % lineRange_;
            return ROW;
        }
        switch (opcode)
        {
            case EXTENDED:
                return ExecuteExtended(cursor, row);
            case COPY:
                return ROW;
            case ADVANCE_PC:
                row.address += cursor.Leb128() * step_;
                break;
            case ADVANCE_LINE:
                row.line += cursor.Leb128(true);
                break;
            case SET_FILE:
                row.file = cursor.Leb128();
                break;
            case CONST_ADD_PC:
                row.address += (255 - firstSpecial_) / lineRange_ * step_;
                break;
            case FIXED_ADVANCE_PC:
                row.address += cursor.Fixed<uint16_t>();
                break;
            default:
                for (int i = 0; i < operandCounts_[opcode]; ++i) cursor.Leb128();
        }
        return NOTHING;
    }

    static Effect ExecuteExtended(Cursor &cursor, Row &row)
    {
        int64_t length = cursor.Leb128();
        Cursor operands = cursor;
        cursor.at += length;
        int opcode = operands.Fixed<uint8_t>();
        if (opcode == EXTENDED_SET_ADDRESS)
        {
            row.address = operands.Fixed<uint64_t>();
            row.live = row.address != 0;
        }
        return opcode == EXTENDED_END_SEQUENCE ? LAST_ROW : NOTHING;
    }

    std::string FileName(int64_t index) const
    {
        Cursor cursor{names_};
        std::vector<std::string_view> folders{"."};
        for (auto folder = cursor.Text(); !folder.empty(); folder = cursor.Text()) folders.push_back(folder);
        for (auto name = cursor.Text(); !name.empty(); name = cursor.Text())
        {
            std::string path(folders.at(cursor.Leb128()));
            cursor.Leb128();
            cursor.Leb128();
            if (--index) continue;
            return Normalised(name[0] == '/' ? std::string(name) : path + "/" + std::string(name));
        }
        return "";
    }

    const char *program_, *end_, *operandCounts_, *names_;
    int step_, lineBase_, lineRange_, firstSpecial_;
};

std::string_view LineSection(const char *image)
{
    const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(image);
    const auto *sections = reinterpret_cast<const Elf64_Shdr *>(image + header.e_shoff);
    for (int i = 0; i < header.e_shnum; ++i)
    {
        const char *name = image + sections[header.e_shstrndx].sh_offset + sections[i].sh_name;
        if (strcmp(name, ".debug_line") == 0 && !(sections[i].sh_flags & SHF_COMPRESSED))
        {
            return {image + sections[i].sh_offset, sections[i].sh_size};
        }
    }
    return {};
}

Frame FindInSection(std::string_view section, uint64_t address)
{
    for (Cursor cursor{section.data()}; cursor.at < section.data() + section.size();)
    {
        uint32_t length = cursor.Fixed<uint32_t>();
        const char *end = cursor.at + length;
        if (cursor.Fixed<uint16_t>() == 4)
        {
            if (Frame frame = LineProgram(cursor, end).Find(address); frame.line) return frame;
        }
        cursor.at = end;
    }
    return {};
}

}  // namespace

Frame LookUpLine(const std::string &modulePath, uint64_t address)
{
    int file = open(modulePath.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    off_t size = lseek(file, 0, SEEK_END);
    void *image = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED) return {};
    Frame frame = FindInSection(LineSection(static_cast<const char *>(image)), address);
    munmap(image, size);
    return frame;
}

}  // namespace coc::sim
