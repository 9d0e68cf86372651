// How long a copy between a core and GM takes: at the core, in L2 and HBM, and on a link.
#pragma once

#include "costs.h"
#include "shared.h"

namespace coc::timing
{

struct Copy
{
    Block block;
    int rank, owner;
    bool onCube, writes, atomic;
};

struct CopyTimes
{
    /// When the pipe can start its next instruction, and when the data is there.
    double pipeFree, done;
};

/// If only one rank was recorded, every other is taken to do the same to the ranks at the same distances from it. What
/// this rank does to a peer's memory then stands for what another does to this rank's.
class MemorySystem
{
   public:
    MemorySystem(const Costs &costs, int ranks, bool alone)
        : costs_(costs),
          ranks_(ranks),
          alone_(alone),
          devices_(ranks, Device{Cache(costs.l2Bytes)}),
          links_(ranks * ranks)
    {
    }

    CopyTimes Run(const Copy &copy, double start)
    {
        const double bytes = copy.block.Bytes();
        const bool remote = copy.owner != copy.rank;
        const Pieces pieces = PiecesOf(copy.block);
        Device &device = devices_[alone_ ? 0 : copy.owner];
        // A peer's access is taken to go past the owner's cache.
        const double missed = remote ? 1 : device.cache.Use(copy.block, copy.writes);
        const double fetched = remote ? bytes : missed * Cache::LineBytes(copy.block);
        const double hbmRate = copy.writes ? costs_.hbmWriteRate : costs_.hbmRate;

        double end = start + std::max(costs_.copyStart,
                                      remote ? pieces.count * costs_.remotePiece : AtCore(copy, pieces, missed));
        end = std::max(end, device.l2.Take(start, bytes * (copy.atomic ? 2 : 1) / costs_.l2Rate));
        if (missed > 0) end = std::max(end, device.hbm.Take(start, fetched / hbmRate));
        if (!remote) return {end, end + (missed > 0 && !copy.writes ? costs_.hbmLatency : costs_.l2Latency)};

        Bandwidth &link = copy.writes ? Link(copy.rank, copy.owner) : Link(copy.owner, copy.rank);
        linkBytes_.resize(links_.size());
        linkBytes_[&link - links_.data()] += bytes;
        end = std::max(end, link.Take(start, (bytes + pieces.count * costs_.packetBytes) / costs_.linkRate));
        return {end, end + (copy.writes ? costs_.remoteWrite : costs_.remoteRead)};
    }

    /// Whether all that the ranks have touched so far is still in their caches.
    bool EverythingFits() const
    {
        return std::all_of(devices_.begin(), devices_.end(),
                           [&](const Device &device) { return device.cache.filled < costs_.l2Bytes; });
    }

    /// Keeps the caches' contents only.
    void StartAgain()
    {
        for (Device &device : devices_) device.l2 = device.hbm = {};
        links_.assign(links_.size(), {});
        linkBytes_.clear();
    }

    /// The busiest link's bytes at the best rate that a link has.
    double LinkBound() const
    {
        double bytes = linkBytes_.empty() ? 0 : *std::max_element(linkBytes_.begin(), linkBytes_.end());
        return bytes * (1 + costs_.packetBytes / FULL_PIECE) / costs_.linkRate;
    }

    double HbmBound() const
    {
        double busiest = 0;
        for (const Device &device : devices_) busiest = std::max(busiest, device.hbm.busy);
        return busiest;
    }

   private:
    static constexpr uint64_t FULL_PIECE = 512, SMALLEST_PIECE = 128;

    struct Device
    {
        Cache cache;
        Bandwidth l2, hbm;
    };

    struct Pieces
    {
        double count, full;
    };

    /// A row moves in aligned pieces of 512 bytes, or in smaller ones if it does not start on such a boundary.
    static Pieces PiecesOf(const Block &block)
    {
        const uint64_t sampled = block.stride % FULL_PIECE ? std::min<uint64_t>(block.rows, 16) : 1;
        uint64_t count = 0, full = 0;
        for (uint64_t row = 0, address = block.address; row < sampled; ++row, address += block.stride)
        {
            uint64_t unit = address % FULL_PIECE ? std::max(address & -address, SMALLEST_PIECE) : FULL_PIECE;
            count += ((address & (unit - 1)) + block.rowBytes + unit - 1) / unit;
            full += unit == FULL_PIECE ? block.rowBytes / FULL_PIECE : 0;
        }
        const double scale = double(block.rows) / sampled;
        return {count * scale, full * scale};
    }

    double AtCore(const Copy &copy, Pieces pieces, double missed) const
    {
        double rate = copy.onCube ? (copy.writes ? costs_.cubeWrite : costs_.cubeRead)
                                  : (copy.writes ? costs_.vectorWrite : costs_.vectorRead);
        double small = (pieces.count - pieces.full) * (costs_.piece + missed * (costs_.missedPiece - costs_.piece));
        return std::max(copy.block.Bytes() / rate, pieces.full * FULL_PIECE / rate + small);
    }

    Bandwidth &Link(int from, int to) { return links_[alone_ ? (to - from + ranks_) % ranks_ : from * ranks_ + to]; }

    const Costs &costs_;
    const int ranks_;
    const bool alone_;
    std::vector<Device> devices_;
    std::vector<Bandwidth> links_;
    std::vector<double> linkBytes_;
};

}  // namespace coc::timing
