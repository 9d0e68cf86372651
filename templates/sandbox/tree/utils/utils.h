/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef UTILS_H
#define UTILS_H

#include <acl/acl.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#define LOG_LINE(level, ...) (std::printf("[" level "] " __VA_ARGS__), std::putchar('\n'))
#define INFO_LOG(...) LOG_LINE("INFO", __VA_ARGS__)
#define WARN_LOG(...) LOG_LINE("WARN", __VA_ARGS__)
#define ERROR_LOG(...) LOG_LINE("ERROR", __VA_ARGS__)

// As in a real checkout, this reports a failure and carries on.
#define ACL_CHECK(call) ReportAclError((call), __FILE__, __LINE__)

inline void ReportAclError(aclError code, const char *file, int line)
{
    if (code != ACL_ERROR_NONE)
    {
        std::fprintf(stderr, "%s:%d aclError:%d\n", file, line, static_cast<int>(code));
    }
}

// As in a real checkout, the file may be shorter than the buffer, but neither empty nor longer.
inline bool ReadFile(const std::string &path, void *buffer, size_t capacity)
{
    std::FILE *file = std::fopen(path.c_str(), "rb");
    const bool read = file && std::fread(buffer, 1, capacity, file) > 0 && std::fgetc(file) == EOF;
    if (file)
    {
        std::fclose(file);
    }
    if (!read)
    {
        ERROR_LOG("Cannot read %s into %zu bytes.", path.c_str(), capacity);
    }
    return read;
}

// Never truncates, so that several ranks can each write their part of one file.
inline bool WriteFile(const std::string &path, const void *buffer, size_t bytes, size_t offset = 0)
{
    const int file = open(path.c_str(), O_WRONLY | O_CREAT, 0666);
    const bool written = file >= 0 && pwrite(file, buffer, bytes, offset) == static_cast<ssize_t>(bytes);
    if (file >= 0)
    {
        close(file);
    }
    if (!written)
    {
        ERROR_LOG("Cannot write %s.", path.c_str());
    }
    return written;
}

#endif  // UTILS_H
