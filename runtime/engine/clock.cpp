#include "engine/clock.hpp"

#include <utility>

namespace toolcell::engine {
namespace {

std::optional<std::int64_t> stopped_at;

class StoppableClock final : public v8::Platform {
 public:
  explicit StoppableClock(v8::Platform& inner) : inner_(&inner) {}

  double CurrentClockTimeMillis() override {
    return stopped_at ? static_cast<double>(*stopped_at) : inner_->CurrentClockTimeMillis();
  }

  v8::PageAllocator* GetPageAllocator() override { return inner_->GetPageAllocator(); }
  v8::ThreadIsolatedAllocator* GetThreadIsolatedAllocator() override { return inner_->GetThreadIsolatedAllocator(); }
  int NumberOfWorkerThreads() override { return inner_->NumberOfWorkerThreads(); }
  std::shared_ptr<v8::TaskRunner> GetForegroundTaskRunner(v8::Isolate* isolate, v8::TaskPriority priority) override {
    return inner_->GetForegroundTaskRunner(isolate, priority);
  }
  double MonotonicallyIncreasingTime() override { return inner_->MonotonicallyIncreasingTime(); }
  v8::TracingController* GetTracingController() override { return inner_->GetTracingController(); }

 protected:
  std::unique_ptr<v8::JobHandle> CreateJobImpl(v8::TaskPriority priority, std::unique_ptr<v8::JobTask> job,
                                               const v8::SourceLocation& location) override {
    return inner_->CreateJob(priority, std::move(job), location);
  }
  void PostTaskOnWorkerThreadImpl(v8::TaskPriority priority, std::unique_ptr<v8::Task> task,
                                  const v8::SourceLocation& location) override {
    inner_->PostTaskOnWorkerThread(priority, std::move(task), location);
  }
  void PostDelayedTaskOnWorkerThreadImpl(v8::TaskPriority priority, std::unique_ptr<v8::Task> task, double seconds,
                                         const v8::SourceLocation& location) override {
    inner_->PostDelayedTaskOnWorkerThread(priority, std::move(task), seconds, location);
  }

 private:
  v8::Platform* inner_;
};

}  // namespace

std::unique_ptr<v8::Platform> with_stoppable_clock(v8::Platform& inner) {
  return std::make_unique<StoppableClock>(inner);
}

void stop_clock_at(std::optional<std::int64_t> milliseconds) { stopped_at = milliseconds; }

}  // namespace toolcell::engine
