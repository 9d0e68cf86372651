// usage: program CASE
// The host's side of a launch, in right and wrong orders. Prints the first of the output.

#include <string>
#include <vector>

#include "scenario.h"

constexpr size_t BYTES = TILE * sizeof(half);

__global__ __aicore__ void Copy(half *to, half *from)
{
    if (g_coreType == AIV && GetBlockIdx() == 0) CopyTile(to, from);
}

static half *OnDevice()
{
    void *data = nullptr;
    aclrtMalloc(&data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    return static_cast<half *>(data);
}

static half *Pinned(size_t bytes = BYTES)
{
    void *data = nullptr;
    aclrtMallocHost(&data, bytes);
    return static_cast<half *>(data);
}

int main(int, char **argv)
{
    const std::string is = argv[1];
    constexpr auto UP = ACL_MEMCPY_HOST_TO_DEVICE, DOWN = ACL_MEMCPY_DEVICE_TO_HOST;
    half *input = OnDevice(), *output = OnDevice(), *spare = OnDevice(), *source = Pinned(), *result = Pinned();
    std::vector<half> pageable(TILE), tooShort(TILE - 1);
    std::fill_n(source, TILE, half(3));
    aclrtStream stream, other;
    aclrtEvent event;
    aclrtCreateStream(&stream);
    aclrtCreateStream(&other);
    aclrtCreateEvent(&event);

    if (is == "past-pinned") aclrtMemcpy(input, BYTES, Pinned(BYTES - 2), BYTES, UP);  // @past-pinned
    if (is == "past-vector") aclrtMemcpy(tooShort.data(), BYTES, input, BYTES, DOWN);  // @past-vector
    if (is == "past-new") aclrtMemcpy(input, BYTES, new half[TILE] + 1, BYTES, UP);    // @past-new
    if (is == "past-malloc") aclrtMemcpy(input, BYTES, malloc(8), BYTES, UP);          // @past-malloc
    if (is == "device-pointer") input[0] = 1;                                          // @device-pointer

    bool uploadsApart = is == "other-stream-uploads" || is == "stream-waits";
    aclrtMemcpyAsync(input, BYTES, source, BYTES, UP, uploadsApart ? other : stream);
    if (is == "stream-waits") aclrtRecordEvent(event, other), aclrtStreamWaitEvent(stream, event);
    if (is == "reuse-source") source[0] = source[1];  // @reuse-source
    if (is == "free-source") aclrtFreeHost(source);   // @free-source
    if (is == "early-event") aclrtRecordEvent(event, stream);
    Copy<<<1, nullptr, stream>>>(output, input);  // @other-stream-uploads

    if (is == "free-input") aclrtFree(input);                                     // @free-input
    if (is == "clear-output") aclrtMemset(output, BYTES, 0, BYTES);               // @clear-output
    if (is == "clear-async") aclrtMemsetAsync(input, BYTES, 0, BYTES, other);     // @clear-async
    if (is == "overwrite-input") aclrtMemcpy(input, BYTES, &pageable[0], 2, UP);  // @overwrite-input
    if (is == "other-buffer") aclrtMemset(spare, BYTES, 0, BYTES), aclrtFree(spare);

    if (is == "async-back" || is == "early-result" || is == "pageable-back")
    {
        if (is == "pageable-back") result = pageable.data();
        aclrtMemcpyAsync(result, BYTES, output, BYTES, DOWN, stream);
        if (is == "async-back") aclrtSynchronizeStream(stream);
        return printf("%g", double(result[0])), 0;  // @early-result
    }

    if (is == "event") aclrtRecordEvent(event, stream);
    if (is == "event" || is == "early-event")
        aclrtSynchronizeEvent(event);
    else if (is == "device")
        aclrtSynchronizeDevice();
    else if (is != "no-wait")
        aclrtSynchronizeStream(is == "wrong-stream" ? other : stream);
    aclrtMemcpy(result, BYTES, output, BYTES, DOWN);  // @copy-back
    printf("%g", double(result[0]));
    return aclrtFree(input) + aclrtFreeHost(source);
}
