// One chip's costs, as scaffold/sim/timing/costs.py names and explains them. Times here are in nanoseconds, and a rate
// in GB/s is also one in bytes per nanosecond.
#pragma once

#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>

namespace coc::timing
{

class Costs
{
    std::map<std::string, double> given_;

    double Get(const std::string &name) const
    {
        if (!given_.count(name)) throw std::runtime_error("the cost " + name + " is not given");
        return given_.at(name);
    }

   public:
    explicit Costs(std::map<std::string, double> given) : given_(std::move(given)) {}

    const double cycle = 1 / Get("clock_ghz");
    const double issue = Get("issue_cycles") * cycle;
    const double flag = Get("flag_cycles") * cycle;
    const double scalarAccess = Get("scalar_access_cycles") * cycle;
    const double instruction = Get("instruction_cycles") * cycle;
    const double vectorLatency = Get("vector_latency_cycles") * cycle;
    const double productStart = Get("mmad_start_cycles") * cycle;
    const double l0aByte = cycle / Get("l0a_bytes_per_cycle");
    const double l0bByte = cycle / Get("l0b_bytes_per_cycle");

    const double cubeRead = Get("cube_read_gbps");
    const double cubeWrite = Get("cube_write_gbps");
    const double vectorRead = Get("vector_read_gbps");
    const double vectorWrite = Get("vector_write_gbps");
    const double copyStart = Get("copy_ns");
    const double piece = Get("piece_ns");
    const double missedPiece = Get("missed_piece_ns");

    const double l2Rate = Get("l2_gbps");
    const double l2Bytes = Get("l2_mib") * 1024 * 1024;
    const double l2Latency = Get("l2_latency_ns");
    const double hbmRate = Get("hbm_gbps");
    const double hbmWriteRate = Get("hbm_write_gbps");
    const double hbmLatency = Get("hbm_latency_ns");

    const double linkRate = Get("link_gbps");
    const double packetBytes = Get("packet_bytes");
    const double remotePiece = Get("remote_piece_ns");
    const double remoteRead = Get("remote_read_ns");
    const double remoteWrite = Get("remote_write_ns");

    const double coreFlag = Get("core_flag_us") * 1000;
    const double rankBarrier = Get("rank_barrier_us") * 1000;
    const double launch = Get("launch_us") * 1000;
};

}  // namespace coc::timing
