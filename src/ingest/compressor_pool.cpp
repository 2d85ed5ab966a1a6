#include "singerlake/ingest/compressor_pool.hpp"

#include "singerlake/codec/codec.hpp"

namespace singerlake {

CompressedMember CompressorPool::compress(std::unique_ptr<SpillBuffer> plain) {
  {
    std::unique_lock lock(mutex_);
    job_started_.wait(lock, [this] { return waiting_jobs_ <= pool_.size(); });
    ++waiting_jobs_;
  }
  return pool_.submit([this, plain = std::move(plain)](std::size_t /*worker*/) mutable {
    {
      const std::scoped_lock lock(mutex_);
      --waiting_jobs_;
    }
    job_started_.notify_one();
    if (codec_ == Codec::none) return std::move(plain);

    const std::string member = compress_member(codec_, plain->in_one_piece());
    plain.reset();
    auto compressed = std::make_unique<SpillBuffer>(space_);
    compressed->write(member);
    return compressed;
  });
}

}  // namespace singerlake
